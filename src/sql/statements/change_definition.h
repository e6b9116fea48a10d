#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/error.h"
#include "catalog/table_definition.h"
#include "sql/statements/syntax_alter.h"

namespace lechwe {

// The table after each of the clauses in turn, ready for CheckAlteration. `source` is the statement.
Result<TableDefinition> ChangeDefinition(std::string_view source, TableDefinition table,
                                         std::span<const syntax::TableChange> changes, int64_t now_micros);

}  // namespace lechwe
