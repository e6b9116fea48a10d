#pragma once

#include <duckdb.hpp>
#include <duckdb/function/table_function.hpp>

#include "engine/snapshot.h"

// DuckDB folds filters, counts, minimums and maximums from these at plan time, so they must be true of the
// snapshot that is scanned, and not merely close.

namespace lechwe {

// Null for a virtual column.
duckdb::unique_ptr<duckdb::BaseStatistics> ColumnStatistics(const Table& table, size_t position);

// Gives the scan function its callbacks for statistics.
void AddStatistics(duckdb::TableFunction& function);

}  // namespace lechwe
