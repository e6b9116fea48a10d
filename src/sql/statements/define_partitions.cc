#include "sql/statements/define_partitions.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/time_units.h"
#include "schema/parse_value.h"

namespace lechwe {
namespace {

namespace chrono = std::chrono;
using syntax::TimeUnit;

// StarRocks' limit for one statement. It keeps a mistyped step from filling memory.
constexpr size_t kMostPartitions = 4096;

// One partition of a series. It ends where the next begins.
struct Step {
  std::string name;
  std::optional<Int128> end;  // Nothing if it is beyond every value.
};

Int128 MicrosOf(chrono::sys_days day) { return Int128{day.time_since_epoch().count()} * kMicrosPerDay; }

Step NumberStep(Int128 start, uint32_t count) {
  Step step{std::format("p{}", start)};
  std::ranges::replace(step.name, '-', '_');
  if (Int128 end = 0; !__builtin_add_overflow(start, count, &end)) step.end = end;
  return step;
}

std::optional<Int128> MonthsAfter(chrono::year_month month, int64_t count) {
  constexpr int64_t kMonthsInAllYears = 120'000;
  if (count > kMonthsInAllYears) return std::nullopt;
  return MicrosOf((month + chrono::months(count)) / 1);
}

// Ends at the start of a unit, and is named as StarRocks names it.
Step TimeStep(int64_t start, TimeUnit unit, int64_t count) {
  const chrono::sys_time<chrono::microseconds> time{chrono::microseconds(start)};
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const auto name = [](chrono::year year, std::string_view rest) {
    return std::format("p{:04}{}", static_cast<int>(year), rest);
  };
  const std::string month = std::format("{:02}", static_cast<unsigned>(date.month()));
  const std::string month_day = std::format("{}{:02}", month, static_cast<unsigned>(date.day()));
  switch (unit) {
    case TimeUnit::kHour: {
      const int64_t hour = chrono::floor<chrono::hours>(time - day).count();
      return {name(date.year(), std::format("{}{:02}", month_day, hour)),
              MicrosOf(day) + Int128{hour + count} * kMicrosPerHour};
    }
    case TimeUnit::kDay: return {name(date.year(), month_day), MicrosOf(day + chrono::days(count))};
    case TimeUnit::kWeek: {
      // Weeks run from Monday, but are numbered as in the United States: from the Sunday before 1 January.
      const chrono::sys_days monday = day - (chrono::weekday(day) - chrono::Monday);
      const chrono::year year = chrono::year_month_day(monday).year();
      const chrono::sys_days new_year = year / 1 / 1;
      const int64_t week = ((monday - new_year).count() + chrono::weekday(new_year).c_encoding()) / 7 + 1;
      return {name(year, std::format("_{:02}", week)), MicrosOf(monday + chrono::weeks(count))};
    }
    case TimeUnit::kMonth: return {name(date.year(), month), MonthsAfter(date.year() / date.month(), count)};
    case TimeUnit::kYear: return {name(date.year(), ""), MonthsAfter(date.year() / 1, count * 12)};
  }
  std::unreachable();
}

class PartitionList {
 public:
  PartitionList(std::string_view source, std::span<const Type> types) : source_(source), types_(types) {}

  Status Add(const syntax::RangePartition& written) {
    PartitionDefinition partition{.name = written.name.text};
    partition.upper = TRY(Bound(written.upper));
    if (written.lower) {
      partition.lower = TRY(Bound(*written.lower));
    } else if (!partitions_.empty()) {
      partition.lower = partitions_.back().upper;
      if (partition.lower.empty()) return Invalid(written.name, "no LESS THAN partition can follow MAXVALUE");
    }
    if (!partition.upper.empty() && !(partition.lower < partition.upper)) {
      return Invalid(written.name, std::format("partition '{}' does not end above {}", partition.name,
                                               written.lower ? "its start" : "the partition before it"));
    }
    return Push(std::move(partition), written.name);
  }

  Status Add(const syntax::PartitionSeries& series) {
    TRY(CheckStep(series));
    const Type& type = types_.front();
    auto start = std::get<Int128>(TRY(Parse(type, series.start)));
    const auto end = std::get<Int128>(TRY(Parse(type, series.end)));
    if (start >= end) return Invalid(series.end, "END must be above START");
    while (start < end) {
      Step step = series.unit ? CalendarStep(series, start, end) : NumberStep(start, series.step);
      PartitionDefinition partition{.name = std::move(step.name), .lower = {start}};
      if (step.end && *step.end <= type.Limits().second) partition.upper = {*step.end};
      TRY(Push(std::move(partition), series.start));
      start = step.end.value_or(end);
    }
    return {};
  }

  std::vector<PartitionDefinition> Take() { return std::move(partitions_); }

 private:
  std::unexpected<Error> Invalid(const Located& place, std::string_view message) const {
    return FailAtOffset(ErrorKind::kInvalid, source_, place.offset, message);
  }

  Result<Value> Parse(const Type& type, const Located& literal) const {
    Result<Value> value = ParseValue(type, literal.text);
    if (!value) return Invalid(literal, value.error().message);
    return value;
  }

  // Columns that a bound leaves out stand at their least value.
  Result<std::vector<Value>> Bound(std::span<const Located> literals) const {
    if (literals.size() > types_.size()) {
      return Invalid(literals[types_.size()], "the bound has more values than there are partition columns");
    }
    std::vector<Value> bound;
    for (size_t i = 0; i < types_.size() && !literals.empty(); ++i) {
      bound.push_back(i < literals.size() ? TRY(Parse(types_[i], literals[i])) : types_[i].Limits().first);
    }
    return bound;
  }

  Status CheckStep(const syntax::PartitionSeries& series) const {
    if (types_.size() != 1) return Invalid(series.start, "START ... END needs exactly one partition column");
    if (types_.front().is_integer() == series.unit.has_value()) {
      return Invalid(series.start,
                     "an integer column takes EVERY (n), and a date column EVERY (INTERVAL n unit)");
    }
    if (types_.front().kind == TypeKind::kDate && series.unit == TimeUnit::kHour) {
      return Invalid(series.start, "a DATE column cannot be partitioned by the HOUR");
    }
    return {};
  }

  // TimeStep, in the column's own units. As in StarRocks, only a step of days may pass END.
  Step CalendarStep(const syntax::PartitionSeries& series, Int128 start, Int128 end) const {
    const int64_t micros = types_.front().kind == TypeKind::kDate ? kMicrosPerDay : 1;
    Step step =
        TimeStep(static_cast<int64_t>(start) * micros, series.unit.value_or(TimeUnit::kDay), series.step);
    if (step.end) *step.end /= micros;
    if (series.unit != TimeUnit::kDay) step.end = std::min(step.end.value_or(end), end);
    return step;
  }

  Status Push(PartitionDefinition partition, const Located& place) {
    if (partitions_.size() == kMostPartitions) {
      return Invalid(place, std::format("a table has at most {} partitions", kMostPartitions));
    }
    partitions_.push_back(std::move(partition));
    return {};
  }

  std::string_view source_;
  std::span<const Type> types_;
  std::vector<PartitionDefinition> partitions_;
};

}  // namespace

Result<std::vector<PartitionDefinition>> DefinePartitions(std::string_view source,
                                                          std::span<const Type> types,
                                                          std::span<const syntax::Partitions> written) {
  PartitionList list(source, types);
  for (const syntax::Partitions& partitions : written) {
    TRY(std::visit([&](const auto& spelling) { return list.Add(spelling); }, partitions));
  }
  return list.Take();
}

}  // namespace lechwe
