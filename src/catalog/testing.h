#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/testing.h"
#include "catalog/table_definition.h"
#include "schema/parse_value.h"

namespace lechwe {

inline Value DateValue(std::string_view text) { return Must(ParseValue({TypeKind::kDate}, text)); }

// Events with the key (day, city), in columns 1 and 2, and a count in column 3. Not partitioned.
inline TableDefinition EventTable() {
  TableDefinition table{.name = "events"};
  Schema& schema = table.schema;
  schema.model = KeyModel::kUnique;
  schema.key = {schema.AddColumn({.name = "day", .type = {TypeKind::kDate}}),
                schema.AddColumn({.name = "city", .type = {TypeKind::kVarchar, 0, 0, 80}})};
  schema.AddColumn({.name = "count", .type = {TypeKind::kInt}});
  table.hash_columns = schema.key;
  return table;
}

// Rows of EventTable with these keys.
inline RowBatch EventRows(const std::vector<std::vector<Value>>& keys) {
  RowBatch rows = EventTable().schema.EmptyBatch();
  for (const std::vector<Value>& key : keys) {
    rows[0].AppendValue(key[0]);
    rows[1].AppendValue(key[1]);
    rows[2].AppendNull();
  }
  return rows;
}

}  // namespace lechwe
