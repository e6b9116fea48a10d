#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "catalog/table_definition.h"
#include "sql/statements/token_cursor.h"

// The parts of a table's definition as the parser leaves them.
namespace lechwe::syntax {

// `PARTITION name VALUES [(lower), (upper))` or, with no `lower`, `VALUES LESS THAN (upper)`.
struct RangePartition {
  Located name;
  std::optional<std::vector<Located>> lower;
  std::vector<Located> upper;  // Empty for MAXVALUE.
};

// `START (start) END (end) EVERY (step)` or `EVERY (INTERVAL step unit)`.
struct PartitionSeries {
  Located start;
  Located end;
  uint32_t step = 1;
  std::optional<TimeUnit> unit;
};

// `PARTITION name VALUES IN (a, b)` or `IN ((a, b), (c, d))`.
struct ListPartition {
  Located name;
  std::vector<std::vector<std::optional<Located>>> values;  // Nothing for NULL.
};

using Partitions = std::variant<RangePartition, PartitionSeries, ListPartition>;

// What follows DEFAULT. NULL is DefaultKind::kNone.
struct DefaultClause {
  DefaultKind kind = DefaultKind::kNone;
  Located literal;  // With DefaultKind::kValue.
};

struct ColumnDefinition {
  ColumnSchema column;
  size_t offset = 0;
  // Which attributes are written out.
  bool says_null = false;  // A primary key cannot honour it.
  bool says_default = false;
  bool says_aggregate = false;
  bool says_key = false;
  bool says_primary_key = false;
};

struct Distribution {
  std::vector<Located> hash_columns;
  std::optional<size_t> random_offset;  // Of RANDOM.
  std::optional<uint32_t> buckets;

  bool is_given() const { return random_offset || !hash_columns.empty(); }
};

// All of a new table but its columns.
struct TableClauses {
  KeyModel model = KeyModel::kDuplicate;
  std::vector<Located> key;
  std::string comment;
  Partitioning partitioning = Partitioning::kRange;
  TimeUnit partition_unit = TimeUnit::kDay;
  std::vector<Located> partition_columns;
  std::vector<Partitions> partitions;
  Distribution distribution;
  std::vector<Located> order_by;
  std::map<std::string, std::string> properties;
};

}  // namespace lechwe::syntax
