#include "lake/garbage.h"

#include <algorithm>
#include <utility>

#include "lake/object_names.h"

namespace lechwe {
namespace {

// Others may have put files there, such as copies.
Status DeleteOwnObjects(ObjectStore& store, const std::string& folder) {
  const std::vector<ObjectInfo> objects = TRY(store.List(folder));
  const auto is_own = [root = folder.find('/') + 1](const ObjectInfo& object) {
    return IsLayoutName(std::string_view(object.name).substr(root));
  };
  if (std::ranges::all_of(objects, is_own)) return store.DeleteFolder(folder);
  for (const ObjectInfo& object : objects) {
    if (is_own(object)) TRY(store.Delete(object.name));
  }
  return {};
}

}  // namespace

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
    const Status deleted = name.ends_with('/') ? DeleteOwnObjects(store, name) : store.Delete(name);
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
