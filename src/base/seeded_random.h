#pragma once

#include <atomic>
#include <cstdint>

#include "base/environment.h"

namespace lechwe {

// The SplitMix64 generator: one seed gives one sequence on every machine.
class SeededRandom final : public Random {
 public:
  explicit SeededRandom(uint64_t seed) : state_(seed) {}

  uint64_t Next() override {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

 private:
  std::atomic<uint64_t> state_;
};

}  // namespace lechwe
