#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/error.h"
#include "base/id.h"
#include "base/timestamp.h"
#include "schema/schema.h"

namespace lechwe {

inline constexpr size_t kMaxColumns = 10'000;
inline constexpr size_t kMaxTablets = 65'536;  // In one table.

// The rows with lower <= (range columns) < upper. A bound has one value for each range column, or is
// empty where the range is open. NULL counts as its type's least value.
struct PartitionDefinition {
  Id id = 0;
  std::string name;
  std::vector<Value> lower;
  std::vector<Value> upper;
  std::vector<Id> tablets;  // One for each bucket.

  auto Fields(this auto& self) { return std::tie(self.id, self.name, self.lower, self.upper, self.tablets); }
};

// Whoever creates a table leaves the ids and tablets out: the engine gives them.
struct TableDefinition {
  Id id = 0;
  Id database_id = 0;
  std::string name;
  std::string comment;
  Schema schema;
  std::vector<ColumnId> range_columns;          // Empty if the table is not partitioned.
  std::vector<PartitionDefinition> partitions;  // In range order.
  std::vector<ColumnId> hash_columns;           // Empty for random distribution.
  uint32_t buckets = 1;
  std::map<std::string, std::string> properties;
  // The engine's: when the table was made, or last lost a partition. No earlier time can be read.
  Timestamp history_start = 0;

  auto Fields(this auto& self) {
    return std::tie(self.id, self.database_id, self.name, self.comment, self.schema, self.range_columns,
                    self.partitions, self.hash_columns, self.buckets, self.properties, self.history_start);
  }
};

Status CheckDatabaseName(std::string_view name);

// Checks every rule that a new table must meet, whichever door it came through, and returns it in normal
// form: partitions in range order, and one partition named after the table if it is not partitioned.
Result<TableDefinition> CheckNewTable(TableDefinition table);

// The positions of the partitions with these names, in any case: ascending, and each once.
Result<std::vector<size_t>> FindPartitions(const TableDefinition& table, std::span<const std::string> names);

}  // namespace lechwe
