#include "base/system_environment.h"

#include <gtest/gtest.h>

#include <atomic>
#include <ctime>
#include <latch>
#include <semaphore>

namespace lechwe {
namespace {

TEST(SystemEnvironmentTest, RunsAsManyTasksAtOnceAsItHasThreads) {
  std::latch all_running(3);
  SystemEnvironment system(3);
  EXPECT_EQ(system.threads(), 3);
  for (int i = 0; i < 3; ++i) system.get().executor.Submit([&] { all_running.arrive_and_wait(); });
  all_running.wait();
}

TEST(SystemEnvironmentTest, DestructionWaitsForTasksThatTasksSubmit) {
  std::atomic<int> finished = 0;
  {
    SystemEnvironment system;
    Executor& executor = system.get().executor;
    for (int i = 0; i < 1000; ++i) {
      executor.Submit([&executor, &finished] { executor.Submit([&finished] { ++finished; }); });
    }
  }
  EXPECT_EQ(finished, 1000);
}

TEST(SystemEnvironmentTest, ATickerRunsEachPeriod) {
  SystemEnvironment system;
  std::counting_semaphore<> runs(0);
  const int64_t start = system.get().clock.SteadyMicros();
  const auto ticker = system.get().executor.Repeat(1000, [&] { runs.release(); });
  for (int i = 0; i < 3; ++i) runs.acquire();
  EXPECT_GE(system.get().clock.SteadyMicros() - start, 3000);
}

TEST(SystemEnvironmentTest, ATickerMissesNoWakeAndFinishesItsRun) {
  SystemEnvironment system;
  std::counting_semaphore<> begun(0);
  std::counting_semaphore<> may_end(0);
  int ended = 0;
  auto ticker = system.get().executor.Repeat(3'600'000'000, [&] {
    begun.release();
    may_end.acquire();
    ++ended;
  });
  ticker->Wake();
  begun.acquire();
  ticker->Wake();
  may_end.release(2);
  begun.acquire();
  ticker.reset();
  EXPECT_EQ(ended, 2);
}

TEST(SystemEnvironmentTest, TellsTheTimeAndDoesNotRepeatItself) {
  SystemEnvironment first;
  SystemEnvironment second;
  EXPECT_NEAR(first.get().clock.NowMicros() / 1e6, std::time(nullptr), 3600);
  EXPECT_NE(first.get().random.Next(), second.get().random.Next());
}

}  // namespace
}  // namespace lechwe
