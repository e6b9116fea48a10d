#include "catalog/table_definition.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "base/text.h"
#include "base/time_units.h"
#include "catalog/names.h"
#include "catalog/partition_list.h"
#include "catalog/partition_schedule.h"
#include "catalog/table_properties.h"
#include "schema/parse_value.h"

namespace lechwe {
namespace {

Status CheckType(const ColumnSchema& column) {
  const Type& type = column.type;
  if (type.kind == TypeKind::kDecimal &&
      (type.precision < 1 || type.precision > kMaxDecimalPrecision || type.scale > type.precision)) {
    return Fail(ErrorKind::kInvalid,
                "Column '{}': a DECIMAL has 1 to {} digits, and no more than that after the point",
                column.name, kMaxDecimalPrecision);
  }
  const uint32_t max_length = type.kind == TypeKind::kChar ? kMaxCharLength : kMaxVarcharLength;
  if (type.layout() == Layout::kBytes && (type.length < 1 || type.length > max_length)) {
    return Fail(ErrorKind::kInvalid, "Column '{}': the length must be 1 to {}", column.name, max_length);
  }
  return {};
}

Status CheckDefault(const ColumnSchema& column) {
  constexpr size_t kUuidLength = 36;
  if (column.default_kind == DefaultKind::kValue && IsNull(column.default_value) && !column.nullable) {
    return Fail(ErrorKind::kInvalid, "Column '{}' is NOT NULL, so its default cannot be NULL", column.name);
  }
  if (column.default_kind == DefaultKind::kCurrentTimestamp && column.type.kind != TypeKind::kDateTime) {
    return Fail(ErrorKind::kInvalid, "Column '{}': only a DATETIME can default to CURRENT_TIMESTAMP",
                column.name);
  }
  if (column.default_kind == DefaultKind::kUuid &&
      (!column.type.is_text() || column.type.length < kUuidLength)) {
    return Fail(ErrorKind::kInvalid, "Column '{}': only text of at least {} bytes can default to uuid()",
                column.name, kUuidLength);
  }
  return {};
}

Status CheckSerial(const Schema& schema) {
  bool has_serial = false;
  for (const ColumnSchema& column : schema.columns) {
    if (column.default_kind != DefaultKind::kAutoIncrement) continue;
    if (column.type.kind != TypeKind::kBigInt || column.nullable) {
      return Fail(ErrorKind::kInvalid, "Column '{}': only a BIGINT NOT NULL can be AUTO_INCREMENT",
                  column.name);
    }
    if (std::exchange(has_serial, true)) {
      return Fail(ErrorKind::kInvalid, "Column '{}': a table has at most one AUTO_INCREMENT column",
                  column.name);
    }
    if (schema.model == KeyModel::kAggregate) {
      return Fail(ErrorKind::kInvalid, "Column '{}': an AGGREGATE KEY table has no AUTO_INCREMENT column",
                  column.name);
    }
  }
  return {};
}

Status CheckMergeRule(const Schema& schema, const ColumnSchema& column) {
  if (column.merge_rule == MergeRule::kReplace) return {};
  if (schema.model != KeyModel::kAggregate || std::ranges::contains(schema.key, column.id) ||
      column.merge_rule == MergeRule::kKeep) {
    return Fail(ErrorKind::kInvalid,
                "Column '{}': only the value columns of an AGGREGATE KEY table are aggregated", column.name);
  }
  const Type& type = column.type;
  if (column.merge_rule == MergeRule::kSum && !type.is_integer() && type.kind != TypeKind::kDecimal &&
      !IsFloatLayout(type.layout())) {
    return Fail(ErrorKind::kInvalid, "Column '{}' is a {}, which has no SUM", column.name, type.ToString());
  }
  return {};
}

Status CheckColumns(const Schema& schema) {
  if (schema.columns.empty() || schema.columns.size() > kMaxColumns) {
    return Fail(ErrorKind::kInvalid, "A table has 1 to {} columns, not {}", kMaxColumns,
                schema.columns.size());
  }
  std::set<std::string> names;
  for (const ColumnSchema& column : schema.columns) {
    TRY(CheckName("column", column.name, kMaxColumnName));
    const std::string name = LowerAscii(column.name);
    if (name.starts_with("__op") || name.starts_with("__row")) {
      return Fail(ErrorKind::kInvalid, "Column '{}': names that begin with __op or __row are reserved",
                  column.name);
    }
    if (!names.insert(name).second) {
      return Fail(ErrorKind::kInvalid, "Duplicate column name '{}'", column.name);
    }
    TRY(CheckType(column));
    TRY(CheckDefault(column));
    TRY(CheckMergeRule(schema, column));
  }
  return CheckSerial(schema);
}

// For the columns of a key, a sort order, a partitioning, a hash or Bloom filters.
Status CheckColumnList(const Schema& schema, std::span<const ColumnId> ids, std::string_view role,
                       bool must_be_in_key) {
  std::set<ColumnId> seen;
  for (const ColumnId id : ids) {
    if (!std::ranges::contains(schema.columns, id, &ColumnSchema::id)) {
      return Fail(ErrorKind::kInvalid, "A {} column is not among the table's columns", role);
    }
    const ColumnSchema& column = schema.column(id);
    if (!seen.insert(id).second) {
      return Fail(ErrorKind::kInvalid, "Column '{}' is named twice as a {} column", column.name, role);
    }
    if (IsFloatLayout(column.type.layout())) {
      return Fail(ErrorKind::kInvalid, "Column '{}' is a {}, which cannot be a {} column", column.name,
                  column.type.ToString(), role);
    }
    if (must_be_in_key && !std::ranges::contains(schema.key, id)) {
      return Fail(ErrorKind::kInvalid, "Column '{}' is a {} column, so it must be part of the {}key",
                  column.name, role, schema.model == KeyModel::kPrimary ? "primary " : "");
    }
  }
  return {};
}

Status CheckKeys(const TableDefinition& table) {
  const Schema& schema = table.schema;
  const bool is_unique = schema.has_unique_key();
  TRY(CheckColumnList(schema, schema.key, "key", false));
  TRY(CheckColumnList(schema, schema.order_by, "sort", false));
  TRY(CheckColumnList(schema, table.partition_columns, "partition", is_unique));
  TRY(CheckColumnList(schema, table.hash_columns, "distribution", is_unique));
  if (!is_unique) return {};
  if (schema.key.empty()) return Fail(ErrorKind::kInvalid, "A primary key needs at least one column");
  for (const ColumnId id : schema.key) {
    if (schema.model == KeyModel::kPrimary && schema.column(id).nullable) {
      return Fail(ErrorKind::kInvalid, "Column '{}' is part of the primary key, so it must be NOT NULL",
                  schema.column(id).name);
    }
  }
  if (table.hash_columns.empty() && table.buckets > 1) {
    return Fail(ErrorKind::kInvalid, "{} tables cannot be distributed at random", NameOf(schema.model));
  }
  return {};
}

// The schema keeps them by id, so that they follow a renamed column.
Status TakeBloomColumns(TableDefinition& table) {
  Schema& schema = table.schema;
  if (const auto property = table.properties.extract("bloom_filter_columns")) {
    schema.bloom_columns.clear();
    for (const auto part : std::views::split(TrimSpaces(property.mapped()), ',')) {
      const std::string_view name = TrimSpaces(std::string_view(part));
      const std::optional<size_t> position = schema.Find(name);
      if (!position) {
        return Fail(ErrorKind::kInvalid, "bloom_filter_columns: the table has no column {}",
                    QuoteForMessage(name));
      }
      schema.bloom_columns.push_back(schema.columns[*position].id);
    }
  }
  return CheckColumnList(schema, schema.bloom_columns, "Bloom filter", false);
}

}  // namespace

Status CheckDatabaseName(std::string_view name) {
  if (EqualsIgnoreCase(name, "information_schema")) {
    return Fail(ErrorKind::kInvalid, "The database name '{}' is reserved", name);
  }
  return CheckName("database", name, kMaxDatabaseName);
}

Status CheckTableName(std::string_view name) { return CheckName("table", name, kMaxTableName); }

std::string_view NameOf(KeyModel model) {
  switch (model) {
    case KeyModel::kDuplicate: return "DUPLICATE KEY";
    case KeyModel::kPrimary: return "PRIMARY KEY";
    case KeyModel::kUnique: return "UNIQUE KEY";
    case KeyModel::kAggregate: return "AGGREGATE KEY";
  }
  std::unreachable();
}

int64_t HistoryMicros(const TableDefinition& table) {
  constexpr int64_t kDefaultSeconds = int64_t{15} * 60;
  return NumberProperty(table, "history_max_age_sec").value_or(kDefaultSeconds) * kMicrosPerSecond;
}

Result<TableDefinition> CheckNewTable(TableDefinition table) {
  TRY(CheckTableName(table.name));
  TRY(CheckColumns(table.schema));
  TRY(CheckKeys(table));
  TRY(CheckPartitionColumns(table));
  if (table.partition_columns.empty()) {
    table.partitions.resize(1);
    PartitionDefinition& only = table.partitions.front();
    only = {.id = only.id, .name = table.name, .tablets = only.tablets};
  } else {
    TRY(CheckPartitions(table));
  }
  for (const auto& [name, value] : table.properties) TRY(CheckTableProperty(name, value));
  TRY(TakeBloomColumns(table));
  TRY(ReadPartitionSchedule(table));
  const size_t tablets = std::max<size_t>(table.partitions.size(), 1) * table.buckets;
  if (tablets < 1 || tablets > kMaxTablets) {
    return Fail(ErrorKind::kInvalid, "A table has 1 to {} tablets (partitions times buckets), not {}",
                kMaxTablets, tablets);
  }
  return table;
}

Result<std::vector<size_t>> FindPartitions(const TableDefinition& table, std::span<const std::string> names) {
  std::set<size_t> positions;
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(table.partitions, [&](const PartitionDefinition& partition) {
      return EqualsIgnoreCase(partition.name, name);
    });
    if (found == table.partitions.end()) {
      return Fail(ErrorKind::kInvalid, "Unknown partition '{}' in table '{}'", name, table.name);
    }
    positions.insert(found - table.partitions.begin());
  }
  return std::vector(positions.begin(), positions.end());
}

}  // namespace lechwe
