#include "sql/statements/define_table.h"

#include <algorithm>
#include <utility>

#include "catalog/auto_partitions.h"
#include "catalog/partition_list.h"
#include "catalog/table_properties.h"
#include "engine/snapshot.h"
#include "schema/parse_value.h"
#include "sql/statements/define_partitions.h"

namespace lechwe {
namespace {

Result<Schema> DefineSchema(std::string_view source, std::span<const syntax::ColumnDefinition> columns,
                            const syntax::TableClauses& clauses) {
  TRY(CheckRoomForColumns(columns.size()));
  Schema schema{.model = clauses.model};
  std::vector<ColumnId> unaggregated;
  for (const syntax::ColumnDefinition& definition : columns) {
    TRY(CheckNameIsFree(source, schema, {definition.column.name, definition.offset}));
    const ColumnId id = schema.AddColumn(definition.column);
    if (!definition.says_aggregate) unaggregated.push_back(id);
  }
  schema.key = TRY(FindColumns(source, schema, clauses.key));
  if (schema.key.empty() && unaggregated.size() < columns.size()) {
    schema.model = KeyModel::kAggregate;
    schema.key = std::move(unaggregated);
  }
  schema.order_by = TRY(FindColumns(source, schema, clauses.order_by));
  if (schema.model == KeyModel::kPrimary) {
    for (const ColumnId id : schema.key) schema.columns[schema.PositionOf(id)].nullable = false;
  }
  for (size_t position = 0; position < columns.size(); ++position) {
    if (columns[position].says_key) {
      return FailAtOffset(ErrorKind::kUnsupported, source, columns[position].offset,
                          "the column attribute KEY is not supported");
    }
    TRY(CheckAttributes(source, schema, schema.columns[position].id, columns[position]));
  }
  return schema;
}

Status DefineDistribution(std::string_view source, const syntax::Distribution& written,
                          TableDefinition& table) {
  table.hash_columns = TRY(FindColumns(source, table.schema, written.hash_columns));
  const int64_t dynamic_buckets = NumberProperty(table, "dynamic_partition.buckets").value_or(1);
  table.buckets = written.buckets.value_or(std::max<int64_t>(dynamic_buckets, 1));
  if (!table.schema.has_unique_key() || !table.hash_columns.empty()) return {};
  if (written.random_offset) {
    return FailAtOffset(ErrorKind::kInvalid, source, *written.random_offset,
                        std::format("{} tables cannot be DISTRIBUTED BY RANDOM", NameOf(table.schema.model)));
  }
  table.hash_columns = table.schema.key;
  return {};
}

}  // namespace

Result<size_t> FindColumn(std::string_view source, const Schema& schema, const Located& name) {
  if (const std::optional<size_t> position = schema.Find(name.text)) return *position;
  return FailAtOffset(ErrorKind::kInvalid, source, name.offset,
                      "the table has no column " + QuoteForMessage(name.text));
}

Result<std::vector<ColumnId>> FindColumns(std::string_view source, const Schema& schema,
                                          std::span<const Located> names) {
  std::vector<ColumnId> ids;
  for (const Located& name : names) {
    const ColumnId id = schema.columns[TRY(FindColumn(source, schema, name))].id;
    if (std::ranges::contains(ids, id)) {
      return FailAtOffset(ErrorKind::kInvalid, source, name.offset,
                          std::format("column '{}' is listed twice", name.text));
    }
    ids.push_back(id);
  }
  return ids;
}

Status CheckRoomForColumns(size_t count) {
  if (count <= kMaxColumns) return {};
  return Fail(ErrorKind::kInvalid, "a table has at most {} columns", kMaxColumns);
}

Status CheckNameIsFree(std::string_view source, const Schema& schema, const Located& name) {
  if (!schema.Find(name.text)) return {};
  return FailAtOffset(ErrorKind::kInvalid, source, name.offset,
                      std::format("there are two columns named '{}'", name.text));
}

Status SetDefault(std::string_view source, const syntax::DefaultClause& clause, ColumnSchema& column) {
  Result<Value> value =
      clause.kind == DefaultKind::kValue ? ParseValue(column.type, clause.literal.text) : Value();
  if (!value) {
    return FailAtOffset(ErrorKind::kInvalid, source, clause.literal.offset,
                        std::format("the default of column '{}': {}", column.name, value.error().message));
  }
  column.default_kind = clause.kind;
  column.default_value = *std::move(value);
  return {};
}

Status CheckAttributes(std::string_view source, const Schema& schema, ColumnId id,
                       const syntax::ColumnDefinition& definition) {
  const ColumnSchema& column = schema.column(id);
  const auto invalid = [&](std::string_view fault) {
    return FailAtOffset(ErrorKind::kInvalid, source, definition.offset,
                        std::format("column '{}' {}", column.name, fault));
  };
  const bool is_key = std::ranges::contains(schema.key, id);
  if (definition.says_null && !column.nullable) {
    return invalid(is_key && definition.column.nullable ? "cannot allow NULL: it is in the primary key"
                                                        : "cannot allow NULL: it is NOT NULL");
  }
  const bool is_aggregated = schema.model == KeyModel::kAggregate && !is_key;
  if (definition.says_aggregate == is_aggregated) return {};
  return invalid(is_aggregated
                     ? "is not in the AGGREGATE KEY, so it needs SUM, MIN, MAX, REPLACE or "
                       "REPLACE_IF_NOT_NULL"
                     : "cannot be aggregated: only the value columns of an AGGREGATE KEY table are");
}

Result<TableDefinition> DefineTable(std::string_view source, std::string_view name,
                                    std::span<const syntax::ColumnDefinition> columns,
                                    const syntax::TableClauses& clauses) {
  TableDefinition table{.name = std::string(name),
                        .comment = clauses.comment,
                        .properties = clauses.properties,
                        .partitioning = clauses.partitioning,
                        .partition_unit = clauses.partition_unit};
  table.schema = TRY(DefineSchema(source, columns, clauses));
  table.partition_columns = TRY(FindColumns(source, table.schema, clauses.partition_columns));
  if (const Status suitable = CheckPartitionColumns(table); !suitable) {
    return FailAtOffset(ErrorKind::kInvalid, source, clauses.partition_columns.front().offset,
                        suitable.error().message);
  }
  table.partitions = TRY(DefinePartitions(source, table, clauses.partitions));
  TRY(DefineDistribution(source, clauses.distribution, table));
  return table;
}

TableDefinition WithVolumeNamed(const Snapshot& snapshot, TableDefinition table) {
  if (snapshot.volumes.size() > 1) table.properties["storage_volume"] = snapshot.VolumeOf(table).name;
  return table;
}

TableDefinition DefineTableLike(std::string_view name, TableDefinition model) {
  model.name = name;
  model.id = model.database_id = 0;
  model.history_start = 0;
  model.columns_altered_micros = 0;
  if (MakesPartitionsOnDemand(model)) model.partitions.clear();
  for (PartitionDefinition& partition : model.partitions) {
    partition.id = 0;
    partition.tablets.clear();
  }
  return model;
}

}  // namespace lechwe
