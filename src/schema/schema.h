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
enum class DefaultKind : uint8_t { kNone, kValue, kCurrentTimestamp, kUuid, kAutoIncrement };

// What a cell becomes when a later row with the same key meets it. Stored: append only.
enum class MergeRule : uint8_t { kReplace, kReplaceIfNotNull, kSum, kMin, kMax, kKeep };

struct ColumnSchema {
  ColumnId id = 0;
  std::string name;
  Type type;
  bool nullable = true;
  DefaultKind default_kind = DefaultKind::kNone;
  Value default_value;  // With DefaultKind::kValue.
  std::string comment;
  MergeRule merge_rule = MergeRule::kReplace;  // Another only in AGGREGATE KEY tables, and never kKeep.
  Value fill_value;                            // What rows that were stored before the column was added read.

  // Whether a write may leave this column out.
  bool is_optional() const { return nullable || default_kind != DefaultKind::kNone; }

  auto Fields(this auto& self) {
    return std::tie(self.id, self.name, self.type, self.nullable, self.default_kind, self.default_value,
                    self.comment, self.merge_rule, self.fill_value);
  }
};

// What becomes of a row whose key is already there. Stored: append only.
enum class KeyModel : uint8_t {
  kDuplicate,  // Both rows stay.
  kPrimary,    // It replaces the old row.
  kUnique,     // The same, and key columns may hold NULL.
  kAggregate,  // Each cell follows its column's MergeRule. Key columns may hold NULL.
};

struct Schema {
  std::vector<ColumnSchema> columns;
  KeyModel model = KeyModel::kDuplicate;
  std::vector<ColumnId> key;       // A DUPLICATE KEY table may have none: its rows keep their load order.
  std::vector<ColumnId> order_by;  // Empty if rows are stored in key order.
  std::vector<ColumnId> bloom_columns;  // New segments have Bloom filters of their values.
  ColumnId last_column_id = 0;          // Dropped columns count too.

  bool has_unique_key() const { return model != KeyModel::kDuplicate; }

  // Adds a column under a new id, which it returns.
  ColumnId AddColumn(ColumnSchema column);

  // The position of a column. Names match in any case.
  std::optional<size_t> Find(std::string_view name) const;
  // Requires that the column exists.
  size_t PositionOf(ColumnId id) const;
  const ColumnSchema& column(ColumnId id) const { return columns[PositionOf(id)]; }

  const std::vector<ColumnId>& sort_key() const { return order_by.empty() ? key : order_by; }
  RowBatch EmptyBatch() const;

  auto Fields(this auto& self) {
    return std::tie(self.columns, self.model, self.key, self.order_by, self.bloom_columns,
                    self.last_column_id);
  }
};

}  // namespace lechwe
