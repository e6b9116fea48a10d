#include "sql/statements/table_text.h"

#include <algorithm>
#include <format>
#include <functional>
#include <ranges>

#include "base/text.h"
#include "sql/statements/quote.h"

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

std::string ColumnText(const Schema& schema, const ColumnSchema& column) {
  const std::string_view aggregate = AggregateOf(schema, column);
  return std::format("  {} {}{}{} {}{} COMMENT {}", QuoteName(column.name), column.type.ToString(),
                     aggregate.empty() ? "" : " ", aggregate, column.nullable ? "NULL" : "NOT NULL",
                     DefaultClause(column), QuoteString(column.comment));
}

// A list's entries. With one column they stand in no brackets, unless `always_bracketed`.
template <class Quote>
std::string ListText(const TableDefinition& table, const PartitionDefinition& partition, Quote quote,
                     bool always_bracketed) {
  return Join(partition.values, ", ", [&](const std::vector<Value>& values) {
    const std::string text =
        Join(std::views::zip(table.partition_columns, values), ", ", [&](const auto& cell) {
          const auto& [id, value] = cell;
          return IsNull(value) ? "NULL" : quote(FormatValue(table.schema.column(id).type, value));
        });
    return always_bracketed || values.size() > 1 ? "(" + text + ")" : text;
  });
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
  if (table.has_lists()) {
    return std::format("PARTITION {} VALUES IN ({})", QuoteName(partition.name),
                       ListText(table, partition, QuoteString, false));
  }
  const auto bound = [&](const std::vector<Value>& values) {
    return Join(BoundValues(table, values), ", ", QuoteString);
  };
  return std::format("PARTITION {} VALUES [({}), ({}))", QuoteName(partition.name), bound(partition.lower),
                     partition.upper.empty() ? "MAXVALUE" : bound(partition.upper));
}

// Partitions that come on demand belong with the rows, so they are left out.
std::string PartitioningText(const TableDefinition& table) {
  const std::string columns = QuotedNames(table.schema, table.partition_columns);
  if (table.partitioning == Partitioning::kByValue) return std::format("({})", columns);
  if (table.partitioning == Partitioning::kByPeriod) {
    return std::format("date_trunc('{}', {})", NameOf(table.partition_unit), columns);
  }
  const auto partition_text = [&](const auto& partition) { return PartitionText(table, partition); };
  return std::format("{}({})\n({})", table.has_lists() ? "LIST" : "RANGE", columns,
                     Join(table.partitions, ",\n", partition_text));
}

std::string PropertiesText(const TableDefinition& table) {
  std::map<std::string, std::string> properties = table.properties;
  if (!table.schema.bloom_columns.empty()) {
    properties["bloom_filter_columns"] = ColumnNames(table.schema, table.schema.bloom_columns);
  }
  return Join(properties, ",\n", [](const auto& property) {
    return QuoteString(property.first) + " = " + QuoteString(property.second);
  });
}

std::string DistributionText(const TableDefinition& table) {
  if (table.hash_columns.empty()) return "RANDOM";
  return std::format("HASH({})", QuotedNames(table.schema, table.hash_columns));
}

}  // namespace

std::string CreateTableText(const TableDefinition& table) {
  const Schema& schema = table.schema;
  const auto column_text = [&](const ColumnSchema& column) { return ColumnText(schema, column); };
  std::string text = std::format("CREATE TABLE {} (\n{}\n) ENGINE=OLAP", QuoteName(table.name),
                                 Join(schema.columns, ",\n", column_text));
  if (!schema.key.empty())
    text += std::format("\n{}({})", NameOf(schema.model), QuotedNames(schema, schema.key));
  if (!table.comment.empty()) text += "\nCOMMENT " + QuoteString(table.comment);
  if (!table.partition_columns.empty()) text += "\nPARTITION BY " + PartitioningText(table);
  text += std::format("\nDISTRIBUTED BY {} BUCKETS {}", DistributionText(table), table.buckets);
  if (!schema.order_by.empty()) text += std::format("\nORDER BY({})", QuotedNames(schema, schema.order_by));
  if (const std::string properties = PropertiesText(table); !properties.empty()) {
    text += std::format("\nPROPERTIES (\n{}\n)", properties);
  }
  return text + ";";
}

std::string CreateViewText(const ViewDefinition& view) {
  const auto commented = [](const std::string& text, const std::string& comment) {
    return comment.empty() ? text : text + " COMMENT " + QuoteString(comment);
  };
  const std::string columns = Join(view.columns, ", ", [&](const ViewColumn& column) {
    return commented(QuoteName(column.name), column.comment);
  });
  return commented(std::format("CREATE VIEW {} ({})", QuoteName(view.name), columns), view.comment) +
         std::format(" AS {};", view.query);
}

std::string RangeText(const TableDefinition& table, const PartitionDefinition& partition) {
  if (table.partition_columns.empty()) return "";
  if (table.has_lists()) {
    const auto quote = [](const std::string& text) { return "'" + text + "'"; };
    return "(" + ListText(table, partition, quote, true) + ")";
  }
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

std::string_view AggregateName(MergeRule rule) {
  switch (rule) {
    case MergeRule::kReplace: return "REPLACE";
    case MergeRule::kReplaceIfNotNull: return "REPLACE_IF_NOT_NULL";
    case MergeRule::kSum: return "SUM";
    case MergeRule::kMin: return "MIN";
    case MergeRule::kMax: return "MAX";
    case MergeRule::kKeep: break;
  }
  return "";
}

std::string_view AggregateOf(const Schema& schema, const ColumnSchema& column) {
  const bool is_aggregated =
      schema.model == KeyModel::kAggregate && !std::ranges::contains(schema.key, column.id);
  return is_aggregated ? AggregateName(column.merge_rule) : "";
}

std::string ExtraText(const Schema& schema, const ColumnSchema& column) {
  return std::string(column.default_kind == DefaultKind::kAutoIncrement ? "auto_increment"
                                                                        : AggregateOf(schema, column));
}

std::string ColumnNames(const Schema& schema, std::span<const ColumnId> ids) {
  return Join(ids, ", ", [&](ColumnId id) { return schema.column(id).name; });
}

}  // namespace lechwe
