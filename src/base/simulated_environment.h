#pragma once

#include <atomic>
#include <cstdint>

#include "base/environment.h"
#include "base/seeded_random.h"
#include "base/simulated_disk.h"

namespace lechwe {

// Stands at the start of 2025 until it is moved.
class ManualClock final : public Clock {
 public:
  int64_t NowMicros() override { return micros_; }
  int64_t SteadyMicros() override { return steady_micros_; }

  // The wall clock jumps, and no time passes.
  void Set(int64_t micros) { micros_ = micros; }
  // Time passes. Less than none is a jump.
  void Advance(int64_t micros) {
    micros_ += micros;
    if (micros > 0) steady_micros_ += micros;
  }

 private:
  std::atomic<int64_t> micros_ = 1'735'689'600'000'000;
  std::atomic<int64_t> steady_micros_ = 1'000'000;
};

class InlineExecutor final : public Executor {
 public:
  void Submit(std::move_only_function<void()> task) override { task(); }
  std::unique_ptr<Ticker> Repeat(int64_t /*period_micros*/, std::function<void()> /*task*/) override {
    return std::make_unique<StillTicker>();
  }

 private:
  class StillTicker final : public Ticker {
    void Wake() override {}
  };
};

// A machine for tests: used from one thread, it does the same thing for the same seed.
class SimulatedEnvironment {
 public:
  explicit SimulatedEnvironment(uint64_t seed) : random_(seed), disk_(random_.Next()) {}

  const Environment& get() { return environment_; }
  ManualClock& clock() { return clock_; }
  SimulatedDisk& disk() { return disk_; }

 private:
  ManualClock clock_;
  InlineExecutor executor_;
  SeededRandom random_;
  SimulatedDisk disk_;
  Environment environment_{clock_, executor_, random_, disk_};
};

}  // namespace lechwe
