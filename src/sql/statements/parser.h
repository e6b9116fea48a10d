#pragma once

#include <string_view>

#include "base/error.h"
#include "sql/statements/syntax.h"

namespace lechwe {

// Parses one statement, or refuses it by name. Queries are only delimited: the dialect parses them.
// `source` must outlive the result. `database` is where unqualified tables are.
Result<syntax::Statement> ParseStatement(std::string_view source, std::string_view database);

}  // namespace lechwe
