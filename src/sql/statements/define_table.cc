#include "sql/statements/define_table.h"

#include <algorithm>
#include <utility>

#include "schema/parse_value.h"
#include "sql/statements/define_partitions.h"

namespace lechwe {
namespace {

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

Result<Schema> DefineSchema(std::string_view source, std::span<const syntax::ColumnDefinition> columns,
                            const syntax::TableClauses& clauses) {
  // Looking a name up takes time in proportion to the columns, so their number is bounded first.
  if (columns.size() > kMaxColumns) {
    return Fail(ErrorKind::kInvalid, "a table has at most {} columns", kMaxColumns);
  }
  Schema schema{.model = clauses.model};
  for (const syntax::ColumnDefinition& definition : columns) {
    if (schema.Find(definition.column.name)) {
      return FailAtOffset(ErrorKind::kInvalid, source, definition.offset,
                          std::format("there are two columns named '{}'", definition.column.name));
    }
    schema.AddColumn(definition.column);
  }
  schema.key = TRY(FindColumns(source, schema, clauses.key));
  schema.order_by = TRY(FindColumns(source, schema, clauses.order_by));
  if (schema.model == KeyModel::kPrimary) {
    for (const ColumnId id : schema.key) schema.columns[schema.PositionOf(id)].nullable = false;
  }
  for (size_t position = 0; position < columns.size(); ++position) {
    if (!columns[position].says_null || schema.columns[position].nullable) continue;
    return FailAtOffset(ErrorKind::kInvalid, source, columns[position].offset,
                        std::format("column '{}' cannot allow NULL: it is {}", schema.columns[position].name,
                                    columns[position].column.nullable ? "in the primary key" : "NOT NULL"));
  }
  return schema;
}

Result<std::vector<Type>> RangeTypes(std::string_view source, const TableDefinition& table,
                                     std::span<const Located> names) {
  std::vector<Type> types;
  for (const ColumnId id : table.partition_columns) {
    const Type& type = table.schema.column(id).type;
    if (!type.is_integer() && type.kind != TypeKind::kDate && type.kind != TypeKind::kDateTime) {
      const Located& name = names[types.size()];
      return FailAtOffset(
          ErrorKind::kInvalid, source, name.offset,
          std::format("range partitions need an integer, DATE or DATETIME column, but '{}' is {}", name.text,
                      type.ToString()));
    }
    types.push_back(type);
  }
  return types;
}

}  // namespace

Result<size_t> FindColumn(std::string_view source, const Schema& schema, const Located& name) {
  if (const std::optional<size_t> position = schema.Find(name.text)) return *position;
  return FailAtOffset(ErrorKind::kInvalid, source, name.offset,
                      "the table has no column " + QuoteForMessage(name.text));
}

Result<TableDefinition> DefineTable(std::string_view source, std::string_view name,
                                    std::span<const syntax::ColumnDefinition> columns,
                                    const syntax::TableClauses& clauses) {
  TableDefinition table{.name = std::string(name),
                        .comment = clauses.comment,
                        .buckets = clauses.buckets,
                        .properties = clauses.properties};
  table.schema = TRY(DefineSchema(source, columns, clauses));
  table.partition_columns = TRY(FindColumns(source, table.schema, clauses.partition_columns));
  const std::vector<Type> range_types = TRY(RangeTypes(source, table, clauses.partition_columns));
  table.partitions = TRY(DefinePartitions(source, range_types, clauses.partitions));
  table.hash_columns = TRY(FindColumns(source, table.schema, clauses.hash_columns));
  if (table.schema.model == KeyModel::kPrimary && table.hash_columns.empty()) {
    if (clauses.random_offset) {
      return FailAtOffset(ErrorKind::kInvalid, source, *clauses.random_offset,
                          "a PRIMARY KEY table cannot be DISTRIBUTED BY RANDOM");
    }
    table.hash_columns = table.schema.key;
  }
  return table;
}

}  // namespace lechwe
