#pragma once

#include <cstdint>

namespace kv {

// SplitMix64. A row's values are rolled from its number, so that any row can be made again at any time.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(Mix(seed)) {}

  uint64_t Next() { return Mix(state_ += 0x9e3779b97f4a7c15); }
  // Uniform, both ends included.
  int64_t Roll(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(static_cast<__uint128_t>(Next()) * (most - least + 1) >> 64);
  }
  // From 0 up to 1.
  double Fraction() { return static_cast<double>(Next() >> 11) * 0x1p-53; }

 private:
  static uint64_t Mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint64_t state_;
};

}  // namespace kv
