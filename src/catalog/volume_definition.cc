#include "catalog/volume_definition.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "base/text.h"
#include "base/time_units.h"
#include "catalog/names.h"
#include "schema/parse_value.h"

namespace lechwe {
namespace {

constexpr size_t kMaxVolumeName = 256;
constexpr const char* kEnabled = "enabled";
constexpr const char* kGrace = "vacuum_grace_sec";
constexpr int64_t kDefaultGraceMicros = 30 * kMicrosPerMinute;

std::optional<uint32_t> Seconds(std::string_view text) {
  uint32_t seconds = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds);
  return error == std::errc() && end == text.end() ? std::optional(seconds) : std::nullopt;
}

Status CheckProperty(const std::string& name, std::string_view value) {
  if (name == kEnabled) {
    if (EqualsIgnoreCase(value, "true") || EqualsIgnoreCase(value, "false")) return {};
    return Fail(ErrorKind::kInvalid, "The property '{}' takes true or false", name);
  }
  if (name == kGrace) {
    if (Seconds(value)) return {};
    return Fail(ErrorKind::kInvalid, "The property '{}' takes a whole number of seconds", name);
  }
  if (IsBucketSetting(name)) return {};
  // With quotes left out, a key can end up in the name.
  return Fail(ErrorKind::kUnsupported, "The property {} is not supported for a storage volume",
              QuoteForMessage(name.substr(0, name.find_first_of("=:"))));
}

}  // namespace

bool IsSecretProperty(std::string_view name) {
  constexpr std::array kSecrets = {"aws.s3.access_key", "aws.s3.secret_key", "aws.s3.session_token",
                                   "aws.s3.external_id"};
  return std::ranges::contains(kSecrets, name);
}

bool IsBucketSetting(std::string_view name) { return name.starts_with("aws.s3."); }

Status CheckVolume(const VolumeDefinition& volume) {
  TRY(CheckName("storage volume", volume.name, kMaxVolumeName));
  for (const auto& [name, value] : volume.properties) TRY(CheckProperty(name, value));
  return {};
}

bool IsEnabled(const VolumeDefinition& volume) {
  const auto found = volume.properties.find(kEnabled);
  return found == volume.properties.end() || EqualsIgnoreCase(found->second, "true");
}

int64_t GraceMicros(const VolumeDefinition& volume) {
  const auto found = volume.properties.find(kGrace);
  return found == volume.properties.end() ? kDefaultGraceMicros
                                          : Seconds(found->second).value_or(0) * kMicrosPerSecond;
}

}  // namespace lechwe
