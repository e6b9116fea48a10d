#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/error.h"
#include "schema/schema.h"

namespace lechwe {

// Databases, tables, partitions, tablets and transactions draw their ids from one counter.
using Id = uint64_t;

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

  auto Fields(this auto& self) {
    return std::tie(self.id, self.database_id, self.name, self.comment, self.schema, self.range_columns,
                    self.partitions, self.hash_columns, self.buckets, self.properties);
  }
};

Status CheckDatabaseName(std::string_view name);

// Checks every rule that a new table must meet, whichever door it came through, and returns it in normal
// form: partitions in range order, and one partition named after the table if it is not partitioned.
Result<TableDefinition> CheckNewTable(TableDefinition table);

}  // namespace lechwe
