#include "catalog/partition_schedule.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <stdexcept>

#include "base/text.h"
#include "base/time_units.h"
#include "catalog/table_properties.h"
#include "schema/parse_value.h"

namespace lechwe {
namespace {

using Age = PartitionSchedule::Age;

// In lower case, and without what does not change a simple condition's meaning.
std::string Squeeze(std::string_view text) {
  std::string squeezed = LowerAscii(text);
  std::erase_if(squeezed, [](char c) { return std::string_view(" \t\r\n`()").contains(c); });
  return squeezed;
}

bool Consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// "7day" or "7days".
std::optional<Age> ParseDuration(std::string_view squeezed) {
  int32_t count = 0;
  const auto [end, error] = std::from_chars(squeezed.begin(), squeezed.end(), count);
  std::string_view word(end, squeezed.end());
  if (word.ends_with('s')) word.remove_suffix(1);
  const std::optional<TimeUnit> unit = FindTimeUnit(word);
  if (error != std::errc() || count < 1 || !unit) return std::nullopt;
  return Age{count, *unit};
}

// `column >= now - INTERVAL n unit`, in its common spellings.
std::optional<Age> ParseCondition(std::string_view squeezed, std::string_view column) {
  if (!Consume(squeezed, Squeeze(column)) || !Consume(squeezed, ">")) return std::nullopt;
  const bool keeps_boundary = Consume(squeezed, "=");
  const bool is_call = Consume(squeezed, "date_sub");
  const bool from_midnight = Consume(squeezed, "current_date") || Consume(squeezed, "curdate");
  if (!from_midnight && !Consume(squeezed, "now") && !Consume(squeezed, "current_timestamp")) {
    return std::nullopt;
  }
  if (!Consume(squeezed, is_call ? ",interval" : "-interval")) return std::nullopt;
  return ParseDuration(squeezed).transform(
      [&](const Age& age) { return Age{age.count, age.unit, from_midnight, keeps_boundary}; });
}

Status ReadExpiry(const TableDefinition& table, const ColumnSchema& column, PartitionSchedule& schedule) {
  if (const auto ttl = TextProperty(table, "partition_ttl"); ttl && !ttl->empty()) {
    const std::optional<Age> age = ParseDuration(Squeeze(*ttl));
    if (!age) {
      return Fail(ErrorKind::kInvalid, "partition_ttl takes a time such as '7 DAY' or '3 MONTH', not {}",
                  QuoteForMessage(*ttl));
    }
    schedule.ages.push_back(*age);
  }
  if (const auto text = TextProperty(table, "partition_retention_condition"); text && !text->empty()) {
    const std::optional<Age> age = ParseCondition(Squeeze(*text), column.name);
    if (!age) {
      return Fail(ErrorKind::kUnsupported,
                  "partition_retention_condition {} is not supported: it takes only the form "
                  "'{} >= CURRENT_DATE() - INTERVAL 3 MONTH'",
                  QuoteForMessage(*text), column.name);
    }
    schedule.ages.push_back(*age);
  }
  const int64_t live_number = NumberProperty(table, "partition_live_number").value_or(-1);
  if (live_number == 0) {
    return Fail(ErrorKind::kInvalid, "partition_live_number is at least 1, or -1 to keep every partition");
  }
  if (live_number > 0) schedule.live_number = live_number;
  return {};
}

Status ReadZone(std::string_view name, PartitionSchedule& schedule) {
  if (name.starts_with('+') || name.starts_with('-')) {
    if (const Result<Value> utc =
            ParseValue({TypeKind::kDateTime}, std::format("1970-01-01 00:00{}", name))) {
      schedule.zone_offset_micros = -ValueAs<int64_t>(*utc);
      return {};
    }
  }
  try {
    schedule.zone = std::chrono::locate_zone(name);
    return {};
  } catch (const std::runtime_error&) {
    return Fail(ErrorKind::kInvalid, "dynamic_partition.time_zone: unknown time zone {}",
                QuoteForMessage(name));
  }
}

Status ReadWindow(const TableDefinition& table, const ColumnSchema& column, PartitionSchedule& schedule) {
  constexpr size_t kMaxPrefix = 40;
  const auto text = [&](const std::string& name) { return TextProperty(table, "dynamic_partition." + name); };
  const auto number = [&](const std::string& name) {
    return NumberProperty(table, "dynamic_partition." + name);
  };
  if (table.has_lists() || table.partition_columns.size() != 1) {
    return Fail(ErrorKind::kInvalid, "dynamic_partition needs range partitions on one column");
  }
  if (table.partitioning == Partitioning::kByPeriod) {
    return Fail(ErrorKind::kUnsupported,
                "dynamic_partition is not supported where date_trunc makes the partitions: partition_ttl and "
                "partition_live_number expire those");
  }
  const std::optional<TimeUnit> unit = text("time_unit").and_then(FindTimeUnit);
  const std::optional<int64_t> end = number("end");
  if (!unit || !end) {
    return Fail(ErrorKind::kInvalid, "dynamic_partition.{} is required", unit ? "end" : "time_unit");
  }
  if (*unit == TimeUnit::kHour && column.type.kind == TypeKind::kDate) {
    return Fail(ErrorKind::kInvalid, "Column '{}' is a date; only a datetime can be partitioned by the hour",
                column.name);
  }
  if (const int64_t buckets = number("buckets").value_or(0); buckets != 0 && buckets != table.buckets) {
    return Fail(ErrorKind::kUnsupported,
                "dynamic_partition.buckets other than the table's {} is not supported", table.buckets);
  }
  PartitionSchedule::Window window{.period = {*unit}, .prefix = std::string(text("prefix").value_or("p"))};
  const auto is_plain = [](char c) { return c == '_' || IsDigit(c) || (c >= 'a' && c <= 'z'); };
  if (window.prefix.size() > kMaxPrefix || !std::ranges::all_of(LowerAscii(window.prefix), is_plain)) {
    return Fail(ErrorKind::kInvalid,
                "dynamic_partition.prefix takes up to {} letters, digits and underscores", kMaxPrefix);
  }
  window.period.first_day = static_cast<int>(
      number(*unit == TimeUnit::kWeek ? "start_day_of_week" : "start_day_of_month").value_or(1));
  window.first_kept = number("start").value_or(INT32_MIN);
  window.first_made = std::max(window.first_kept, -number("history_partition_num").value_or(0));
  window.last_made = *end;
  schedule.window = std::move(window);
  const std::optional<std::string_view> zone = text("time_zone");
  return zone ? ReadZone(*zone, schedule) : Status();
}

bool IsDynamic(const TableDefinition& table, std::string_view property) {
  return property.starts_with("dynamic_partition.") &&
         EqualsIgnoreCase(TextProperty(table, "dynamic_partition.enable").value_or("true"), "true");
}

}  // namespace

int64_t PartitionSchedule::LocalTime(int64_t now_micros) const {
  if (zone == nullptr) return now_micros + zone_offset_micros;
  const std::chrono::sys_seconds now{std::chrono::seconds(now_micros / kMicrosPerSecond)};
  return now_micros + (zone->get_info(now).offset.count() * kMicrosPerSecond);
}

Result<std::optional<PartitionSchedule>> ReadPartitionSchedule(const TableDefinition& table) {
  const auto names = std::views::keys(table.properties);
  const auto asking = std::ranges::find_if(
      names, [&](std::string_view name) { return name.starts_with("partition_") || IsDynamic(table, name); });
  if (asking == names.end()) return std::nullopt;
  if (table.partition_columns.empty() ||
      !TickMicros(table.schema.column(table.partition_columns.front()).type)) {
    return Fail(ErrorKind::kUnsupported,
                "The property '{}' is supported only where the first partition column is a DATE or DATETIME",
                *asking);
  }
  const ColumnSchema& column = table.schema.column(table.partition_columns.front());
  PartitionSchedule schedule;
  TRY(ReadExpiry(table, column, schedule));
  // Names are in order, so these come before those of expiry.
  if (IsDynamic(table, *asking)) TRY(ReadWindow(table, column, schedule));
  return schedule;
}

}  // namespace lechwe
