#pragma once

#include <duckdb.hpp>
#include <memory>

#include "sql/files/statement_files.h"

// FILES() on CSV and JSON: the readers of `lechwe load`, as a scan on DuckDB's threads. Everything here
// throws.
namespace lechwe {

// Finds the columns.
duckdb::unique_ptr<duckdb::FunctionData> BindText(duckdb::ClientContext& context,
                                                  std::shared_ptr<FileSource> source,
                                                  duckdb::vector<duckdb::LogicalType>& types,
                                                  duckdb::vector<std::string>& names);

// Gives the function all that follows such a binding.
void AddTextScan(duckdb::TableFunction& function);

}  // namespace lechwe
