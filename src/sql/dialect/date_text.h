#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sql/dialect/calendar.h"

namespace lechwe {

// What CAST(text AS DATETIME) reads, which is more than a load accepts: year, month, day and then any of
// hour, minute, second and fraction, run together or apart by any punctuation. An offset such as +02:00
// is applied, to give UTC. Anything else that follows is ignored.
std::optional<DateTime> DateTimeFromText(std::string_view text);

// date_format and str_to_date, with MySQL's codes.
std::optional<std::string> FormatDateTime(DateTime time, std::string_view format);
std::optional<DateTime> ScanDateTime(std::string_view text, std::string_view format);
bool FormatHasTimeOfDay(std::string_view format);

// Durations as [-]hh:mm:ss, with as many hours as it takes.
std::string FormatDuration(int64_t seconds);
std::optional<int64_t> ScanDuration(std::string_view text);

// 0 for Mo, Mon or Monday, and so on.
std::optional<int> DaysSinceMondayOf(std::string_view name);

}  // namespace lechwe
