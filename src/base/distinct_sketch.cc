#include "base/distinct_sketch.h"

#include <cmath>

namespace lechwe {

void DistinctSketch::Merge(const DistinctSketch& other) {
  std::ranges::transform(ranks_, other.ranks_, ranks_.begin(), [](char a, char b) { return std::max(a, b); });
}

uint64_t DistinctSketch::Estimate() const {
  constexpr double kCount = kRegisters;
  constexpr double kBias = 0.7213 / (1 + (1.079 / kCount));
  double sum = 0;
  for (const char rank : ranks_) sum += 1 / static_cast<double>(uint64_t{1} << rank);
  const double estimate = kBias * kCount * kCount / sum;
  // Few values are counted better by the registers that they left empty.
  const auto empty = static_cast<double>(std::ranges::count(ranks_, 0));
  return std::llround(estimate <= 2.5 * kCount && empty > 0 ? kCount * std::log(kCount / empty) : estimate);
}

}  // namespace lechwe
