#include "catalog/alteration.h"

#include <functional>

#include "catalog/testing.h"

namespace lechwe {
namespace {

TableDefinition StoredTable() {
  TableDefinition table = EventTable();
  table.partition_columns = {1};
  table.partitions = {{.id = 7, .name = "old", .upper = {Int128{10}}, .tablets = {8}}};
  table.schema.columns[2].fill_value = Int128{5};
  return table;
}

Status Try(const std::function<void(TableDefinition&)>& change) {
  TableDefinition after = StoredTable();
  change(after);
  return CheckAlteration(StoredTable(), after);
}

TEST(AlterationTest, AllowsWhatNeedsNoRewrite) {
  Must(Try([](TableDefinition& table) {
    std::vector<ColumnSchema>& columns = table.schema.columns;
    Must(ChangeColumnType(columns[2], {TypeKind::kDecimal, 14, 2}));
    EXPECT_EQ(columns[2].fill_value, Value(Int128{500}));
    columns[1].type.length = 200;
    columns[0].name = "date";
    std::ranges::reverse(columns);
    table.schema.AddColumn({.name = "added", .nullable = false, .fill_value = Int128{0}});
    table.partitions = {{.name = "new"}};
    table.properties["history_max_age_sec"] = "5";
    EXPECT_EQ(HistoryMicros(table), 5'000'000);
  }));
}

TEST(AlterationTest, RefusesWhatStoredRowsWouldContradict) {
  const auto refused = [](const char* text) { return FailsWith(ErrorKind::kUnsupported, text); };
  EXPECT_THAT(Try([](auto& table) { table.schema.columns[2].type = {TypeKind::kSmallInt}; }),
              refused("widen"));
  EXPECT_THAT(Try([](auto& table) { table.schema.columns[0].type = {TypeKind::kDateTime}; }), refused("key"));
  EXPECT_THAT(Try([](auto& table) { table.schema.columns[2].nullable = false; }), refused("NOT NULL"));
  EXPECT_THAT(Try([](auto& table) { table.schema.columns[2].fill_value = {}; }), refused("older rows"));
  EXPECT_THAT(Try([](auto& table) { table.schema.key = {2, 1}; }), refused("key"));
  EXPECT_THAT(Try([](auto& table) { table.buckets = 2; }), refused("distribution"));
  EXPECT_THAT(Try([](auto& table) { table.partitions[0].upper = {}; }), refused("which rows"));
  EXPECT_THAT(Try([](auto& table) { table.partitions.emplace_back().name = "all"; }),
              FailsWith(ErrorKind::kInvalid, "overlap"));
  EXPECT_THAT(Try([](auto& table) { table.schema.AddColumn({.name = "added", .nullable = false}); }),
              FailsWith(ErrorKind::kInvalid, "needs a default"));
}

TEST(AlterationTest, NeverUsesAnIdAgainEvenInTablesThatKeptNoCount) {
  TableDefinition before = StoredTable();
  before.schema.last_column_id = 0;
  TableDefinition dropped = before;
  dropped.schema.columns.pop_back();
  EXPECT_THAT(CheckAlteration(before, dropped), FailsWith(ErrorKind::kInvalid, "reserved"));

  dropped = before;
  Must(DropColumn(dropped, 3));
  Must(CheckAlteration(before, dropped));
  TableDefinition added = dropped;
  EXPECT_EQ(added.schema.AddColumn({.name = "count"}), 4);
  Must(CheckAlteration(dropped, added));
  added.schema.columns.back().id = 3;
  EXPECT_THAT(CheckAlteration(dropped, added), FailsWith(ErrorKind::kInvalid, "used before"));
}

}  // namespace
}  // namespace lechwe
