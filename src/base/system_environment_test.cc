#include "base/system_environment.h"

#include <gtest/gtest.h>

#include <atomic>
#include <ctime>
#include <latch>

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

TEST(SystemEnvironmentTest, TellsTheTimeAndDoesNotRepeatItself) {
  SystemEnvironment first;
  SystemEnvironment second;
  EXPECT_NEAR(first.get().clock.NowMicros() / 1e6, std::time(nullptr), 3600);
  EXPECT_NE(first.get().random.Next(), second.get().random.Next());
}

}  // namespace
}  // namespace lechwe
