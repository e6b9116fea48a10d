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
#include "catalog/periods.h"
#include "schema/schema.h"

namespace lechwe {

inline constexpr size_t kMaxColumns = 10'000;
inline constexpr size_t kMaxTablets = 65'536;     // In one table.
inline constexpr size_t kMaxPartitions = 10'000;  // Likewise.
// StarRocks' limit for one statement. It keeps a mistyped step or a wrong column from filling the disk.
inline constexpr size_t kMaxPartitionsAtOnce = 4096;

// A range holds the rows with lower <= (partition columns) < upper. A bound has one value for each partition
// column, or is empty where the range is open. NULL counts as its type's least value.
// A list holds the rows whose partition columns equal one of `values`, in which NULL equals itself.
struct PartitionDefinition {
  Id id = 0;
  std::string name;
  std::vector<Value> lower;
  std::vector<Value> upper;
  std::vector<Id> tablets;  // One for each bucket.
  std::vector<std::vector<Value>> values;

  auto Fields(this auto& self) {
    return std::tie(self.id, self.name, self.lower, self.upper, self.tablets, self.values);
  }
};

// Stored: append only.
enum class Partitioning : uint8_t {
  kRange,
  kList,
  kByPeriod,  // Ranges of one unit of time, made as rows need them.
  kByValue,   // Lists of one value, likewise.
};

// Whoever creates a table leaves the ids and tablets out: the engine gives them.
struct TableDefinition {
  Id id = 0;
  Id database_id = 0;
  std::string name;
  std::string comment;
  Schema schema;
  std::vector<ColumnId> partition_columns;      // Empty if the table is not partitioned.
  std::vector<PartitionDefinition> partitions;  // By lower bound, or by first listed value.
  std::vector<ColumnId> hash_columns;           // Empty for random distribution.
  uint32_t buckets = 1;
  std::map<std::string, std::string> properties;
  // The engine's: when the table was made, or last lost a partition. No earlier time can be read.
  Timestamp history_start = 0;
  Partitioning partitioning = Partitioning::kRange;
  TimeUnit partition_unit = TimeUnit::kDay;  // With Partitioning::kByPeriod.
  int64_t columns_altered_micros = 0;        // When ALTER TABLE last changed a column, if it has.
  Id volume = 0;  // The engine's: the one that the property storage_volume named, or else the default.

  bool has_lists() const {
    return partitioning == Partitioning::kList || partitioning == Partitioning::kByValue;
  }

  auto Fields(this auto& self) {
    return std::tie(self.id, self.database_id, self.name, self.comment, self.schema, self.partition_columns,
                    self.partitions, self.hash_columns, self.buckets, self.properties, self.history_start,
                    self.partitioning, self.partition_unit, self.columns_altered_micros, self.volume);
  }
};

Status CheckDatabaseName(std::string_view name);
Status CheckTableName(std::string_view name);

// "PRIMARY KEY" and so on.
std::string_view NameOf(KeyModel model);

// How long the table's past stays readable: the property history_max_age_sec.
int64_t HistoryMicros(const TableDefinition& table);

// Checks every rule that a new or altered table must meet, whichever door it came through, and returns it in
// normal form: partitions in order, one partition named after the table if it is not partitioned, and the
// property bloom_filter_columns moved into the schema. Ids stay as they are.
Result<TableDefinition> CheckNewTable(TableDefinition table);

// The positions of the partitions with these names, in any case: ascending, and each once.
Result<std::vector<size_t>> FindPartitions(const TableDefinition& table, std::span<const std::string> names);

}  // namespace lechwe
