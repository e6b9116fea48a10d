#pragma once

#include <span>
#include <string_view>

#include "base/error.h"
#include "catalog/table_definition.h"
#include "sql/statements/syntax.h"

namespace lechwe {

// The position of a column that the statement `source` names.
Result<size_t> FindColumn(std::string_view source, const Schema& schema, const Located& name);

// The table that a CREATE TABLE describes, with defaults for what it leaves out, ready for CheckNewTable.
// `source` is the statement, for placing errors.
Result<TableDefinition> DefineTable(std::string_view source, std::string_view name,
                                    std::span<const syntax::ColumnDefinition> columns,
                                    const syntax::TableClauses& clauses);

}  // namespace lechwe
