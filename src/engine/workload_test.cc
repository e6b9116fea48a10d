#include "engine/check.h"
#include "engine/testing_workload.h"
#include "store/simulated_bucket.h"

namespace lechwe {
namespace {

// To search further, ask for other seeds: engine_test --gtest_filter='*Workload*' --gtest_random_seed=N
class WorkloadTest : public testing::Test {
 protected:
  static uint64_t FirstSeed() { return uint64_t{1000} * GTEST_FLAG_GET(random_seed); }

  // Runs `body`, and says what the workload had done if it fails.
  static void Tracing(const Workload& workload, const std::function<void()>& body) {
    try {
      body();
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
    EXPECT_FALSE(HasFailure()) << workload.diary();
  }

  static void ExpectSoundAndTidy(SimulatedEnvironment& machine, Workload& workload) {
    workload.Unpin();
    Must(workload.Restart(/*closes=*/true));
    Must(workload.database().Vacuum());
    if (!workload.options().volume.empty()) {
      machine.clock().Advance(kMicrosPerHour);
      Must(workload.database().Vacuum());
      machine.clock().Advance(kMicrosPerHour);
      Must(workload.database().Vacuum());
    }
    const CheckReport report = Must(CheckDirectory(machine.get(), "db", workload.options().open_bucket));
    EXPECT_THAT(report.faults, testing::IsEmpty());
    for (const ObjectInfo& object : report.unreferenced) {
      // A bucket keeps the metadata of a failed publish until its tablet has a later version.
      if (object.name.starts_with("s3://") && object.name.ends_with(".meta")) continue;
      ADD_FAILURE() << object.name << " was left behind";
    }
  }

  static void Run(uint64_t seed, int span, int steps) {
    SCOPED_TRACE(std::format("seed {}", seed));
    SimulatedEnvironment machine(seed);
    Workload workload(machine, seed, span);
    Tracing(workload, [&] {
      Must(workload.Open());
      for (int step = 1; step <= steps && !HasFailure(); ++step) {
        Must(workload.Step());
        if (step % 40 == 0) {
          workload.Stop(/*loses_power=*/true);
          workload.Recover();
        }
        // Reads build caches, so some runs must go without them for a while.
        if (step % (1 + (seed / 4 % 3)) == 0) workload.Verify();
      }
      if (!HasFailure()) ExpectSoundAndTidy(machine, workload);
    });
  }
};

TEST_F(WorkloadTest, FewKeysAgreeWithTheModel) {
  for (uint64_t seed = 0; seed < 24 && !HasFailure(); ++seed) Run(FirstSeed() + seed, 12, 150);
}

// Only a search has time for segments of several pages.
TEST_F(WorkloadTest, ManyKeysAgreeWithTheModel) {
  const int span = FirstSeed() == 0 ? 500 : 10'000;
  for (uint64_t seed = 8; seed < 12 && !HasFailure(); ++seed) Run(FirstSeed() + seed, span, 30);
}

// The directory is lost now and then, just after the bucket has been brought up to date.
TEST_F(WorkloadTest, ABucketThatFailsStallsAndLosesRepliesAgreesWithTheModel) {
  for (uint64_t seed = FirstSeed(); seed < FirstSeed() + 12 && !HasFailure(); ++seed) {
    SCOPED_TRACE(std::format("seed {}", seed));
    SimulatedEnvironment machine(seed);
    SimulatedCloud cloud;
    Rng rng(seed);
    bool is_faulty = false;
    Workload workload(machine, seed, 12);
    workload.UseBucket(cloud.Opener([&](SimulatedCloud::Request /*request*/, const std::string& /*name*/) {
      if (rng() % 20 == 0) cloud.DeliverStalled();
      return is_faulty && rng() % 12 == 0 ? static_cast<SimulatedCloud::Fate>(1 + (rng() % 4))
                                          : SimulatedCloud::Fate::kServed;
    }),
                       "s3://bucket/db");
    Tracing(workload, [&] {
      Must(workload.Open());
      for (int step = 1; step <= 120 && !HasFailure(); ++step) {
        is_faulty = true;
        const Status stepped = workload.Step();
        is_faulty = false;
        ASSERT_TRUE(stepped || stepped.error().kind == ErrorKind::kIo) << stepped.error().message;
        if (!workload.has_table()) Must(workload.Open());
        if (step % 10 == 0) {
          Must(workload.database().SyncBuckets());
          const auto reader = Must(Database::OpenBucket(machine.get(), workload.options()));
          ASSERT_TRUE(Must(SortedRows(*reader, "t")) == workload.model().SortedRows());
        }
        if (step % 20 == 0) {
          workload.Stop(/*loses_power=*/true);
          if (step % 40 == 0) Must(machine.disk().RemoveTree("db"));
          Must(workload.Open());
        }
        workload.Verify();
      }
      cloud.DeliverStalled();
      workload.Stop(/*loses_power=*/false);
      Must(workload.Open());
      if (!HasFailure()) ExpectSoundAndTidy(machine, workload);
    });
  }
}

enum class Fault : uint8_t { kPowerCut, kOneError, kFullDisk };

class FaultyWorkloadTest : public WorkloadTest, public testing::WithParamInterface<Fault> {
 protected:
  static void Plan(SimulatedDisk& disk, uint64_t point) {
    switch (GetParam()) {
      case Fault::kOneError: return disk.FailOneAfter(point);
      case Fault::kFullDisk: return disk.FillAfter(point);
      default: return disk.FailAllAfter(point);
    }
  }

