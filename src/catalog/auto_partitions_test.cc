#include "catalog/auto_partitions.h"

#include <numeric>

#include "base/time_units.h"
#include "catalog/testing.h"

namespace lechwe {
namespace {

using Properties = std::map<std::string, std::string>;

TableDefinition Partitioned(Partitioning partitioning, Properties properties = {}) {
  TableDefinition table = EventTable();
  table.partitioning = partitioning;
  table.partition_columns = {1};
  table.properties = std::move(properties);
  return Must(CheckNewTable(table));
}

// Each key of `settings` follows "dynamic_partition.".
TableDefinition Dynamic(const Properties& settings) {
  Properties properties;
  for (const auto& [name, value] : settings) properties["dynamic_partition." + name] = value;
  return Partitioned(Partitioning::kRange, properties);
}

Result<TableDefinition> WithKeys(const TableDefinition& table, const std::vector<std::vector<Value>>& keys) {
  std::vector<uint32_t> rows(keys.size());
  std::ranges::iota(rows, 0);
  return WithPartitionsFor(table, EventRows(keys), rows).and_then(CheckNewTable);
}

TableDefinition WithDays(const TableDefinition& table, const std::vector<std::string_view>& days) {
  std::vector<std::vector<Value>> keys;
  for (const std::string_view day : days) keys.push_back({day.empty() ? Value() : DateValue(day), {}});
  return Must(WithKeys(table, keys));
}

std::string Names(const TableDefinition& table) {
  std::string names;
  for (const PartitionDefinition& partition : table.partitions) names += partition.name + " ";
  return std::string(TrimSpaces(names));
}

int64_t Micros(std::string_view time) {
  return ValueAs<int64_t>(Must(ParseValue({TypeKind::kDateTime}, time)));
}

// Rolls it, and sees that doing so again would change nothing.
std::string NamesAt(TableDefinition& table, std::string_view time) {
  table = Must(CheckNewTable(RollPartitions(table, Micros(time)).value_or(table)));
  EXPECT_FALSE(RollPartitions(table, Micros(time)));
  return Names(table);
}

TEST(AutoPartitionsTest, PeriodsReachBothEndsOfTheCalendar) {
  TableDefinition table = Partitioned(Partitioning::kByPeriod);
  table.partition_unit = TimeUnit::kMonth;
  table = WithDays(table, {"2024-02-29", "9999-12-31", "", "1969-12-31", "2024-02-01"});
  EXPECT_EQ(Names(table), "p000001 p196912 p202402 p999912");
  EXPECT_EQ(table.partitions[2].lower, std::vector{DateValue("2024-02-01")});
  EXPECT_EQ(table.partitions[2].upper, std::vector{DateValue("2024-03-01")});
  EXPECT_TRUE(table.partitions[3].upper.empty());
}

TEST(AutoPartitionsTest, PeriodsGiveWayToPartitionsMadeByHand) {
  TableDefinition table = Partitioned(Partitioning::kByPeriod);
  table.partition_unit = TimeUnit::kYear;
  table.partitions = {
      {.name = "P2024", .lower = {DateValue("2024-03-01")}, .upper = {DateValue("2024-04-01")}}};
  EXPECT_EQ(Names(WithDays(table, {"2024-01-05", "2024-03-05", "2024-04-01"})), "p2024_2 P2024 p2024_3");
}

TEST(AutoPartitionsTest, ValuesGetNamesOfTheirOwn) {
  TableDefinition table = Partitioned(Partitioning::kByValue);
  table.partition_columns = {1, 2};
  const Value day = DateValue("2022-04-01");
  table =
      Must(WithKeys(table, {{day, "Houston"}, {day, "houston"}, {day, "a/é"}, {day, {}}, {day, "Houston"}}));
  EXPECT_EQ(Names(table), "p20220401_NULL p20220401_Houston p20220401_a2fc3a9 p20220401_houston_2");
  EXPECT_EQ(
      Must(WithKeys(table, {{day, std::string(80, 'x')}, {day, std::string(79, 'x')}})).partitions.size(), 6);
  EXPECT_EQ(Must(WithKeys(table, {{day, std::string(81, 'x')}, {Int128{INT32_MAX}, "x"}})).partitions.size(),
            4);
}

TEST(AutoPartitionsTest, StopsAtTheLimits) {
  std::vector<std::vector<Value>> keys;
  for (size_t day = 0; day <= kMaxPartitionsAtOnce; ++day) keys.push_back({Int128{day}, {}});
  TableDefinition table = Partitioned(Partitioning::kByPeriod);
  EXPECT_THAT(WithKeys(table, keys), FailsWith(ErrorKind::kInvalid, "more than 4096 new partitions"));
  table.buckets = kMaxTablets / 4;
  EXPECT_THAT(WithKeys(table, keys), FailsWith(ErrorKind::kInvalid, "may have only 4 partitions"));
}

TEST(AutoPartitionsTest, TheWindowFollowsTheClock) {
  TableDefinition table =
      Dynamic({{"time_unit", "DAY"}, {"start", "-2"}, {"end", "1"}, {"history_partition_num", "1"}});
  EXPECT_EQ(NamesAt(table, "2024-02-28 12:00"), "p20240227 p20240228 p20240229");
  EXPECT_EQ(NamesAt(table, "2024-02-29 23:59"), "p20240227 p20240228 p20240229 p20240301");
  EXPECT_EQ(NamesAt(table, "2024-03-01 00:00"), "p20240228 p20240229 p20240301 p20240302");
  table.properties["dynamic_partition.enable"] = "FALSE";
  EXPECT_FALSE(RollPartitions(table, Micros("2030-01-01")));
}

TEST(AutoPartitionsTest, EveryWindowHoldsThePresentAllYear) {
  for (const char* unit : {"DAY", "WEEK", "MONTH", "YEAR"}) {
    TableDefinition table = Dynamic({{"time_unit", unit},
                                     {"start", "-1"},
                                     {"end", "2"},
                                     {"history_partition_num", "9"},
                                     {"start_day_of_week", "7"},
                                     {"start_day_of_month", "28"}});
    for (int64_t now = Micros("2023-12-01"); now < Micros("2025-02-01"); now += 23 * kMicrosPerHour) {
      table = Must(CheckNewTable(RollPartitions(table, now).value_or(table)));
      ASSERT_EQ(table.partitions.size(), 4) << unit;
      const std::vector<Value> today = {Int128{now / kMicrosPerDay}};
      ASSERT_TRUE(table.partitions[1].lower <= today && today < table.partitions[1].upper) << unit;
    }
  }
}

TEST(AutoPartitionsTest, TheWindowKeepsItsTimeZone) {
  for (const char* zone : {"Asia/Shanghai", "+08:00"}) {
    TableDefinition table =
        Dynamic({{"time_unit", "day"}, {"end", "0"}, {"prefix", "d"}, {"time_zone", zone}});
    EXPECT_EQ(NamesAt(table, "2024-01-01 15:59"), "d20240101");
    EXPECT_EQ(NamesAt(table, "2024-01-01 16:00"), "d20240101 d20240102");
  }
}

TEST(AutoPartitionsTest, FutureDatesDisplaceNothing) {
  for (const Partitioning partitioning : {Partitioning::kByPeriod, Partitioning::kByValue}) {
    TableDefinition table = WithDays(Partitioned(partitioning, {{"partition_live_number", "2"}}),
                                     {"2023-03-01", "2023-04-02", "2023-04-04", "2023-04-05", "2099-01-01"});
    EXPECT_EQ(NamesAt(table, "2023-04-04 10:00"), "p20230402 p20230404 p20230405 p20990101");
    EXPECT_EQ(NamesAt(table, "2030-01-01"), "p20230404 p20230405 p20990101");
  }
}

TEST(AutoPartitionsTest, PartitionsExpireOnceAllOfTheirRangeIsOld) {
  const auto names_under = [](const char* name, const char* value) {
    TableDefinition table = WithDays(Partitioned(Partitioning::kByPeriod, {{name, value}}),
                                     {"2024-02-28", "2024-02-29", "2024-03-01"});
    return NamesAt(table, "2024-03-31 00:00");
  };
  EXPECT_EQ(names_under("partition_ttl", "1 MONTH"), "p20240229 p20240301");
  EXPECT_EQ(names_under("partition_ttl", "30 days"), "p20240301");
  EXPECT_EQ(names_under("partition_ttl", "2000000000 YEAR"), "p20240228 p20240229 p20240301");
  const char* condition = "partition_retention_condition";
  EXPECT_EQ(names_under(condition, "`Day` >= CURRENT_DATE() - INTERVAL 1 MONTH"), "p20240229 p20240301");
  EXPECT_EQ(names_under(condition, "day > date_sub(now(), interval 1 month)"), "p20240301");
}

}  // namespace
}  // namespace lechwe
