#include "base/parallel.h"

#include <condition_variable>
#include <memory>
#include <mutex>

namespace lechwe {
namespace {

// A helper that the executor starts late finds nothing left, and touches only this.
class SharedWork {
 public:
  SharedWork(size_t count, const std::function<Status(size_t)>& task) : count_(count), task_(task) {}

  void Help() {
    std::unique_lock lock(mutex_);
    while (outcome_ && next_ < count_) {
      const size_t index = next_++;
      ++running_;
      lock.unlock();
      const Status status = task_(index);
      lock.lock();
      if (outcome_) outcome_ = status;
      if (--running_ == 0) idle_.notify_one();
    }
  }

  Status Finish() {
    Help();
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [this] { return running_ == 0; });
    return outcome_;
  }

 private:
  const size_t count_;
  const std::function<Status(size_t)>& task_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable idle_;
  size_t next_ = 0;
  size_t running_ = 0;
  Status outcome_;
};

}  // namespace

Status RunInParallel(Executor& executor, size_t count, const std::function<Status(size_t)>& task) {
  const auto work = std::make_shared<SharedWork>(count, task);
  for (size_t helper = 1; helper < count; ++helper) executor.Submit([work] { work->Help(); });
  return work->Finish();
}

}  // namespace lechwe
