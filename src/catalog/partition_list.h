#pragma once

#include <span>
#include <string>

#include "base/error.h"
#include "catalog/table_definition.h"

// The rules for a table's partitions as a whole.

namespace lechwe {

// Whether the partition columns suit the table's kind of partitioning.
Status CheckPartitionColumns(const TableDefinition& table);

// Checks their names, their number, and that no row belongs in two. Also puts them in order.
Status CheckPartitions(TableDefinition& table);

// The order of TableDefinition::partitions.
bool PartitionLess(const PartitionDefinition& a, const PartitionDefinition& b);

// One value for each partition column, as in "2024-01-31, Oslo".
std::string DescribePartitionValues(const TableDefinition& table, std::span<const Value> values);

}  // namespace lechwe
