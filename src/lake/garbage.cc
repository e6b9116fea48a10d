#include "lake/garbage.h"

#include <utility>

namespace lechwe {

void Garbage::Add(std::string name) {
  const std::scoped_lock lock(adding_mutex_);
  added_.push_back(std::move(name));
}

Status Garbage::Collect(ObjectStore& store, int64_t now_micros, const std::function<int64_t()>& grace) {
  const std::scoped_lock collecting(collecting_mutex_);
  {
    const std::scoped_lock adding(adding_mutex_);
    for (std::string& name : added_) waiting_.emplace_back(std::move(name), now_micros);
    added_.clear();
  }
  if (waiting_.empty()) return {};
  const int64_t wait = grace();
  Status outcome;
  for (; !waiting_.empty(); waiting_.pop_front()) {
    const auto& [name, since_micros] = waiting_.front();
    if (wait > 0 && now_micros - since_micros < wait) break;
    const Status deleted = name.ends_with('/') ? store.DeleteFolder(name) : store.Delete(name);
    if (outcome) outcome = deleted;
  }
  return outcome;
}

std::vector<std::string> Garbage::TakeAll() {
  const std::scoped_lock lock(adding_mutex_);
  return std::exchange(added_, {});
}

bool Garbage::empty() const {
  const std::scoped_lock collecting(collecting_mutex_);
  const std::scoped_lock adding(adding_mutex_);
  return waiting_.empty() && added_.empty();
}

}  // namespace lechwe
