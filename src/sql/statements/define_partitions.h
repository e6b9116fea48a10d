#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "catalog/table_definition.h"
#include "sql/statements/syntax_table.h"

namespace lechwe {

// Turns the spellings of partitions that are to join `table` into bounds and lists, in the order written.
// Overlaps are left to CheckNewTable. Requires that CheckPartitionColumns passes the table.
Result<std::vector<PartitionDefinition>> DefinePartitions(std::string_view source,
                                                          const TableDefinition& table,
                                                          std::span<const syntax::Partitions> written);

}  // namespace lechwe
