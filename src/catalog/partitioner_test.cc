#include "catalog/partitioner.h"

#include "catalog/testing.h"

namespace lechwe {
namespace {

TableDefinition ByCity() {
  TableDefinition table = EventTable();
  table.partitioning = Partitioning::kList;
  table.partition_columns = {2};
  table.partitions = {{.name = "south", .values = {{"Rome"}, {"Lima"}}},
                      {.name = "north", .values = {{Value()}, {"Oslo"}}}};
  return table;
}

TableDefinition ByDay() {
  TableDefinition table = EventTable();
  table.partition_columns = {1};
  table.partitions = {{.name = "late", .lower = {Int128{7}}}, {.name = "early", .upper = {Int128{4}}}};
  return table;
}

TEST(PartitionerTest, KeysGoWhereTheirRowsGo) {
  std::vector<std::vector<Value>> keys;
  for (int day = 0; day < 10; ++day) {
    for (const Value& city : std::vector<Value>{"Rome", "Oslo", "Bern", std::string("a\0b", 3), {}}) {
      keys.push_back({day == 0 ? Value() : Int128{day}, city});
    }
  }
  for (TableDefinition table : {EventTable(), ByCity(), ByDay()}) {
    for (const uint32_t buckets : {1, 5}) {
      table.buckets = buckets;
      table.hash_columns = {2, 1};
      table = Must(CheckNewTable(table));
      const Partitioner partitioner(table);
      const std::vector<uint32_t> tablets = partitioner.TabletsOf(EventRows(keys), 0);
      for (size_t row = 0; row < keys.size(); ++row) {
        EXPECT_EQ(partitioner.TabletOfKey(keys[row]).value_or(Partitioner::kNoTablet), tablets[row]);
      }
    }
  }
}

TEST(PartitionerTest, ListsHoldTheirValuesAndNoOthers) {
  const TableDefinition table = Must(CheckNewTable(ByCity()));
  ASSERT_EQ(table.partitions[0].name, "north");
  const Partitioner partitioner(table);
  const RowBatch rows = EventRows({{{}, "Lima"}, {{}, {}}, {{}, "Oslo"}, {{}, "oslo"}, {{}, ""}});
  EXPECT_THAT(partitioner.TabletsOf(rows, 0),
              testing::ElementsAre(1, 0, 0, Partitioner::kNoTablet, Partitioner::kNoTablet));
  EXPECT_EQ(partitioner.DescribeMissingPartition(rows, 3), "no partition of the table takes oslo");
  EXPECT_EQ(partitioner.FirstPartitionColumn(), 1);
}

TEST(PartitionerTest, PrunesLists) {
  const TableDefinition table = Must(CheckNewTable(ByCity()));
  const Partitioner partitioner(table);
  const auto kept = [&](const Predicate& predicate) {
    return std::pair(partitioner.MayMatch(0, {&predicate, 1}), partitioner.MayMatch(1, {&predicate, 1}));
  };
  EXPECT_EQ(kept(Predicate::In(2, {"Lima"})), std::pair(false, true));
  EXPECT_EQ(kept(Predicate::IsNull(2)), std::pair(true, false));
  EXPECT_EQ(kept(Predicate::Range(2, {"M"}, {"N"})), std::pair(false, false));
  EXPECT_EQ(kept(Predicate::IsNull(1)), std::pair(true, true));
}

}  // namespace
}  // namespace lechwe
