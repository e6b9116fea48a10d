#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schema/predicate.h"

namespace lechwe {

// A place between keys: before all those that start with some values, or past them. The values are of the
// types of ScanKey's first columns, and NULL only where a column allows it. With no values, every key counts.
struct KeyBound {
  std::vector<Value> values;
  bool is_past = false;
};

struct KeyRange {
  KeyBound lower;
  KeyBound upper{.is_past = true};
};

// What to read of a table. A row must meet all of it.
struct ScanSpec {
  std::vector<ColumnId> columns;  // At least one.
  std::vector<Predicate> predicates;
  std::vector<KeyRange> key_ranges;
  bool is_ordered = false;  // By ScanKey, which the table must then have.
  std::optional<uint64_t> limit;
};

}  // namespace lechwe
