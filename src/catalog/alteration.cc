#include "catalog/alteration.h"

#include <algorithm>
#include <map>
#include <utility>

#include "catalog/partition_list.h"
#include "schema/widening.h"

namespace lechwe {
namespace {

// What the column decides about where rows lie, if anything.
std::optional<std::string_view> PlacingRole(const TableDefinition& table, ColumnId id) {
  if (std::ranges::contains(table.schema.key, id)) return "key";
  if (std::ranges::contains(table.schema.order_by, id)) return "sort";
  if (std::ranges::contains(table.partition_columns, id)) return "partition";
  if (std::ranges::contains(table.hash_columns, id)) return "distribution";
  return std::nullopt;
}

ColumnId LastColumnId(const Schema& schema) {
  return std::max(schema.last_column_id, std::ranges::max(schema.columns, {}, &ColumnSchema::id).id);
}

std::unexpected<Error> Refuse(const ColumnSchema& column, std::string_view change) {
  return Fail(ErrorKind::kUnsupported, "Column '{}': {} is not supported", column.name, change);
}

Status CheckWidening(const ColumnSchema& column, const Type& type) {
  if (CanWiden(column.type, type)) return {};
  return Fail(
      ErrorKind::kUnsupported,
      "Column '{}': changing {} to {} is not supported; a type can only widen, so that every value stays",
      column.name, column.type.ToString(), type.ToString());
}

Status CheckKeptColumn(const TableDefinition& table, const ColumnSchema& before, const ColumnSchema& after) {
  TRY(CheckWidening(before, after.type));
  if (before.nullable && !after.nullable) return Refuse(before, "changing NULL to NOT NULL");
  if (const std::optional<std::string_view> role = PlacingRole(table, before.id)) {
    if (before.type != after.type && before.type.layout() != Layout::kBytes) {
      return Refuse(before, std::format("changing the type of a {} column", *role));
    }
    if (before.nullable != after.nullable)
      return Refuse(before, std::format("allowing NULL in a {} column", *role));
  }
  if (before.merge_rule != after.merge_rule) return Refuse(before, "changing how it is aggregated");
  if ((before.default_kind == DefaultKind::kAutoIncrement) !=
      (after.default_kind == DefaultKind::kAutoIncrement)) {
    return Refuse(before, "adding or removing AUTO_INCREMENT");
  }
  if (Compare(WidenValue(before.type, after.type, before.fill_value), after.fill_value) != 0) {
    return Refuse(before, "changing what older rows hold");
  }
  return {};
}

Status CheckNewColumn(const ColumnSchema& column, ColumnId last_used_id) {
  if (column.id <= last_used_id) {
    return Fail(ErrorKind::kInvalid, "Column '{}' is new, but its id has been used before", column.name);
  }
  // The rows that are there would each need a value of their own.
  if (column.default_kind == DefaultKind::kAutoIncrement)
    return Refuse(column, "adding an AUTO_INCREMENT column");
  if (column.default_kind == DefaultKind::kUuid)
    return Refuse(column, "adding a column that defaults to uuid()");
  if (!column.nullable && IsNull(column.fill_value)) {
    return Fail(ErrorKind::kInvalid,
                "Column '{}' is NOT NULL, so it needs a default for the rows that are there", column.name);
  }
  return {};
}

Status CheckColumnChanges(const TableDefinition& before, const Schema& after) {
  const ColumnId last_used_id = LastColumnId(before.schema);
  if (LastColumnId(after) < last_used_id) {
    return Fail(ErrorKind::kInvalid, "The id of a dropped column must stay reserved");
  }
  std::map<ColumnId, const ColumnSchema*> old_columns;
  for (const ColumnSchema& column : before.schema.columns) old_columns[column.id] = &column;
  for (const ColumnSchema& column : after.columns) {
    const auto old = old_columns.find(column.id);
    TRY(old == old_columns.end() ? CheckNewColumn(column, last_used_id)
                                 : CheckKeptColumn(before, *old->second, column));
  }
  return {};
}

Status CheckPartitionChanges(const TableDefinition& before, const TableDefinition& after) {
  if (!std::ranges::is_sorted(after.partitions, PartitionLess) ||
      (after.partition_columns.empty() && after.partitions.size() != 1)) {
    return Fail(ErrorKind::kInvalid, "The partitions of table '{}' are not in normal form", after.name);
  }
  std::map<Id, const PartitionDefinition*> old_partitions;
  for (const PartitionDefinition& partition : before.partitions) old_partitions[partition.id] = &partition;
  const auto contents = [](const PartitionDefinition& partition) {
    return std::tie(partition.lower, partition.upper, partition.values, partition.tablets);
  };
  for (const PartitionDefinition& partition : after.partitions) {
    if (partition.id == 0) continue;
    const auto old = old_partitions.find(partition.id);
    if (old == old_partitions.end() || contents(*old->second) != contents(partition)) {
      return Fail(ErrorKind::kUnsupported, "Partition '{}': changing which rows it holds is not supported",
                  partition.name);
    }
  }
  return {};
}

}  // namespace

Status CheckAlteration(const TableDefinition& before, const TableDefinition& after) {
  const auto placing = [](const TableDefinition& table) {
    return std::tie(table.schema.model, table.schema.key, table.schema.order_by, table.partition_columns,
                    table.partitioning, table.partition_unit, table.hash_columns, table.buckets);
  };
  if (placing(before) != placing(after)) {
    return Fail(ErrorKind::kUnsupported,
                "Changing a table's key, sort order, partitioning or distribution is not supported");
  }
  if (std::tie(before.id, before.database_id, before.name) !=
      std::tie(after.id, after.database_id, after.name)) {
    return Fail(ErrorKind::kInvalid, "Altering table '{}' cannot change its name or its id", before.name);
  }
  TRY(CheckNewTable(after));
  TRY(CheckColumnChanges(before, after.schema));
  return CheckPartitionChanges(before, after);
}

Status DropColumn(TableDefinition& table, ColumnId id) {
  Schema& schema = table.schema;
  if (const std::optional<std::string_view> role = PlacingRole(table, id)) {
    return Refuse(schema.column(id), std::format("dropping a {} column", *role));
  }
  schema.last_column_id = LastColumnId(schema);
  std::erase(schema.bloom_columns, id);
  std::erase_if(schema.columns, [id](const ColumnSchema& column) { return column.id == id; });
  return {};
}

void RenameColumn(TableDefinition& table, ColumnId id, std::string name) {
  const auto condition = table.properties.find("partition_retention_condition");
  // The condition is the first partition column's name, a `>`, and a time that has none.
  if (condition != table.properties.end() && condition->second.contains('>') &&
      !table.partition_columns.empty() && table.partition_columns.front() == id) {
    condition->second.replace(0, condition->second.rfind('>'), "`" + name + "` ");
  }
  table.schema.columns[table.schema.PositionOf(id)].name = std::move(name);
}

Status ChangeColumnType(ColumnSchema& column, const Type& type) {
  TRY(CheckWidening(column, type));
  column.default_value = WidenValue(column.type, type, column.default_value);
  column.fill_value = WidenValue(column.type, type, column.fill_value);
  column.type = type;
  return {};
}

}  // namespace lechwe
