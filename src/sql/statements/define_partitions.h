#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "catalog/table_definition.h"
#include "sql/statements/syntax.h"

namespace lechwe {

// Turns the three spellings of range partitions into bounds, in the order written. `types` are those of the
// range columns: integers and dates. Overlaps are left to CheckNewTable.
Result<std::vector<PartitionDefinition>> DefinePartitions(std::string_view source,
                                                          std::span<const Type> types,
                                                          std::span<const syntax::Partitions> written);

}  // namespace lechwe
