#pragma once

#include <cstdint>
#include <tuple>

#include "schema/value.h"

namespace lechwe {

// What is known of a column over some rows without reading them.
struct Zone {
  // Bounds of the values that are not NULL, in SqlLess's order; NULL if there are none. Exact in a page or a
  // segment, but for long strings, which are shortened outwards.
  Value min;
  Value max;
  uint64_t nulls = 0;

  bool has_values() const { return !IsNull(min); }

  void Merge(const Zone& other) {
    nulls += other.nulls;
    if (!other.has_values()) return;
    if (!has_values() || Compare(other.min, min) < 0) min = other.min;
    if (Compare(other.max, max) > 0) max = other.max;
  }

  auto Fields(this auto& self) { return std::tie(self.min, self.max, self.nulls); }
};

}  // namespace lechwe
