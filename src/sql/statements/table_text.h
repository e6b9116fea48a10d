#pragma once

#include <span>
#include <string>

#include "catalog/table_definition.h"
#include "catalog/view_definition.h"

namespace lechwe {

// The statement that makes this table again, laid out as StarRocks' SHOW CREATE TABLE.
std::string CreateTableText(const TableDefinition& table);
std::string CreateViewText(const ViewDefinition& view);

// A partition's range or list as SHOW PARTITIONS prints it. Empty if the table is not partitioned.
std::string RangeText(const TableDefinition& table, const PartitionDefinition& partition);

// A column's default as DESC prints it, or NULL.
Value DefaultText(const ColumnSchema& column);

// "SUM" and so on.
std::string_view AggregateName(MergeRule rule);
// The same for a column. Empty if it is not aggregated.
std::string_view AggregateOf(const Schema& schema, const ColumnSchema& column);
// What DESC prints as Extra.
std::string ExtraText(const Schema& schema, const ColumnSchema& column);

// "a, b"
std::string ColumnNames(const Schema& schema, std::span<const ColumnId> ids);

}  // namespace lechwe
