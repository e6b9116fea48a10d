#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "schema/column.h"
#include "schema/type.h"
#include "schema/value.h"

namespace lechwe {

// Names a column in stored files, whatever its name or position becomes. Never reused within a table.
using ColumnId = uint32_t;

// Stored: append only.
enum class DefaultKind : uint8_t { kNone, kValue, kCurrentTimestamp, kUuid };

struct ColumnSchema {
  ColumnId id = 0;
  std::string name;
  Type type;
  bool nullable = true;
  DefaultKind default_kind = DefaultKind::kNone;
  Value default_value;  // With DefaultKind::kValue.
  std::string comment;

  // Whether a write may leave this column out.
  bool is_optional() const { return nullable || default_kind != DefaultKind::kNone; }

  auto Fields(this auto& self) {
    return std::tie(self.id, self.name, self.type, self.nullable, self.default_kind, self.default_value,
                    self.comment);
  }
};

// What becomes of a row whose key is already there. Stored: append only.
enum class KeyModel : uint8_t {
  kDuplicate,  // Both rows stay.
  kPrimary,    // It replaces the old row.
};

struct Schema {
  std::vector<ColumnSchema> columns;
  KeyModel model = KeyModel::kDuplicate;
  std::vector<ColumnId> key;       // A DUPLICATE KEY table may have none: its rows keep their load order.
  std::vector<ColumnId> order_by;  // Empty if rows are stored in key order.

  // Adds a column under a new id, which it returns.
  ColumnId AddColumn(ColumnSchema column);

  // The position of a column. Names match in any case.
  std::optional<size_t> Find(std::string_view name) const;
  // Requires that the column exists.
  size_t PositionOf(ColumnId id) const;
  const ColumnSchema& column(ColumnId id) const { return columns[PositionOf(id)]; }

  const std::vector<ColumnId>& sort_key() const { return order_by.empty() ? key : order_by; }
  RowBatch EmptyBatch() const;

  auto Fields(this auto& self) { return std::tie(self.columns, self.model, self.key, self.order_by); }
};

}  // namespace lechwe
