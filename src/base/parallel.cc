#include "base/parallel.h"

#include <condition_variable>
#include <mutex>

namespace lechwe {

Status RunInParallel(Executor& executor, size_t count, const std::function<Status(size_t)>& task) {
  if (count == 1) return task(0);
  std::mutex mutex;
  std::condition_variable finished;
  size_t left = count;
  Status outcome;
  for (size_t index = 0; index < count; ++index) {
    executor.Submit([&, index] {
      std::unique_lock lock(mutex);
      if (outcome) {
        lock.unlock();
        const Status status = task(index);
        lock.lock();
        if (outcome) outcome = status;
      }
      if (--left == 0) finished.notify_one();
    });
  }
  std::unique_lock lock(mutex);
  finished.wait(lock, [&] { return left == 0; });
  return outcome;
}

}  // namespace lechwe
