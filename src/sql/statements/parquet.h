#pragma once

#include <atomic>
#include <cstdint>
#include <duckdb.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <filesystem>
#include <string>
#include <vector>

#include "sql/statements/syntax.h"

// Parquet through DuckDB's reader and writer. Statements are built as trees, so no path is ever SQL text.
namespace lechwe {

// DuckDB reads every local path as a pattern. This one matches only that file.
std::string PatternOf(const std::filesystem::path& file);

duckdb::unique_ptr<duckdb::TableRef> ReadParquetFiles(const std::vector<std::string>& patterns,
                                                      bool unions_by_name);

// Every row of exactly this file.
duckdb::unique_ptr<duckdb::SelectStatement> SelectFromParquet(const std::filesystem::path& file);

// Writes the query's rows over `file`, and returns their number. Parquet has no 128-bit integer, and DuckDB
// would write a DOUBLE: LARGEINT goes as DECIMAL(38,0), or as text if a value has 39 digits. Throws.
uint64_t CopyToParquet(duckdb::ClientContext& context, const duckdb::SelectStatement& query,
                       const std::filesystem::path& file, const syntax::ParquetFormat& format,
                       const std::atomic<bool>& cancelled);

}  // namespace lechwe
