#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "base/environment.h"
#include "base/error.h"

namespace lechwe {

// Runs tasks on an executor, a bounded number at a time, and what each returns on the calling thread, in the
// order in which they were added. Not for use from one of the executor's own tasks.
class OrderedTasks {
 public:
  using Delivery = std::move_only_function<Status()>;

  OrderedTasks(Executor& executor, unsigned threads);
  OrderedTasks(const OrderedTasks&) = delete;
  OrderedTasks& operator=(const OrderedTasks&) = delete;
  // Waits for the tasks, and drops their deliveries.
  ~OrderedTasks();

  // These return the first delivery's error. Call neither after one.
  Status Add(std::move_only_function<Delivery()> task);
  Status Finish();

 private:
  struct Slot;

  Status DeliverOldest();

  Executor& executor_;
  size_t most_pending_;
  std::deque<std::shared_ptr<Slot>> pending_;
};

}  // namespace lechwe
