#include "catalog/auto_partitions.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "base/text.h"
#include "base/utf8.h"
#include "catalog/partition_list.h"
#include "catalog/partition_schedule.h"
#include "schema/parse_value.h"

namespace lechwe {
namespace {

const Type& FirstPartitionType(const TableDefinition& table) {
  return table.schema.column(table.partition_columns.front()).type;
}

size_t MostPartitions(const TableDefinition& table) {
  return std::min(kMaxPartitions, kMaxTablets / table.buckets);
}

bool CanStore(const ColumnSchema& column, const Value& value) {
  if (IsNull(value)) return column.nullable;
  if (const auto* text = std::get_if<std::string>(&value)) {
    return text->size() <= column.type.length && IsUtf8(*text);
  }
  const auto [least, greatest] = column.type.Limits();
  return std::get<Int128>(value) >= least && std::get<Int128>(value) <= greatest;
}

// As in StarRocks, ("2022-04-01", "Houston") gives p20220401_Houston. Other bytes are written in hex.
std::string NameForValues(const TableDefinition& table, const std::vector<Value>& values) {
  constexpr size_t kLongestStem = 50;
  std::string name = "p";
  for (size_t part = 0; part < values.size(); ++part) {
    const std::string text =
        FormatValue(table.schema.column(table.partition_columns[part]).type, values[part]);
    if (part > 0) name += '_';
    if (text.starts_with('-')) name += '_';
    for (const char c : text.substr(0, kLongestStem)) {
      if (IsDigit(c) || (LowerAscii(c) >= 'a' && LowerAscii(c) <= 'z') || c == '_') {
        name += c;
      } else if (c != '-' && c != ':' && c != ' ') {
        name += std::format("{:02x}", static_cast<uint8_t>(c));
      }
    }
  }
  return name.substr(0, kLongestStem);
}

// Adds partitions to a list, each in its place and under a name of its own.
class PartitionMaker {
 public:
  PartitionMaker(const TableDefinition& table, std::vector<PartitionDefinition>& partitions)
      : table_(table), partitions_(partitions) {
    for (const PartitionDefinition& partition : partitions) {
      names_.insert(LowerAscii(partition.name));
      listed_.insert_range(partition.values);
    }
  }

  size_t added() const { return added_; }

  // Unless a partition holds `value`, adds the period that does, less what its neighbours have of it.
  void CoverWithPeriod(Int128 value, const Period& period, std::string_view prefix) {
    const auto next = std::ranges::partition_point(partitions_, [&](const PartitionDefinition& partition) {
      return !partition.upper.empty() && std::get<Int128>(partition.upper.front()) <= value;
    });
    const bool has_next = next != partitions_.end();
    if (has_next && (next->lower.empty() || std::get<Int128>(next->lower.front()) <= value)) return;

    const Type& type = FirstPartitionType(table_);
    const int64_t tick = TickMicros(type).value_or(1);
    const auto time = static_cast<int64_t>(value * tick);
    const auto [least, greatest] = type.Limits();
    const Int128 start = std::max(period.Start(time) / tick, least);
    PartitionDefinition partition{.lower = {start}, .upper = {period.Start(time, 1) / tick}};
    partition.name = std::string(prefix) + PeriodLabel(static_cast<int64_t>(start * tick), period.unit);
    if (next != partitions_.begin()) partition.lower = std::max(partition.lower, std::prev(next)->upper);
    if (has_next) partition.upper = std::min(partition.upper, next->lower);
    if (std::get<Int128>(partition.upper.front()) > greatest) partition.upper.clear();
    Add(std::move(partition));
  }

  void CoverWithList(const std::vector<Value>& values) {
    if (listed_.insert(values).second) Add({.name = NameForValues(table_, values), .values = {values}});
  }

 private:
  void Add(PartitionDefinition partition) {
    const std::string stem = partition.name;
    while (!names_.insert(LowerAscii(partition.name)).second) {
      partition.name = std::format("{}_{}", stem, ++last_suffix_);
    }
    const auto place = std::ranges::upper_bound(partitions_, partition, PartitionLess);
    partitions_.insert(place, std::move(partition));
    ++added_;
  }

