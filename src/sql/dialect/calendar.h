#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time_units.h"
#include "schema/parse_value.h"

namespace lechwe {

// StarRocks' date arithmetic. A result outside the years 0000 to 9999 is nothing, which SQL shows as NULL.

// These three lie in memory as DuckDB's DATE, TIMESTAMP and INTERVAL do.
struct Date {
  int32_t days;  // Since 1970-01-01.
};
struct DateTime {
  int64_t micros;  // Since 1970-01-01 00:00:00.
};
struct Interval {
  int32_t months = 0;
  int32_t days = 0;
  int64_t micros = 0;
};

// One year, quarter, month, week, day, hour, minute, second, millisecond or microsecond, named in any case.
std::optional<Interval> UnitNamed(std::string_view name);
std::optional<Interval> Repeat(Interval unit, int64_t count);

CivilTime CivilOf(DateTime time);
std::optional<DateTime> DateTimeOf(const CivilTime& civil);
Date DateOf(DateTime time);
std::optional<Date> DateFromDays(int64_t days_since_1970);
std::optional<Date> MakeDate(int64_t year, int64_t day_of_year);
int DayOfYear(DateTime time);
int DaysSinceMonday(Date date);

// A day that the resulting month lacks becomes its last.
std::optional<DateTime> AddInterval(DateTime time, Interval interval);
std::optional<DateTime> SubtractInterval(DateTime time, Interval interval);

// Whole units from `from` to `to`. From 31 January to 28 February is no whole month.
int64_t UnitsBetween(Interval unit, DateTime from, DateTime to);
// The same, but the last day of a month stands for the days that it lacks.
int64_t UnitsThatFit(Interval unit, DateTime from, DateTime to);

// The start of the period that holds `time`, when periods of `length` run from Monday, 0001-01-01.
std::optional<DateTime> StartOfPeriod(DateTime time, Interval length);
std::optional<DateTime> EndOfPeriod(DateTime time, Interval length);

struct YearWeek {
  int year;
  int week;
};
// MySQL's modes, 0 to 7. With `no_week_zero`, days before week 1 count to the year before in every mode.
YearWeek WeekOf(DateTime time, int64_t mode, bool no_week_zero);
// The first day of week 1, in days since 1970.
int64_t StartOfFirstWeek(int year, int64_t mode);

// 20240102030405.
int64_t DigitsOf(DateTime time);
// Reads yymmdd, yyyymmdd, or either followed by hhmmss.
std::optional<DateTime> DateTimeFromDigits(int64_t digits);
// Years 70 to 99 are of the 1900s, and the rest of the 2000s.
constexpr int YearFromTwoDigits(int year) { return year + (year < 70 ? 2000 : 1900); }

}  // namespace lechwe