  static void Recover(SimulatedEnvironment& machine, Workload& workload) {
    Random& random = machine.get().random;
    workload.Stop(GetParam() == Fault::kPowerCut || random.Next() % 2 == 0);
    machine.disk().FailAllAfter(random.Next() % 150);  // Recovery is interrupted too.
    std::ignore = workload.Open();
    workload.Stop(random.Next() % 2 == 0);
    workload.Recover();
  }

  // False if the steps ended before that operation.
  static bool RunWithFaultAt(uint64_t seed, uint64_t point) {
    SCOPED_TRACE(std::format("seed {}, operation {}", seed, point));
    SimulatedEnvironment machine(point);
    SimulatedDisk& disk = machine.disk();
    Workload workload(machine, seed, 8);
    bool has_failed = false;
    Tracing(workload, [&] {
      Plan(disk, point);
      const Status outcome = workload.Open().and_then([&] { return workload.Tour(); });
      has_failed = disk.has_failed();
      if (!has_failed) return Must(outcome);
      if (!outcome) {
        ASSERT_EQ(outcome.error().kind, ErrorKind::kIo) << outcome.error().message;
      }
      disk.GiveRoom();
      if (workload.has_table() && GetParam() != Fault::kPowerCut) {
        workload.Verify();  // What failed is not seen.
        for (int step = 0; step < 2; ++step) {
          // Only a log that has lost track of the disk needs a new start.
          const Status next = workload.Write();
          ASSERT_TRUE(next ||
                      (GetParam() == Fault::kOneError && next.error().message.contains("opened again")))
              << next.error().message;
        }
        std::ignore = workload.Flush();
        workload.Verify();
      }
      Recover(machine, workload);
      workload.Verify();
      Must(workload.Write());
      ExpectSoundAndTidy(machine, workload);
    });
    return has_failed;
  }
};

TEST_P(FaultyWorkloadTest, NoFaultAtAnyOperationLosesOrTearsAChange) {
  const uint64_t seed = FirstSeed() + GTEST_FLAG_GET(random_seed) + 1 + std::to_underlying(GetParam());
  uint64_t point = 0;
  while (!HasFailure() && RunWithFaultAt(seed, point)) ++point;
  EXPECT_TRUE(HasFailure() || point > 300) << "the tour had only " << point << " operations";
}

INSTANTIATE_TEST_SUITE_P(Faults, FaultyWorkloadTest,
                         testing::Values(Fault::kPowerCut, Fault::kOneError, Fault::kFullDisk));

}  // namespace
}  // namespace lechwe