  const TableDefinition& table_;
  std::vector<PartitionDefinition>& partitions_;
  std::set<std::string> names_;
  std::set<std::vector<Value>> listed_;
  size_t last_suffix_ = 1;
  size_t added_ = 0;
};

// The earliest and the latest time that a partition can hold, by its first column.
std::pair<Int128, Int128> TimesOf(const Type& type, const PartitionDefinition& partition) {
  auto [first, last] = type.Limits();
  if (!partition.values.empty()) {
    const auto time_of = [&](const std::vector<Value>& values) {
      return IsNull(values.front()) ? type.Limits().first : std::get<Int128>(values.front());
    };
    const auto [min, max] = std::ranges::minmax(partition.values | std::views::transform(time_of));
    first = min;
    last = max;
  }
  if (!partition.lower.empty()) first = std::get<Int128>(partition.lower.front());
  // With more columns, the range holds rows that equal its end in the first.
  if (!partition.upper.empty()) {
    last = std::get<Int128>(partition.upper.front()) - (partition.upper.size() == 1 ? 1 : 0);
  }
  const int64_t tick = TickMicros(type).value_or(1);
  return {first * tick, last * tick};
}

// A partition has expired if all that it can hold is before this.
Int128 ExpiryTime(const PartitionSchedule& schedule, const Type& type,
                  std::span<const PartitionDefinition> partitions, int64_t now) {
  Int128 expiry = INT64_MIN;
  if (schedule.window) expiry = schedule.window->period.Start(now, schedule.window->first_kept);
  for (const auto& [count, unit, from_midnight, keeps_boundary] : schedule.ages) {
    const int64_t from = from_midnight ? static_cast<int64_t>(Period{TimeUnit::kDay}.Start(now)) : now;
    expiry = std::max(expiry, TimeBefore(from, count, unit) + (keeps_boundary ? 0 : 1));
  }
  if (!schedule.live_number) return expiry;
  // Partitions that have not begun are not counted, so a stray date in the future displaces nothing.
  std::set<Int128> starts;
  for (const PartitionDefinition& partition : partitions) {
    if (const Int128 start = TimesOf(type, partition).first; start <= now) starts.insert(start);
  }
  if (std::cmp_less_equal(starts.size(), *schedule.live_number)) return expiry;
  return std::max(expiry, *std::prev(starts.end(), *schedule.live_number));
}

void DropExpired(const PartitionSchedule& schedule, const Type& type,
                 std::vector<PartitionDefinition>& partitions, int64_t now) {
  const Int128 expiry = ExpiryTime(schedule, type, partitions, now);
  std::erase_if(partitions, [&](const auto& partition) { return TimesOf(type, partition).second < expiry; });
}

void MakeAhead(const TableDefinition& table, const PartitionSchedule::Window& window,
               std::vector<PartitionDefinition>& partitions, int64_t now) {
  const Type& type = FirstPartitionType(table);
  const int64_t tick = TickMicros(type).value_or(1);
  PartitionMaker maker(table, partitions);
  for (int64_t offset = window.first_made;
       offset <= window.last_made && partitions.size() < MostPartitions(table); ++offset) {
    // Its end is what older partitions of another length may have left uncovered.
    const Int128 last = (window.period.Start(now, offset + 1) / tick) - 1;
    if (last >= type.Limits().first && last <= type.Limits().second) {
      maker.CoverWithPeriod(last, window.period, window.prefix);
    }
  }
}

}  // namespace

bool MakesPartitionsOnDemand(const TableDefinition& table) {
  return table.partitioning == Partitioning::kByPeriod || table.partitioning == Partitioning::kByValue;
}

Result<TableDefinition> WithPartitionsFor(TableDefinition table, const RowBatch& rows,
                                          std::span<const uint32_t> homeless_rows) {
  CHECK(MakesPartitionsOnDemand(table));
  std::vector<size_t> positions;
  for (const ColumnId id : table.partition_columns) positions.push_back(table.schema.PositionOf(id));
  PartitionMaker maker(table, table.partitions);
  std::vector<Value> values;
  for (const uint32_t row : homeless_rows) {
    values.clear();
    for (const size_t position : positions) {
      Value value = rows[position].ValueAt(row);
      if (CanStore(table.schema.columns[position], value)) values.push_back(std::move(value));
    }
    if (values.size() < positions.size()) continue;
    if (table.has_lists()) {
      maker.CoverWithList(values);
    } else {
      const Int128 least = FirstPartitionType(table).Limits().first;
      maker.CoverWithPeriod(IsNull(values.front()) ? least : std::get<Int128>(values.front()),
                            {table.partition_unit}, "p");
    }
    if (maker.added() > kMaxPartitionsAtOnce) {
      return Fail(ErrorKind::kInvalid, "These rows need more than {} new partitions of table '{}' at once",
                  kMaxPartitionsAtOnce, table.name);
    }
    if (table.partitions.size() > MostPartitions(table)) {
      return Fail(ErrorKind::kInvalid, "Table '{}' needs a partition for {}, and may have only {} partitions",
                  table.name, QuoteForMessage(DescribePartitionValues(table, values)), MostPartitions(table));
    }
  }
  return table;
}

std::optional<TableDefinition> RollPartitions(const TableDefinition& table, int64_t now_micros) {
  // CheckNewTable has read it before. It can fail now only where the machine lacks its time zone.
  const std::optional<PartitionSchedule> schedule = ReadPartitionSchedule(table).value_or(std::nullopt);
  if (!schedule) return std::nullopt;
  const Type& type = FirstPartitionType(table);
  const int64_t now = schedule->LocalTime(now_micros);
  TableDefinition rolled = table;
  DropExpired(*schedule, type, rolled.partitions, now);
  if (schedule->window) {
    MakeAhead(table, *schedule->window, rolled.partitions, now);
    DropExpired(*schedule, type, rolled.partitions, now);
  }
  const auto is_same = [](const auto& a, const auto& b) { return a.Fields() == b.Fields(); };
  if (std::ranges::equal(rolled.partitions, table.partitions, is_same)) return std::nullopt;
  return rolled;
}

}  // namespace lechwe
