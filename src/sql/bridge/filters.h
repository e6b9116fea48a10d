#pragma once

#include <duckdb.hpp>
#include <duckdb/planner/filter/dynamic_filter.hpp>
#include <optional>
#include <vector>

#include "schema/predicate.h"

namespace lechwe {

// The bound that an ORDER BY with a LIMIT tightens while it runs.
struct MovingBound {
  size_t predicate;  // The position of the one that stands for it.
  duckdb::shared_ptr<duckdb::DynamicFilterData> source;
  bool matches_null;

  // Nothing until there is a bound.
  std::optional<Predicate> Current(ColumnId column) const;
};

// The conditions of one scan. Some hold an expression's working state, so each thread needs its own.
struct ScanFilters {
  std::vector<Predicate> predicates;
  std::vector<MovingBound> moving_bounds;

  // Merges it with another on its column where that saves a pass.
  void Add(const Predicate& predicate);
  // Adds what DuckDB has pushed down for one column; `filter` outlives this. Optional parts become hints.
  void Add(duckdb::ClientContext& context, const ColumnSchema& column, const duckdb::TableFilter& filter,
           bool is_hint = false);
};

}  // namespace lechwe
