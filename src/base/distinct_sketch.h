#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <tuple>

namespace lechwe {

// Estimates how many different values it has seen, to about 7% (HyperLogLog).
class DistinctSketch {
 public:
  void Add(uint64_t hash) {
    char& rank = ranks_[hash % kRegisters];
    const auto seen = static_cast<char>(std::countl_zero(hash | kRegisters) + 1);
    // Nearly never taken, and an unconditional store would chain repeats of one value.
    if (seen > rank) [[unlikely]] {
      rank = seen;
    }
  }
  void Merge(const DistinctSketch& other);
  uint64_t Estimate() const;

  auto Fields(this auto& self) { return std::tie(self.ranks_); }

 private:
  static constexpr size_t kRegisters = 256;

  std::string ranks_ = std::string(kRegisters, 0);
};

}  // namespace lechwe
