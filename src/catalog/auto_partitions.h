#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/error.h"
#include "catalog/table_definition.h"
#include "schema/column.h"

// The partitions that come and go by themselves. Tables come and leave in CheckNewTable's normal form, and
// new partitions have id 0.

namespace lechwe {

bool MakesPartitionsOnDemand(const TableDefinition& table);

// Adds the partitions that those rows lack. `rows` has every column of the schema. A value that its column
// could not store gets none. Fails if that takes more than kMaxPartitionsAtOnce, or more than a table may
// have. Requires MakesPartitionsOnDemand.
Result<TableDefinition> WithPartitionsFor(TableDefinition table, const RowBatch& rows,
                                          std::span<const uint32_t> homeless_rows);

// Adds the partitions that dynamic_partition makes ahead, as far as the table has room, and drops those that
// have expired. Nothing if no change is due, as it never is for the result at the same time.
std::optional<TableDefinition> RollPartitions(const TableDefinition& table, int64_t now_micros);

}  // namespace lechwe
