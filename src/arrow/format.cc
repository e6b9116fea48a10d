#include "arrow/format.h"

#include <array>
#include <charconv>
#include <ranges>
#include <vector>

#include "base/time_units.h"
#include "schema/parse_value.h"

namespace lechwe {
namespace {

using enum ArrowStorage;

constexpr Type kText{.kind = TypeKind::kVarchar, .length = kMaxVarcharLength};
constexpr Type kBinary{.kind = TypeKind::kVarbinary, .length = kMaxVarcharLength};
constexpr Type kDateTime{TypeKind::kDateTime};

constexpr ArrowFormat Timestamps(int64_t ticks_per_second) {
  return {.values = {kSigned, 8}, .type = kDateTime, .ticks_per_second = ticks_per_second};
}

// By how their format strings begin. A timestamp counts from 1970 in UTC whatever zone follows its colon.
constexpr auto kPlainFormats = std::to_array<std::pair<std::string_view, ArrowFormat>>({
    {"n", {{kNull}, kText}},
    {"b", {{kBits}, {TypeKind::kBoolean}}},
    {"c", {{kSigned, 1}, {TypeKind::kTinyInt}}},
    {"s", {{kSigned, 2}, {TypeKind::kSmallInt}}},
    {"i", {{kSigned, 4}, {TypeKind::kInt}}},
    {"l", {{kSigned, 8}, {TypeKind::kBigInt}}},
    {"_pli128", {{kSigned, 16}, {TypeKind::kLargeInt}}},  // Polars' own.
    {"C", {{kUnsigned, 1}, {TypeKind::kSmallInt}}},
    {"S", {{kUnsigned, 2}, {TypeKind::kInt}}},
    {"I", {{kUnsigned, 4}, {TypeKind::kBigInt}}},
    {"L", {{kUnsigned, 8}, {TypeKind::kLargeInt}}},
    {"e", {{kFloat, 2}, {TypeKind::kFloat}}},
    {"f", {{kFloat, 4}, {TypeKind::kFloat}}},
    {"g", {{kFloat, 8}, {TypeKind::kDouble}}},
    {"u", {{kOffsets, 4}, kText}},
    {"U", {{kOffsets, 8}, kText}},
    {"vu", {{kViews}, kText}},
    {"z", {{kOffsets, 4}, kBinary}},
    {"Z", {{kOffsets, 8}, kBinary}},
    {"vz", {{kViews}, kBinary}},
    {"tdD", {{kSigned, 4}, {TypeKind::kDate}}},
    {"tdm", {{kSigned, 8}, {TypeKind::kDate}, kDateTime, 1'000}},
    {"tss:", Timestamps(1)},
    {"tsm:", Timestamps(1'000)},
    {"tsu:", Timestamps(kMicrosPerSecond)},
    {"tsn:", Timestamps(1'000 * kMicrosPerSecond)},
});

constexpr auto kRefusedFormats = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"+l", "list"},
    {"+L", "list"},
    {"+v", "list view"},
    {"+w", "fixed-size list"},
    {"+s", "struct"},
    {"+m", "map"},
    {"+u", "union"},
    {"+r", "run-end encoded"},
    {"tt", "time of day"},
    {"tD", "duration"},
    {"ti", "interval"},
});

std::unexpected<Error> Refuse(std::string_view name) {
  return Fail(ErrorKind::kUnsupported, "the Arrow type {} is not supported", name);
}

// Of a list with commas. Empty if it is anything else.
std::vector<int> ParseNumbers(std::string_view text) {
  std::vector<int> numbers;
  for (const auto part : std::views::split(text, ',')) {
    const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), numbers.emplace_back());
    if (error != std::errc{} || end != part.data() + part.size()) return {};
  }
  return numbers;
}

Result<ArrowFormat> ParseDecimal(int precision, int scale, int bits) {
  if (precision < 1 || precision > kMaxDecimalPrecision || scale < 0 || scale > precision ||
      (bits != 32 && bits != 64 && bits != 128 && bits != 256)) {
    return Refuse(std::format("decimal{}({}, {})", bits, precision, scale));
  }
  const Type type{TypeKind::kDecimal, static_cast<uint8_t>(precision), static_cast<uint8_t>(scale)};
  return ArrowFormat{{kSigned, static_cast<uint32_t>(bits / 8)},
                     type,
                     {TypeKind::kDecimal, kMaxDecimalPrecision, type.scale}};
}

// Metadata is a count, and then keys and values, each after its length.
std::string_view ExtensionName(const char* metadata) {
  if (metadata == nullptr) return {};
  const auto take_number = [&] { return LoadUnaligned<int32_t>(std::exchange(metadata, metadata + 4)); };
  const auto take_text = [&] {
    const int32_t size = take_number();
    return std::string_view(std::exchange(metadata, metadata + size), size);
  };
  for (int32_t pairs = take_number(); pairs > 0; --pairs) {
    const std::string_view key = take_text();
    const std::string_view value = take_text();
    if (key == "ARROW:extension:name") return value;
  }
  return {};
}

Result<ArrowFormat> ParseValues(const ArrowSchema& schema) {
  // Other extensions' storage would mislead: a pandas period is stored as an integer.
  const std::string_view extension = ExtensionName(schema.metadata);
  if (!extension.empty() && extension != "arrow.json" && extension != "arrow.uuid") return Refuse(extension);

  const std::string_view text = schema.format;
  for (const auto& [start, format] : kPlainFormats) {
    if (start.ends_with(':') ? text.starts_with(start) : text == start) return format;
  }
  for (const auto& [start, name] : kRefusedFormats) {
    if (text.starts_with(start)) return Refuse(name);
  }
  const std::vector<int> numbers = ParseNumbers(text.substr(text.find(':') + 1));
  if (text.starts_with("d:") && numbers.size() >= 2) {
    return ParseDecimal(numbers[0], numbers[1], numbers.size() > 2 ? numbers[2] : 128);
  }
  if (text.starts_with("w:") && numbers.size() == 1 && numbers[0] >= 0) {
    return ArrowFormat{{kFixedBytes, static_cast<uint32_t>(numbers[0])}, kBinary};
  }
  return Refuse(QuoteForMessage(text));
}

}  // namespace

Result<ArrowFormat> ParseArrowFormat(const ArrowSchema& schema) {
  const ArrowFormat own = TRY(ParseValues(schema));
  if (schema.dictionary == nullptr) return own;
  if (!own.type.is_integer() || own.values.width > 8)
    return Refuse("dictionary with indices that are not integers");
  if (schema.dictionary->dictionary != nullptr) return Refuse("dictionary of dictionaries");
  ArrowFormat format = TRY(ParseValues(*schema.dictionary));
  format.indices = own.values;
  return format;
}

std::string ArrowFormatOf(const Type& type) {
  switch (type.kind) {
    case TypeKind::kBoolean: return "b";
    case TypeKind::kTinyInt: return "c";
    case TypeKind::kSmallInt: return "s";
    case TypeKind::kInt: return "i";
    case TypeKind::kBigInt: return "l";
    case TypeKind::kLargeInt: return "d:38,0";  // The only 128-bit type that every consumer knows.
    case TypeKind::kFloat: return "f";
    case TypeKind::kDouble: return "g";
    case TypeKind::kDecimal: return std::format("d:{},{}", type.precision, type.scale);
    case TypeKind::kDate: return "tdD";
    case TypeKind::kDateTime: return "tsu:";
    case TypeKind::kChar:
    case TypeKind::kVarchar: return "u";
    case TypeKind::kVarbinary: return "z";
  }
  std::unreachable();
}

}  // namespace lechwe
