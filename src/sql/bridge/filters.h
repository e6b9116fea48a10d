#pragma once

#include <duckdb.hpp>
#include <duckdb/planner/filter/dynamic_filter.hpp>
#include <vector>

#include "schema/predicate.h"

namespace lechwe {

// The bound on one column that an ORDER BY with a LIMIT tightens while it runs.
struct TopBound {
  ColumnId column;
  bool is_descending;
  bool nulls_first;
  duckdb::shared_ptr<duckdb::DynamicFilterData> source;

  // Passes every row until there is a bound.
  Predicate Current() const;
};

// Adds a predicate, merged with another on its column where that saves a pass.
void AddPredicate(std::vector<Predicate>& predicates, const Predicate& predicate);

// Adds what DuckDB has pushed down for one column. Optional parts become hints. A predicate may hold an
// expression's working state, so each thread needs its own.
void AddFilter(std::vector<Predicate>& predicates, duckdb::ClientContext& context, const ColumnSchema& column,
               const duckdb::TableFilter& filter, bool is_hint = false);

}  // namespace lechwe
