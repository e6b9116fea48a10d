#include "schema/schema.h"

#include <algorithm>

#include "base/text.h"

namespace lechwe {

ColumnId Schema::AddColumn(ColumnSchema column) {
  for (const ColumnSchema& other : columns) last_column_id = std::max(last_column_id, other.id);
  column.id = ++last_column_id;
  return columns.emplace_back(std::move(column)).id;
}

std::optional<size_t> Schema::Find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      columns, [&](const ColumnSchema& column) { return EqualsIgnoreCase(column.name, name); });
  if (found == columns.end()) return std::nullopt;
  return found - columns.begin();
}

size_t Schema::PositionOf(ColumnId id) const {
  const auto found = std::ranges::find(columns, id, &ColumnSchema::id);
  CHECK(found != columns.end());
  return found - columns.begin();
}

RowBatch Schema::EmptyBatch() const {
  RowBatch batch;
  batch.reserve(columns.size());
  for (const ColumnSchema& column : columns) batch.emplace_back(column.type.layout());
  return batch;
}

}  // namespace lechwe
