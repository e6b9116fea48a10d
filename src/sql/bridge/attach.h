#pragma once

#include "engine/database.h"

namespace duckdb {
class Connection;
}

namespace lechwe {

// The one DuckDB catalog, whose schemas are our databases. The name is StarRocks'.
inline constexpr const char* kCatalogName = "default_catalog";

// A table reference whose AtClause has this unit, and a list of names as its value, reads only those
// partitions.
inline constexpr const char* kPartitionAtUnit = "PARTITION";

// Lets the DuckDB instance behind `connection` read the tables of `database`, with pushdown and join-key
// filters. Each statement reads one snapshot. DuckDB never writes: the catalog refuses. Throws.
void AttachDatabase(duckdb::Connection& connection, Database& database);

// Makes unqualified table names of this connection mean tables of `database`. Throws.
void UseDatabase(duckdb::Connection& connection, const std::string& database);

}  // namespace lechwe
