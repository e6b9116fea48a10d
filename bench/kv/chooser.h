#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "dice.h"

namespace kv {

// Chooses row numbers: uniformly, or as YCSB's scrambled Zipfian does, with the popular rows spread over the
// table. The method is from Gray and others, "Quickly Generating Billion-Record Synthetic Databases".
class Chooser {
 public:
  Chooser(int64_t rows, bool is_zipfian, uint64_t seed)
      : rows_(rows),
        is_zipfian_(is_zipfian),
        zeta_(Zeta(rows)),
        eta_((1 - std::pow(2.0 / rows, 1 - kSkew)) / (1 - zeta_of_two_ / zeta_)),
        dice_(seed) {}

  int64_t Next() { return is_zipfian_ ? Dice(NextRank()).Roll(0, rows_ - 1) : dice_.Roll(0, rows_ - 1); }

 private:
  static constexpr double kSkew = 0.99;

  // The sum of rank^-skew. Past the first terms, an integral is as good.
  static double Zeta(int64_t ranks) {
    const int64_t summed = std::min<int64_t>(ranks, 1'000);
    double sum = 0;
    for (int64_t rank = 1; rank <= summed; ++rank) sum += std::pow(rank, -kSkew);
    return sum + (std::pow(ranks + 0.5, 1 - kSkew) - std::pow(summed + 0.5, 1 - kSkew)) / (1 - kSkew);
  }

  int64_t NextRank() {
    const double fraction = dice_.Fraction();
    if (fraction * zeta_ < zeta_of_two_) return fraction * zeta_ >= 1;
    return static_cast<int64_t>(rows_ * std::pow(eta_ * fraction - eta_ + 1, 1 / (1 - kSkew)));
  }

  int64_t rows_;
  bool is_zipfian_;
  double zeta_of_two_ = Zeta(2);
  double zeta_;
  double eta_;
  Dice dice_;
};

}  // namespace kv
