#include "text/ordered_tasks.h"

#include <algorithm>
#include <atomic>

namespace lechwe {
namespace {

// Each task holds megabytes, and one thread cannot read for more than this many.
constexpr size_t kMostPending = 12;

}  // namespace

struct OrderedTasks::Slot {
  Delivery delivery;
  std::atomic<bool> done = false;
};

OrderedTasks::OrderedTasks(Executor& executor, unsigned threads)
    : executor_(executor), most_pending_(std::min(size_t{2} * threads, kMostPending)) {}

OrderedTasks::~OrderedTasks() {
  for (const auto& slot : pending_) {
    slot->done.wait(false);
    slot->delivery = nullptr;
  }
}

Status OrderedTasks::Add(std::move_only_function<Delivery()> task) {
  executor_.Submit([slot = pending_.emplace_back(std::make_shared<Slot>()), task = std::move(task)] mutable {
    slot->delivery = task();
    task = nullptr;  // What it holds may refer to things that die once it is done.
    slot->done = true;
    slot->done.notify_one();
  });
  while (!pending_.empty() && (pending_.size() > most_pending_ || pending_.front()->done)) {
    TRY(DeliverOldest());
  }
  return {};
}

Status OrderedTasks::Finish() {
  while (!pending_.empty()) TRY(DeliverOldest());
  return {};
}

Status OrderedTasks::DeliverOldest() {
  pending_.front()->done.wait(false);
  Delivery delivery = std::move(pending_.front()->delivery);
  pending_.pop_front();
  return delivery();
}

}  // namespace lechwe
