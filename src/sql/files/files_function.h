#pragma once

#include <duckdb.hpp>

#include "sql/dialect/files_call.h"

// The table function FILES(). Everything here throws.
namespace lechwe {

// Call it once for each instance.
void RegisterFiles(duckdb::Connection& connection);

// Its call, for a query that `connection` will run. That is null in a view.
duckdb::unique_ptr<duckdb::ParsedExpression> CallFiles(const FileProperties& properties,
                                                       duckdb::Connection* connection);

}  // namespace lechwe
