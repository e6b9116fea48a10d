#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "schema/type.h"

// The calendar's hours, days, weeks, months and years, as partitions use them. Times are microseconds since
// 1970, within the years 0000 to 9999. Results may lie outside those years.

namespace lechwe {

// Stored: append only.
enum class TimeUnit : uint8_t { kHour, kDay, kWeek, kMonth, kYear };

// "hour" to "year".
std::string_view NameOf(TimeUnit unit);
// In any case.
std::optional<TimeUnit> FindTimeUnit(std::string_view name);

struct Period {
  TimeUnit unit = TimeUnit::kDay;
  int first_day = 1;  // Of a week, where 1 is Monday, or of a month, up to 28.

  // The start of the period that is `offset` periods after the one that holds `time`.
  Int128 Start(int64_t time, int64_t offset = 0) const;
};

// As StarRocks names the unit that holds `time`: 2024013123, 20240131, 2024_05, 202401 or 2024.
std::string PeriodLabel(int64_t time, TimeUnit unit);

// A day that the earlier month lacks becomes its last.
Int128 TimeBefore(int64_t time, int64_t count, TimeUnit unit);

// How many microseconds one step of a DATE or a DATETIME is. Nothing for other types.
std::optional<int64_t> TickMicros(const Type& type);

}  // namespace lechwe
