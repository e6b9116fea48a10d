#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "catalog/table_definition.h"
#include "sql/statements/syntax_table.h"

// From a table's syntax to its definition. `source` is the statement, for placing errors.
namespace lechwe {

struct Snapshot;

// The position of a column that the statement names.
Result<size_t> FindColumn(std::string_view source, const Schema& schema, const Located& name);
// Each may be named once.
Result<std::vector<ColumnId>> FindColumns(std::string_view source, const Schema& schema,
                                          std::span<const Located> names);
// Looking a name up takes time in proportion to the columns, so their number is bounded before they are
// added.
Status CheckRoomForColumns(size_t count);
Status CheckNameIsFree(std::string_view source, const Schema& schema, const Located& name);

Status SetDefault(std::string_view source, const syntax::DefaultClause& clause, ColumnSchema& column);
// Whether what was written of a column, which is now in the schema, agrees with the table's key.
Status CheckAttributes(std::string_view source, const Schema& schema, ColumnId id,
                       const syntax::ColumnDefinition& definition);

// The table that a CREATE TABLE describes, with defaults for what it leaves out, ready for CheckNewTable.
Result<TableDefinition> DefineTable(std::string_view source, std::string_view name,
                                    std::span<const syntax::ColumnDefinition> columns,
                                    const syntax::TableClauses& clauses);

// An empty table like `model`, ready for CheckNewTable.
TableDefinition DefineTableLike(std::string_view name, TableDefinition model);

// With the property storage_volume wherever there is a choice, so that a copy goes in the same volume.
TableDefinition WithVolumeNamed(const Snapshot& snapshot, TableDefinition table);

}  // namespace lechwe
