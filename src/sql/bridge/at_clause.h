#pragma once

#include <duckdb.hpp>
#include <duckdb/catalog/entry_lookup_info.hpp>

// DuckDB passes the AtClause of a table reference to our catalog: a unit, and one value. It carries whatever
// narrows the rows that are read.
namespace lechwe {

struct ScanBinding;

// A list of names: only those partitions.
inline constexpr const char* kPartitionAtUnit = "PARTITION";
// A DATETIME: the rows as they were then.
inline constexpr const char* kTimeAtUnit = "TIMESTAMP";
// A row of a time and a list of names: both of these.
inline constexpr const char* kTimeAndPartitionAtUnit = "TIMESTAMP_PARTITION";
// A row of two times: one side of Table::Changes.
inline constexpr const char* kAddedAtUnit = "ADDED";
inline constexpr const char* kRemovedAtUnit = "REMOVED";

// Narrows a scan of a whole table by the clause of `lookup`, if it has one. Throws.
void ApplyAtClause(duckdb::ClientContext& context, const duckdb::EntryLookupInfo& lookup, ScanBinding& scan);

}  // namespace lechwe
