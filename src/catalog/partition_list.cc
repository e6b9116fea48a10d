#include "catalog/partition_list.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "catalog/names.h"

namespace lechwe {
namespace {

Status CheckPartitionType(const TableDefinition& table, const ColumnSchema& column) {
  const Type& type = column.type;
  const auto refuse = [&](std::string_view rule) {
    return Fail(ErrorKind::kInvalid, "Column '{}' is a {}; {}", column.name, type.ToString(), rule);
  };
  const bool is_time = TickMicros(type).has_value();
  if (table.partitioning == Partitioning::kByPeriod) {
    if (!is_time) return refuse("date_trunc partitions by a date or a datetime");
    if (type.kind == TypeKind::kDate && table.partition_unit == TimeUnit::kHour) {
      return refuse("only a datetime can be partitioned by the hour");
    }
  } else if (!is_time && !type.is_integer()) {
    if (!table.has_lists()) return refuse("ranges are of integers, dates or datetimes");
    if (!type.is_text() && type.kind != TypeKind::kBoolean) {
      return refuse("lists are of text, integers, booleans, dates or datetimes");
    }
  }
  return {};
}

// Whether there is a value of the right sort for each partition column.
bool IsTuple(const TableDefinition& table, const std::vector<Value>& values) {
  return std::ranges::equal(values, table.partition_columns, [&](const Value& value, ColumnId id) {
    if (IsNull(value)) return table.has_lists();
    return table.schema.column(id).type.is_text() ? std::holds_alternative<std::string>(value)
                                                  : std::holds_alternative<Int128>(value);
  });
}

Status CheckRange(const TableDefinition& table, const PartitionDefinition& partition) {
  const auto is_bound = [&](const std::vector<Value>& bound) {
    return bound.empty() || IsTuple(table, bound);
  };
  if (!is_bound(partition.lower) || !is_bound(partition.upper) || !partition.values.empty()) {
    return Fail(ErrorKind::kInvalid, "Partition '{}': a bound needs one value for each partition column",
                partition.name);
  }
  if (!partition.upper.empty() && partition.upper <= partition.lower) {
    return Fail(ErrorKind::kInvalid, "Partition '{}': its lower bound must be below its upper bound",
                partition.name);
  }
  return {};
}

Status CheckRanges(const TableDefinition& table) {
  for (const PartitionDefinition& partition : table.partitions) TRY(CheckRange(table, partition));
  const auto overlap = std::ranges::adjacent_find(table.partitions, [](const auto& first, const auto& next) {
    return first.upper.empty() || next.lower < first.upper;
  });
  if (overlap == table.partitions.end()) return {};
  return Fail(ErrorKind::kInvalid, "The ranges of partitions '{}' and '{}' overlap", overlap[0].name,
              overlap[1].name);
}

Status CheckLists(const TableDefinition& table) {
  std::map<std::vector<Value>, std::string_view> owners;
  for (const PartitionDefinition& partition : table.partitions) {
    const auto is_tuple = [&](const std::vector<Value>& values) { return IsTuple(table, values); };
    if (partition.values.empty() || !partition.lower.empty() || !partition.upper.empty() ||
        !std::ranges::all_of(partition.values, is_tuple)) {
      return Fail(ErrorKind::kInvalid,
                  "Partition '{}': each entry of its list needs one value for each partition column",
                  partition.name);
    }
    for (const std::vector<Value>& values : partition.values) {
      if (const auto [owner, is_new] = owners.emplace(values, partition.name); !is_new) {
        return Fail(ErrorKind::kInvalid, "Partition '{}' lists ({}), which partition '{}' has already",
                    partition.name, DescribePartitionValues(table, values), owner->second);
      }
    }
  }
  return {};
}

}  // namespace

Status CheckPartitionColumns(const TableDefinition& table) {
  if (table.partitioning == Partitioning::kByPeriod && table.partition_columns.size() != 1) {
    return Fail(ErrorKind::kInvalid, "date_trunc partitions by exactly one column");
  }
  if (table.has_lists() && table.partition_columns.empty()) {
    return Fail(ErrorKind::kInvalid, "List partitions need at least one partition column");
  }
  for (const ColumnId id : table.partition_columns) {
    const ColumnSchema& column = table.schema.column(id);
    TRY(CheckPartitionType(table, column));
    const bool is_unique =
        column.default_kind == DefaultKind::kAutoIncrement || column.default_kind == DefaultKind::kUuid;
    if (is_unique && table.partitioning == Partitioning::kByValue) {
      return Fail(ErrorKind::kInvalid, "Column '{}' is generated, and would make a partition for every row",
                  column.name);
    }
  }
  return {};
}

Status CheckPartitions(TableDefinition& table) {
  if (table.partitions.size() > kMaxPartitions) {
    return Fail(ErrorKind::kInvalid, "A table has at most {} partitions, not {}", kMaxPartitions,
                table.partitions.size());
  }
  std::set<std::string> names;
  for (const PartitionDefinition& partition : table.partitions) {
    TRY(CheckName("partition", partition.name, kMaxPartitionName));
    if (!names.insert(LowerAscii(partition.name)).second) {
      return Fail(ErrorKind::kInvalid, "Duplicate partition name '{}'", partition.name);
    }
  }
  // Lists come before the sort, so that a repeated value is blamed on the later partition.
  if (table.has_lists()) TRY(CheckLists(table));
  std::ranges::stable_sort(table.partitions, PartitionLess);
  return table.has_lists() ? Status() : CheckRanges(table);
}

// An open lower bound is empty, and so sorts first.
bool PartitionLess(const PartitionDefinition& a, const PartitionDefinition& b) {
  return std::tie(a.lower, a.values) < std::tie(b.lower, b.values);
}

std::string DescribePartitionValues(const TableDefinition& table, std::span<const Value> values) {
  std::string text;
  for (size_t part = 0; part < values.size(); ++part) {
    if (part > 0) text += ", ";
    AppendValueText(table.schema.column(table.partition_columns[part]).type, values[part], text);
  }
  return text;
}

}  // namespace lechwe
