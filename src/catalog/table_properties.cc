#include "catalog/table_properties.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>

#include "base/text.h"
#include "schema/parse_value.h"

namespace lechwe {
namespace {

constexpr std::string_view kAnyText = "any text";
constexpr std::string_view kNumber = "a whole number";
constexpr std::string_view kFlag = "true|false";

struct KnownProperty {
  std::string_view name;
  std::string_view values;  // kAnyText, kNumber, or the choices.
  int64_t least = 0;        // Of a number.
  int64_t most = INT64_MAX;
};

constexpr auto kKnownProperties = std::to_array<KnownProperty>({
    {"bloom_filter_columns", kAnyText},
    {"bucket_size", kNumber},
    {"colocate_with", kAnyText},
    {"compression", "LZ4|LZ4_FRAME|ZSTD|ZLIB|SNAPPY"},
    {"datacache.enable", kFlag},
    {"datacache.partition_duration", kAnyText},
    {"durability", "log|bucket"},
    {"dynamic_partition.buckets", kNumber, 0, kMaxTablets},
    {"dynamic_partition.enable", kFlag},
    {"dynamic_partition.end", kNumber, 0, 500},
    {"dynamic_partition.history_partition_num", kNumber, 0, 500},
    {"dynamic_partition.prefix", kAnyText},
    {"dynamic_partition.replication_num", kNumber},
    {"dynamic_partition.start", kNumber, INT32_MIN, -1},
    {"dynamic_partition.start_day_of_month", kNumber, 1, 28},
    {"dynamic_partition.start_day_of_week", kNumber, 1, 7},
    {"dynamic_partition.time_unit", "HOUR|DAY|WEEK|MONTH|YEAR"},
    {"dynamic_partition.time_zone", kAnyText},
    {"enable_async_write_back", "false"},
    {"enable_persistent_index", kFlag},
    {"fast_schema_evolution", kFlag},
    {"file_bundling", kFlag},
    {"history_max_age_sec", kNumber, 0, INT32_MAX},
    {"in_memory", kFlag},
    {"partition_live_number", kNumber, -1, INT32_MAX},
    {"partition_retention_condition", kAnyText},
    {"partition_ttl", kAnyText},
    {"persistent_index_type", "LOCAL|CLOUD_NATIVE"},
    {"replicated_storage", kFlag},
    {"replication_num", kNumber},
    {"storage_format", "DEFAULT|V2"},
    {"storage_medium", "HDD|SSD"},
    {"storage_volume", kAnyText},
    {"write_quorum", "MAJORITY|ONE|ALL"},
});

std::optional<int64_t> WholeNumber(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

bool Allows(const KnownProperty& property, std::string_view value) {
  if (property.values == kAnyText) return true;
  if (property.values == kNumber) {
    const std::optional<int64_t> number = WholeNumber(value);
    return number && *number >= property.least && *number <= property.most;
  }
  return std::ranges::any_of(std::views::split(property.values, '|'),
                             [&](auto choice) { return EqualsIgnoreCase(std::string_view(choice), value); });
}

}  // namespace

Status CheckTableProperty(std::string_view name, std::string_view value) {
  const auto* known = std::ranges::find(kKnownProperties, name, &KnownProperty::name);
  if (known == kKnownProperties.end()) {
    return Fail(ErrorKind::kUnsupported, "the property {} is not supported", QuoteForMessage(name));
  }
  // A codec may carry a level: zstd(3).
  if (Allows(*known, name == "compression" ? value.substr(0, value.find('(')) : value)) return {};
  return Fail(ErrorKind::kUnsupported, "{} is not supported for the property '{}', which takes {}{}",
              QuoteForMessage(value), name, known->values,
              known->most == INT64_MAX ? "" : std::format(" from {} to {}", known->least, known->most));
}

std::optional<std::string_view> TextProperty(const TableDefinition& table, std::string_view name) {
  const auto found = table.properties.find(std::string(name));
  if (found == table.properties.end()) return std::nullopt;
  return found->second;
}

std::optional<int64_t> NumberProperty(const TableDefinition& table, std::string_view name) {
  return TextProperty(table, name).and_then(WholeNumber);
}

bool UsesDiskCache(const TableDefinition& table) {
  return EqualsIgnoreCase(TextProperty(table, "datacache.enable").value_or("true"), "true");
}

bool WaitsForBucket(const TableDefinition& table) {
  return EqualsIgnoreCase(TextProperty(table, "durability").value_or(""), "bucket");
}

}  // namespace lechwe
