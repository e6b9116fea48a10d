#pragma once

#include <string>

#include "base/error.h"
#include "catalog/table_definition.h"

// The changes of a table's definition that need no stored row to be rewritten.

namespace lechwe {

// Passes these, and nothing else:
// - Columns added, dropped, renamed, reordered, widened, or allowed NULL; other defaults and comments.
// - Other properties, Bloom filter columns and table comment.
// - Partitions dropped, renamed, or added with id 0.
// Key, sort, partition and bucket columns stay as they are stored: only a length may grow. A new column has
// an id that was never used, and a fill_value for older rows. `after` is in CheckNewTable's normal form.
Status CheckAlteration(const TableDefinition& before, const TableDefinition& after);

// These keep the rest of the definition true to the change.
Status DropColumn(TableDefinition& table, ColumnId id);
void RenameColumn(TableDefinition& table, ColumnId id, std::string name);
Status ChangeColumnType(ColumnSchema& column, const Type& type);

}  // namespace lechwe
