#include "sql/statements/table_properties.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text.h"
#include "schema/parse_value.h"

namespace lechwe {
namespace {

constexpr std::string_view kAnyText = "any text";
constexpr std::string_view kCount = "a whole number";
constexpr std::string_view kFlag = "true|false";

struct KeptProperty {
  std::string_view name;
  std::string_view values;  // kAnyText, kCount, or the choices.
};

constexpr auto kKeptProperties = std::to_array<KeptProperty>({
    {"bloom_filter_columns", kAnyText},
    {"bucket_size", kCount},
    {"colocate_with", kAnyText},
    {"compression", "LZ4|LZ4_FRAME|ZSTD|ZLIB|SNAPPY"},
    {"datacache.enable", "true"},
    {"datacache.partition_duration", kAnyText},
    {"enable_async_write_back", "false"},
    {"enable_persistent_index", kFlag},
    {"fast_schema_evolution", kFlag},
    {"file_bundling", kFlag},
    {"in_memory", kFlag},
    {"persistent_index_type", "LOCAL|CLOUD_NATIVE"},
    {"replicated_storage", kFlag},
    {"replication_num", kCount},
    {"storage_format", "DEFAULT|V2"},
    {"storage_medium", "HDD|SSD"},
    {"storage_volume", "builtin_storage_volume"},
    {"write_quorum", "MAJORITY|ONE|ALL"},
});

bool Allows(std::string_view values, std::string_view value) {
  if (values == kAnyText) return true;
  if (values == kCount) return !value.empty() && std::ranges::all_of(value, IsDigit);
  return std::ranges::any_of(std::views::split(values, '|'),
                             [&](auto choice) { return EqualsIgnoreCase(std::string_view(choice), value); });
}

}  // namespace

Status CheckTableProperty(std::string_view name, std::string_view value) {
  const auto* kept = std::ranges::find(kKeptProperties, name, &KeptProperty::name);
  if (kept == kKeptProperties.end()) {
    return Fail(ErrorKind::kUnsupported, "the property {} is not supported", QuoteForMessage(name));
  }
  // A codec may carry a level: zstd(3).
  if (Allows(kept->values, name == "compression" ? value.substr(0, value.find('(')) : value)) return {};
  return Fail(ErrorKind::kUnsupported, "{} is not supported for the property '{}', which takes {}",
              QuoteForMessage(value), name, kept->values);
}

}  // namespace lechwe
