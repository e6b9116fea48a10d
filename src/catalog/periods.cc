#include "catalog/periods.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <format>
#include <utility>

#include "base/text.h"
#include "base/time_units.h"

namespace lechwe {
namespace {

namespace chrono = std::chrono;

constexpr std::array<std::string_view, 5> kUnitNames = {"hour", "day", "week", "month", "year"};
constexpr int64_t kMicrosPerWeek = 7 * kMicrosPerDay;

chrono::sys_days DayOf(int64_t time) {
  return chrono::floor<chrono::days>(chrono::sys_time<chrono::microseconds>(chrono::microseconds(time)));
}

int64_t MicrosOf(chrono::sys_days day) { return day.time_since_epoch().count() * kMicrosPerDay; }

// Stops at twice the span of all dates, which std::chrono can still count.
chrono::year_month MonthAfter(chrono::year_month month, Int128 count) {
  constexpr Int128 kMostMonths = 240'000;
  return month + chrono::months(static_cast<int>(std::clamp(count, -kMostMonths, kMostMonths)));
}

}  // namespace

std::string_view NameOf(TimeUnit unit) { return kUnitNames.at(std::to_underlying(unit)); }

std::optional<TimeUnit> FindTimeUnit(std::string_view name) {
  const auto* found = std::ranges::find(kUnitNames, LowerAscii(name));
  if (found == kUnitNames.end()) return std::nullopt;
  return static_cast<TimeUnit>(found - kUnitNames.begin());
}

Int128 Period::Start(int64_t time, int64_t offset) const {
  const chrono::sys_days day = DayOf(time);
  const chrono::year_month_day date(day);
  switch (unit) {
    case TimeUnit::kHour:
      return MicrosOf(day) + ((Int128{(time - MicrosOf(day)) / kMicrosPerHour} + offset) * kMicrosPerHour);
    case TimeUnit::kDay: return MicrosOf(day) + (Int128{offset} * kMicrosPerDay);
    case TimeUnit::kWeek:
      return MicrosOf(day - (chrono::weekday(day) - chrono::weekday(first_day))) +
             (Int128{offset} * kMicrosPerWeek);
    case TimeUnit::kMonth: {
      const int begun_earlier = date.day() < chrono::day(first_day) ? 1 : 0;
      return MicrosOf(MonthAfter(date.year() / date.month(), Int128{offset} - begun_earlier) / first_day);
    }
    case TimeUnit::kYear: return MicrosOf(MonthAfter(date.year() / 1, Int128{offset} * 12) / 1);
  }
  std::unreachable();
}

std::string PeriodLabel(int64_t time, TimeUnit unit) {
  const chrono::sys_days day = DayOf(time);
  if (unit == TimeUnit::kWeek) {
    // Weeks run from Monday, but are numbered as in the United States: from the Sunday before 1 January.
    const chrono::sys_days monday = day - (chrono::weekday(day) - chrono::Monday);
    const chrono::year year = chrono::year_month_day(monday).year();
    const chrono::sys_days new_year = year / 1 / 1;
    const int64_t week = (((monday - new_year).count() + chrono::weekday(new_year).c_encoding()) / 7) + 1;
    return std::format("{:04}_{:02}", static_cast<int>(year), week);
  }
  const chrono::year_month_day date(day);
  std::string label = std::format("{:04}", static_cast<int>(date.year()));
  if (unit <= TimeUnit::kMonth) label += std::format("{:02}", static_cast<unsigned>(date.month()));
  if (unit <= TimeUnit::kDay) label += std::format("{:02}", static_cast<unsigned>(date.day()));
  if (unit == TimeUnit::kHour) label += std::format("{:02}", (time - MicrosOf(day)) / kMicrosPerHour);
  return label;
}

Int128 TimeBefore(int64_t time, int64_t count, TimeUnit unit) {
  if (unit <= TimeUnit::kWeek) return time + Period{unit}.Start(time, -count) - Period{unit}.Start(time);
  const chrono::sys_days day = DayOf(time);
  const chrono::year_month_day date(day);
  const chrono::year_month month =
      MonthAfter(date.year() / date.month(), Int128{-count} * (unit == TimeUnit::kYear ? 12 : 1));
  return MicrosOf(month / std::min(date.day(), (month / chrono::last).day())) + (time - MicrosOf(day));
}

std::optional<int64_t> TickMicros(const Type& type) {
  if (type.kind == TypeKind::kDate) return kMicrosPerDay;
  if (type.kind == TypeKind::kDateTime) return 1;
  return std::nullopt;
}

}  // namespace lechwe
