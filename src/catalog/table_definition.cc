#include "catalog/table_definition.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/utf8.h"

namespace lechwe {
namespace {

constexpr size_t kMaxDatabaseName = 256;
constexpr size_t kMaxTableName = 1024;
constexpr size_t kMaxColumnName = 1024;
constexpr size_t kMaxPartitionName = 64;

Status CheckName(std::string_view kind, std::string_view name, size_t max_bytes) {
  if (name.empty()) return Fail(ErrorKind::kInvalid, "A {} name cannot be empty", kind);
  if (name.size() > max_bytes) {
    return Fail(ErrorKind::kInvalid, "A {} name has {} bytes; the limit is {}", kind, name.size(), max_bytes);
  }
  if (!IsUtf8(name) || name.contains('\0')) {
    return Fail(ErrorKind::kInvalid, "A {} name must be UTF-8 text without NUL characters", kind);
  }
  return {};
}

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
  }
  return {};
}

// For the columns of a key, a sort order, a range or a hash.
Status CheckColumnList(const Schema& schema, std::span<const ColumnId> ids, std::string_view role,
                       bool must_be_in_key) {
  std::set<ColumnId> seen;
  for (const ColumnId id : ids) {
    const ColumnSchema& column = schema.column(id);
    if (!seen.insert(id).second) {
      return Fail(ErrorKind::kInvalid, "Column '{}' is named twice as a {} column", column.name, role);
    }
    if (IsFloatLayout(column.type.layout())) {
      return Fail(ErrorKind::kInvalid, "Column '{}' is a {}, which cannot be a {} column", column.name,
                  column.type.ToString(), role);
    }
    if (must_be_in_key && !std::ranges::contains(schema.key, id)) {
      return Fail(ErrorKind::kInvalid, "Column '{}' is a {} column, so it must be part of the primary key",
                  column.name, role);
    }
  }
  return {};
}

Status CheckKeys(const TableDefinition& table) {
  const Schema& schema = table.schema;
  const bool is_primary = schema.model == KeyModel::kPrimary;
  TRY(CheckColumnList(schema, schema.key, "key", false));
  TRY(CheckColumnList(schema, schema.order_by, "sort", false));
  TRY(CheckColumnList(schema, table.range_columns, "partition", is_primary));
  TRY(CheckColumnList(schema, table.hash_columns, "distribution", is_primary));
  for (const ColumnId id : table.range_columns) {
    const Type& type = schema.column(id).type;
    if (!type.is_integer() && type.kind != TypeKind::kDate && type.kind != TypeKind::kDateTime) {
      return Fail(ErrorKind::kInvalid, "Column '{}' is a {}; ranges are of integers, dates or datetimes",
                  schema.column(id).name, type.ToString());
    }
  }
  if (!is_primary) return {};
  if (schema.key.empty()) return Fail(ErrorKind::kInvalid, "A primary key needs at least one column");
  for (const ColumnId id : schema.key) {
    if (schema.column(id).nullable) {
      return Fail(ErrorKind::kInvalid, "Column '{}' is part of the primary key, so it must be NOT NULL",
                  schema.column(id).name);
    }
  }
  if (table.hash_columns.empty() && table.buckets > 1) {
    return Fail(ErrorKind::kInvalid, "A PRIMARY KEY table cannot be distributed at random");
  }
  return {};
}

bool BoundLess(const std::vector<Value>& a, const std::vector<Value>& b) {
  return std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end(), Compare) < 0;
}

// Also puts them in order. An open lower bound is empty, and so sorts first.
Status CheckRanges(TableDefinition& table) {
  std::set<std::string> names;
  for (const PartitionDefinition& partition : table.partitions) {
    TRY(CheckName("partition", partition.name, kMaxPartitionName));
    if (!names.insert(LowerAscii(partition.name)).second) {
      return Fail(ErrorKind::kInvalid, "Duplicate partition name '{}'", partition.name);
    }
    for (const std::vector<Value>* bound : {&partition.lower, &partition.upper}) {
      const auto is_integer = [](const Value& value) { return std::holds_alternative<Int128>(value); };
      if (!bound->empty() &&
          (bound->size() != table.range_columns.size() || !std::ranges::all_of(*bound, is_integer))) {
        return Fail(ErrorKind::kInvalid, "Partition '{}': a bound needs one value for each partition column",
                    partition.name);
      }
    }
    if (!partition.upper.empty() && !BoundLess(partition.lower, partition.upper)) {
      return Fail(ErrorKind::kInvalid, "Partition '{}': its lower bound must be below its upper bound",
                  partition.name);
    }
  }
  std::ranges::stable_sort(table.partitions, BoundLess, &PartitionDefinition::lower);
  const auto overlap = std::ranges::adjacent_find(table.partitions, [](const auto& first, const auto& next) {
    return first.upper.empty() || BoundLess(next.lower, first.upper);
  });
  if (overlap == table.partitions.end()) return {};
  return Fail(ErrorKind::kInvalid, "The ranges of partitions '{}' and '{}' overlap", overlap[0].name,
              overlap[1].name);
}

}  // namespace

Status CheckDatabaseName(std::string_view name) {
  if (EqualsIgnoreCase(name, "information_schema")) {
    return Fail(ErrorKind::kInvalid, "The database name '{}' is reserved", name);
  }
  return CheckName("database", name, kMaxDatabaseName);
}

Result<TableDefinition> CheckNewTable(TableDefinition table) {
  TRY(CheckName("table", table.name, kMaxTableName));
  TRY(CheckColumns(table.schema));
  TRY(CheckKeys(table));
  if (table.range_columns.empty()) {
    table.partitions = {{.name = table.name}};
  } else {
    TRY(CheckRanges(table));
  }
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
