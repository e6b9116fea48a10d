#pragma once

#include <duckdb.hpp>
#include <duckdb/function/table_function.hpp>

namespace lechwe {

inline constexpr const char* kChangesFunctionName = "table_changes";

// Takes a database, a table and two times. Gives each row that changed after the first time and up to the
// second, as TableDiff does, and then the kind of its change.
duckdb::TableFunction ChangesFunction();

}  // namespace lechwe
