#pragma once

#include "engine/testing_model.h"

namespace lechwe {

inline constexpr int64_t kHistorySeconds = 100;
// The first three columns of a random table, which no ALTER touches: its key, and a count of all rows made.
inline constexpr ColumnId kId = 1;
inline constexpr ColumnId kTag = 2;
inline constexpr ColumnId kSerial = 3;

// Named "t". If it has partitions they are "low" and "high", which meet at half of `span`.
inline TableDefinition RandomTable(Rng& rng, KeyModel model, int span) {
  TableDefinition table{.name = "t",
                        .properties = {{"history_max_age_sec", std::to_string(kHistorySeconds)}}};
  Schema& schema = table.schema;
  schema.model = model;
  const auto add = [&](ColumnSchema column, MergeRule rule) {
    if (model == KeyModel::kAggregate) column.merge_rule = rule;
    column.name = std::format("c{}", schema.columns.size() + 1);
    schema.AddColumn(column);
  };
  const Type text{TypeKind::kVarchar, 0, 0, 100};
  add({.type = {TypeKind::kInt}, .nullable = false}, MergeRule::kReplace);
  add({.type = text, .nullable = model != KeyModel::kPrimary}, MergeRule::kReplace);
  add({.type = {TypeKind::kBigInt}, .nullable = false}, MergeRule::kReplace);
  add({.type = {TypeKind::kInt}}, MergeRule::kSum);
  add({.type = text}, MergeRule::kReplaceIfNotNull);
  add({.type = {TypeKind::kSmallInt},
       .nullable = false,
       .default_kind = DefaultKind::kValue,
       .default_value = Int128{7}},
      MergeRule::kMax);
  add({.type = {TypeKind::kDouble}}, MergeRule::kMin);
  schema.key = {kId, kTag};
  if (rng() % 3 == 0) {
    schema.order_by = model == KeyModel::kAggregate ? std::vector{kTag, kId} : std::vector{kSerial};
  }
  if (rng() % 3 == 0) schema.bloom_columns = {kTag};
  if (rng() % 2 == 0) {
    table.hash_columns = {rng() % 2 == 0 ? kId : kTag};
    table.buckets = 2;
  }
  if (rng() % 2 == 0) {
    table.partition_columns = {kId};
    table.partitions = {{.name = "low", .upper = {Int128{span / 2}}},
                        {.name = "high", .lower = {Int128{span / 2}}}};
  }
  return table;
}

inline TableModel ModelOf(const TableDefinition& table) {
  return {table.schema, table.schema.has_unique_key() ? table.schema.key : std::vector{kSerial}};
}

}  // namespace lechwe
