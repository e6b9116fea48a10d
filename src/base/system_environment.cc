#include "base/system_environment.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <ctime>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "base/posix_disk.h"

namespace lechwe {
namespace {

// Enough requests at once to fill a fast network, or to read a wide row in one round trip.
constexpr unsigned kWaitingThreads = 64;

class SystemClock final : public Clock {
 public:
  int64_t NowMicros() override { return Read(CLOCK_REALTIME); }
  int64_t SteadyMicros() override { return Read(CLOCK_BOOTTIME); }

 private:
  static int64_t Read(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return (now.tv_sec * 1'000'000) + (now.tv_nsec / 1'000);
  }
};

// Keeps no state, so that a forked process does not repeat its parent's object names.
class SystemRandom final : public Random {
 public:
  uint64_t Next() override {
    uint64_t bits = 0;
    CHECK(getentropy(&bits, sizeof(bits)) == 0);
    return bits;
  }
};

class ThreadTicker final : public Ticker {
 public:
  ThreadTicker(std::chrono::microseconds period, std::function<void()> task)
      : thread_([this, period, task = std::move(task)] {
          while (AwaitNextRun(period)) task();
        }) {}

  ~ThreadTicker() override {
    Raise(stopping_);
    thread_.join();
  }

  void Wake() override { Raise(woken_); }

 private:
  void Raise(bool& flag) {
    const std::scoped_lock lock(mutex_);
    flag = true;
    raised_.notify_one();
  }

  bool AwaitNextRun(std::chrono::microseconds period) {
    std::unique_lock lock(mutex_);
    raised_.wait_for(lock, period, [&] { return woken_ || stopping_; });
    woken_ = false;
    return !stopping_;
  }

  std::mutex mutex_;  // Guards the flags.
  std::condition_variable raised_;
  bool woken_ = false;
  bool stopping_ = false;
  std::thread thread_;  // Last, since it uses the rest.
};

class ThreadPool final : public Executor {
 public:
  explicit ThreadPool(unsigned limit, Executor* waiters = nullptr) : limit_(limit), waiters_(waiters) {}

  // Returns when every task has run. Required before destruction.
  void Finish() {
    std::unique_lock lock(mutex_);
    // Running tasks may submit more, so the threads are stopped only when all of them are out of work.
    drained_.wait(lock, [&] { return unfinished_ == 0; });
    stopping_ = true;
    lock.unlock();
    work_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  unsigned limit() const { return limit_; }

  void Submit(std::move_only_function<void()> task) override {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    ++unfinished_;
    if (threads_.size() < std::min<size_t>(unfinished_, limit_)) threads_.emplace_back([this] { Work(); });
    work_.notify_one();
  }

  std::unique_ptr<Ticker> Repeat(int64_t period_micros, std::function<void()> task) override {
    return std::make_unique<ThreadTicker>(std::chrono::microseconds(period_micros), std::move(task));
  }

  Executor& ForWaiting() override { return waiters_ != nullptr ? *waiters_ : *this; }

 private:
  void Work() {
    std::unique_lock lock(mutex_);
    while (true) {
      work_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
      if (stopping_) return;
      auto task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      task = nullptr;  // Its captures' destructors may submit too.
      lock.lock();
      if (--unfinished_ == 0) drained_.notify_one();
    }
  }

  const unsigned limit_;
  Executor* const waiters_;
  std::mutex mutex_;  // Guards the rest.
  std::condition_variable work_;
  std::condition_variable drained_;
  std::deque<std::move_only_function<void()>> tasks_;
  std::vector<std::thread> threads_;
  size_t unfinished_ = 0;  // Queued or running.
  bool stopping_ = false;
};

unsigned UsableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace

struct SystemEnvironment::Parts {
  explicit Parts(unsigned threads) : pool(threads, &waiters) {}

  SystemClock clock;
  SystemRandom random;
  std::unique_ptr<Disk> disk = MakePosixDisk();
  ThreadPool waiters{kWaitingThreads};
  ThreadPool pool;
  Environment environment{.clock = clock, .executor = pool, .random = random, .disk = *disk};
};

SystemEnvironment::SystemEnvironment(unsigned threads)
    : parts_(std::make_unique<Parts>(threads == 0 ? UsableCores() : threads)) {}

SystemEnvironment::~SystemEnvironment() {
  parts_->pool.Finish();
  parts_->waiters.Finish();
}

const Environment& SystemEnvironment::get() { return parts_->environment; }

unsigned SystemEnvironment::threads() const { return parts_->pool.limit(); }

}  // namespace lechwe
