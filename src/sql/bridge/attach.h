#pragma once

#include <string>
#include <string_view>

namespace duckdb {
class Connection;
}

namespace lechwe {

// The one DuckDB catalog, whose schemas are our databases. The name is StarRocks'.
inline constexpr const char* kCatalogName = "default_catalog";

// Every table's hidden column of RowId values. No query can spell a name that holds NUL.
inline constexpr std::string_view kRowIdName{"\0lechwe_row_id", 14};

// Lets the DuckDB instance behind `connection` read tables, with pushdown and join-key filters. Each
// connection reads those of its StatementReads, and must have one. DuckDB never writes: the catalog refuses.
// Throws.
void AttachDatabase(duckdb::Connection& connection);

// Makes unqualified table names of this connection mean tables of `database`. Throws.
void UseDatabase(duckdb::Connection& connection, const std::string& database);

}  // namespace lechwe
