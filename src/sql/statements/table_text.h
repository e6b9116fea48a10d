#pragma once

#include <span>
#include <string>

#include "catalog/table_definition.h"

namespace lechwe {

// The statement that makes this table again, laid out as StarRocks' SHOW CREATE TABLE.
std::string CreateTableText(const TableDefinition& table);

// A partition's range as SHOW PARTITIONS prints it. Empty if the table is not partitioned.
std::string RangeText(const TableDefinition& table, const PartitionDefinition& partition);

// A column's default as DESC prints it, or NULL.
Value DefaultText(const ColumnSchema& column);

// "a, b"
std::string ColumnNames(const Schema& schema, std::span<const ColumnId> ids);

}  // namespace lechwe
