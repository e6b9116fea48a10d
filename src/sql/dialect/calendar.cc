#include "sql/dialect/calendar.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "base/text.h"

namespace lechwe {
namespace {

namespace chrono = std::chrono;

constexpr int64_t kFirstDay = -719'528;     // 0000-01-01
constexpr int64_t kLastDay = 2'932'896;     // 9999-12-31
constexpr int64_t kFirstMonday = -719'162;  // 0001-01-01

constexpr int64_t FloorDivide(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

int64_t DaysOf(chrono::year_month_day date) { return chrono::sys_days(date).time_since_epoch().count(); }
int64_t NewYear(int year) { return DaysOf(chrono::year(year) / 1 / 1); }
int64_t TimeOfDay(DateTime time) { return (time.micros % kMicrosPerDay + kMicrosPerDay) % kMicrosPerDay; }
int64_t MonthNumber(const CivilTime& civil) { return int64_t{civil.year} * 12 + civil.month - 1; }
Int128 FixedLength(Interval interval) { return Int128{interval.days} * kMicrosPerDay + interval.micros; }

std::optional<DateTime> InRange(Int128 micros) {
  if (micros < kFirstDay * kMicrosPerDay || micros >= (kLastDay + 1) * kMicrosPerDay) return std::nullopt;
  return DateTime{static_cast<int64_t>(micros)};
}

// `day` of the month that is `number` months after January 0000, or its last day.
std::optional<int64_t> DayInMonth(int64_t number, int day) {
  if (number < 0 || number >= int64_t{10'000} * 12) return std::nullopt;
  const auto month = chrono::year(static_cast<int>(number / 12)) / static_cast<int>(number % 12 + 1);
  return DaysOf(month / std::min(chrono::day(day), (month / chrono::last).day()));
}

std::optional<DateTime> Shift(DateTime time, int64_t months, Int128 micros) {
  if (months == 0) return InRange(time.micros + micros);
  const CivilTime civil = CivilOf(time);
  const std::optional<int64_t> day = DayInMonth(MonthNumber(civil) + months, civil.day);
  return day ? InRange(*day * kMicrosPerDay + TimeOfDay(time) + micros) : std::nullopt;
}

std::optional<DateTime> PeriodBoundary(DateTime time, Interval length, int periods_ahead) {
  if (length.months > 0) {
    const int64_t period = FloorDivide(MonthNumber(CivilOf(time)) - 12, length.months) + periods_ahead;
    const std::optional<int64_t> day = DayInMonth(12 + period * length.months, 1);
    return day ? InRange(Int128{*day} * kMicrosPerDay) : std::nullopt;
  }
  const Int128 step = FixedLength(length);
  if (step <= 0) return std::nullopt;
  const Int128 excess = (Int128{time.micros} - Int128{kFirstMonday} * kMicrosPerDay) % step;
  return InRange(time.micros - excess + (periods_ahead - (excess < 0 ? 1 : 0)) * step);
}

}  // namespace

std::optional<Interval> UnitNamed(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, Interval>, 10> kUnits = {{
      {"day", {.days = 1}},
      {"month", {.months = 1}},
      {"year", {.months = 12}},
      {"quarter", {.months = 3}},
      {"week", {.days = 7}},
      {"hour", {.micros = 3600 * kMicrosPerSecond}},
      {"minute", {.micros = 60 * kMicrosPerSecond}},
      {"second", {.micros = kMicrosPerSecond}},
      {"millisecond", {.micros = 1000}},
      {"microsecond", {.micros = 1}},
  }};
  for (const auto& [known, unit] : kUnits) {
    if (EqualsIgnoreCase(known, name)) return unit;
  }
  return std::nullopt;
}

std::optional<Interval> Repeat(Interval unit, int64_t count) {
  Interval total;
  const bool overflows = __builtin_mul_overflow(unit.months, count, &total.months) ||
                         __builtin_mul_overflow(unit.days, count, &total.days) ||
                         __builtin_mul_overflow(unit.micros, count, &total.micros);
  return overflows ? std::nullopt : std::optional(total);
}

CivilTime CivilOf(DateTime time) {
  const chrono::year_month_day date{chrono::sys_days(chrono::days(DateOf(time).days))};
  const int64_t micros = TimeOfDay(time);
  const auto seconds = static_cast<int>(micros / kMicrosPerSecond);
  return {.year = static_cast<int>(date.year()),
          .month = static_cast<int>(static_cast<unsigned>(date.month())),
          .day = static_cast<int>(static_cast<unsigned>(date.day())),
          .hour = seconds / 3600,
          .minute = seconds / 60 % 60,
          .second = seconds % 60,
          .microsecond = static_cast<int>(micros % kMicrosPerSecond)};
}

std::optional<DateTime> DateTimeOf(const CivilTime& civil) { return MicrosecondsOf(civil).and_then(InRange); }

Date DateOf(DateTime time) { return {static_cast<int32_t>(FloorDivide(time.micros, kMicrosPerDay))}; }

std::optional<Date> DateFromDays(int64_t days_since_1970) {
  if (days_since_1970 < kFirstDay || days_since_1970 > kLastDay) return std::nullopt;
  return Date{static_cast<int32_t>(days_since_1970)};
}

std::optional<Date> MakeDate(int64_t year, int64_t day_of_year) {
  if (year < 0 || year > 9999 || day_of_year < 1) return std::nullopt;
  const int64_t first = NewYear(static_cast<int>(year));
  if (day_of_year > NewYear(static_cast<int>(year) + 1) - first) return std::nullopt;
  return DateFromDays(first + day_of_year - 1);
}

int DayOfYear(DateTime time) { return static_cast<int>(DateOf(time).days - NewYear(CivilOf(time).year)) + 1; }

int DaysSinceMonday(Date date) { return (date.days % 7 + 10) % 7; }

std::optional<DateTime> AddInterval(DateTime time, Interval interval) {
  return Shift(time, interval.months, FixedLength(interval));
}

std::optional<DateTime> SubtractInterval(DateTime time, Interval interval) {
  return Shift(time, -int64_t{interval.months}, -FixedLength(interval));
}

int64_t UnitsBetween(Interval unit, DateTime from, DateTime to) {
  if (to.micros < from.micros) return -UnitsBetween(unit, to, from);
  if (unit.months == 0) {
    const Int128 step = FixedLength(unit);
    return step <= 0 ? 0 : static_cast<int64_t>((Int128{to.micros} - from.micros) / step);
  }
  const CivilTime start = CivilOf(from);
  const CivilTime end = CivilOf(to);
  const bool last_is_partial = std::pair(end.day, TimeOfDay(to)) < std::pair(start.day, TimeOfDay(from));
  return (MonthNumber(end) - MonthNumber(start) - (last_is_partial ? 1 : 0)) / unit.months;
}

int64_t UnitsThatFit(Interval unit, DateTime from, DateTime to) {
  if (to.micros < from.micros) return -UnitsThatFit(unit, to, from);
  const int64_t whole = UnitsBetween(unit, from, to);
  if (unit.months == 0) return whole;
  const std::optional<DateTime> next = Shift(from, (whole + 1) * unit.months, 0);
  return next && next->micros <= to.micros ? whole + 1 : whole;
}

std::optional<DateTime> StartOfPeriod(DateTime time, Interval length) {
  return PeriodBoundary(time, length, 0);
}
std::optional<DateTime> EndOfPeriod(DateTime time, Interval length) {
  return PeriodBoundary(time, length, 1);
}

int64_t StartOfFirstWeek(int year, int64_t mode) {
  const bool starts_on_monday = (mode & 1) != 0;
  // Otherwise week 1 is the first that lies wholly in the year.
  const bool four_days_suffice = starts_on_monday != ((mode & 4) != 0);
  const int64_t new_year = NewYear(year);
  const int into_week = (DaysSinceMonday({static_cast<int32_t>(new_year)}) + (starts_on_monday ? 0 : 1)) % 7;
  return new_year - into_week + (into_week > (four_days_suffice ? 3 : 0) ? 7 : 0);
}

YearWeek WeekOf(DateTime time, int64_t mode, bool no_week_zero) {
  const int64_t day = DateOf(time).days;
  int year = CivilOf(time).year;
  if (no_week_zero || (mode & 2) != 0) {
    year += day >= StartOfFirstWeek(year + 1, mode) ? 1 : 0;
    year -= day < StartOfFirstWeek(year, mode) ? 1 : 0;
  }
  return {year, static_cast<int>(FloorDivide(day - StartOfFirstWeek(year, mode), 7)) + 1};
}

int64_t DigitsOf(DateTime time) {
  const CivilTime civil = CivilOf(time);
  int64_t digits = civil.year;
  for (const int part : {civil.month, civil.day, civil.hour, civil.minute, civil.second}) {
    digits = digits * 100 + part;
  }
  return digits;
}

std::optional<DateTime> DateTimeFromDigits(int64_t digits) {
  if (digits <= 0) return std::nullopt;
  if (digits <= 9999'12'31) digits *= 1'00'00'00;
  CivilTime civil;
  for (int* part : {&civil.second, &civil.minute, &civil.hour, &civil.day, &civil.month}) {
    *part = static_cast<int>(digits % 100);
    digits /= 100;
  }
  if (digits > 9999 || (digits >= 100 && digits < 1000)) return std::nullopt;
  civil.year = digits < 100 ? YearFromTwoDigits(static_cast<int>(digits)) : static_cast<int>(digits);
  return DateTimeOf(civil);
}

}  // namespace lechwe
