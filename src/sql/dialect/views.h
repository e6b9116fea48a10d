#pragma once

#include <duckdb.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <string>

#include "base/error.h"
#include "catalog/view_definition.h"

namespace lechwe {

// Added to the place where a query names a view, this is the place of everything inside the view.
inline constexpr size_t kInsideView = size_t{1} << 40;

// Translates a view of `database` that a query names at `place`.
Result<duckdb::unique_ptr<duckdb::SelectStatement>> TranslateView(const std::string& database,
                                                                  const ViewDefinition& view, size_t place);

}  // namespace lechwe
