#include "sql/statements/table_text.h"

#include <format>
#include <functional>

#include "sql/statements/quote.h"
#include "sql/statements/token_cursor.h"

namespace lechwe {
namespace {

template <class Range, class Text>
std::string Join(const Range& items, std::string_view separator, Text text) {
  std::string joined;
  for (std::string_view before; const auto& item : items) {
    joined.append(before).append(std::invoke(text, item));
    before = separator;
  }
  return joined;
}

std::string QuotedNames(const Schema& schema, std::span<const ColumnId> ids) {
  return Join(ids, ", ", [&](ColumnId id) { return QuoteName(schema.column(id).name); });
}

std::string DefaultClause(const ColumnSchema& column) {
  switch (column.default_kind) {
    case DefaultKind::kNone: return "";
    case DefaultKind::kCurrentTimestamp: return " DEFAULT CURRENT_TIMESTAMP";
    case DefaultKind::kUuid: return " DEFAULT (uuid())";
    case DefaultKind::kAutoIncrement: return " AUTO_INCREMENT";
    case DefaultKind::kValue: break;
  }
  if (IsNull(column.default_value)) return "";
  const std::string text = FormatValue(column.type, column.default_value);
  if (column.type.kind != TypeKind::kVarbinary) return " DEFAULT " + QuoteString(text);
  return std::format(" DEFAULT x'{}'",
                     Join(text, "", [](uint8_t byte) { return std::format("{:02x}", byte); }));
}

std::string ColumnText(const ColumnSchema& column) {
  return std::format("  {} {} {}{} COMMENT {}", QuoteName(column.name), column.type.ToString(),
                     column.nullable ? "NULL" : "NOT NULL", DefaultClause(column),
                     QuoteString(column.comment));
}

// One text for each range column. An open lower bound is each type's least value.
std::vector<std::string> BoundValues(const TableDefinition& table, const std::vector<Value>& bound) {
  std::vector<std::string> values;
  for (const ColumnId id : table.partition_columns) {
    const Type& type = table.schema.column(id).type;
    values.push_back(FormatValue(type, bound.empty() ? type.Limits().first : bound[values.size()]));
  }
  return values;
}

std::string PartitionText(const TableDefinition& table, const PartitionDefinition& partition) {
  const auto bound = [&](const std::vector<Value>& values) {
    return Join(BoundValues(table, values), ", ", QuoteString);
  };
  return std::format("PARTITION {} VALUES [({}), ({}))", QuoteName(partition.name), bound(partition.lower),
                     partition.upper.empty() ? "MAXVALUE" : bound(partition.upper));
}

std::string DistributionText(const TableDefinition& table) {
  if (table.hash_columns.empty()) return "RANDOM";
  return std::format("HASH({})", QuotedNames(table.schema, table.hash_columns));
}

}  // namespace

std::string CreateTableText(const TableDefinition& table) {
  const Schema& schema = table.schema;
  std::string text = std::format("CREATE TABLE {} (\n{}\n) ENGINE=OLAP", QuoteName(table.name),
                                 Join(schema.columns, ",\n", ColumnText));
  if (!schema.key.empty()) {
    text += std::format("\n{} KEY({})", schema.model == KeyModel::kPrimary ? "PRIMARY" : "DUPLICATE",
                        QuotedNames(schema, schema.key));
  }
  if (!table.comment.empty()) text += "\nCOMMENT " + QuoteString(table.comment);
  if (!table.partition_columns.empty()) {
    const auto partition_text = [&](const auto& partition) { return PartitionText(table, partition); };
    text += std::format("\nPARTITION BY RANGE({})\n({})", QuotedNames(schema, table.partition_columns),
                        Join(table.partitions, ",\n", partition_text));
  }
  text += std::format("\nDISTRIBUTED BY {} BUCKETS {}", DistributionText(table), table.buckets);
  if (!schema.order_by.empty()) text += std::format("\nORDER BY({})", QuotedNames(schema, schema.order_by));
  if (!table.properties.empty()) {
    const auto property_text = [](const auto& property) {
      return QuoteString(property.first) + " = " + QuoteString(property.second);
    };
    text += std::format("\nPROPERTIES (\n{}\n)", Join(table.properties, ",\n", property_text));
  }
  return text + ";";
}

std::string RangeText(const TableDefinition& table, const PartitionDefinition& partition) {
  if (table.partition_columns.empty()) return "";
  const std::string types = Join(table.partition_columns, ", ", [&](ColumnId id) {
    return UpperAscii(table.schema.column(id).type.ToString());
  });
  const auto keys = [&](const std::vector<Value>& bound) {
    return Join(BoundValues(table, bound), ", ", std::identity());
  };
  return std::format("[types: [{0}]; keys: [{1}]; ..types: [{0}]; keys: [{2}]; )", types,
                     keys(partition.lower), partition.upper.empty() ? "MAXVALUE" : keys(partition.upper));
}

Value DefaultText(const ColumnSchema& column) {
  if (column.default_kind == DefaultKind::kCurrentTimestamp) return "CURRENT_TIMESTAMP";
  if (column.default_kind == DefaultKind::kUuid) return "uuid()";
  if (IsNull(column.default_value)) return {};
  return FormatValue(column.type, column.default_value);
}

std::string ColumnNames(const Schema& schema, std::span<const ColumnId> ids) {
  return Join(ids, ", ", [&](ColumnId id) { return schema.column(id).name; });
}

}  // namespace lechwe
