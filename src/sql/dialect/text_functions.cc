#include "sql/dialect/text_functions.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <limits>

#include "base/text.h"
#include "schema/parse_value.h"

namespace lechwe {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

bool StartsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

int64_t CountCharacters(std::string_view text) { return std::ranges::count_if(text, StartsCharacter); }

// The bytes in the first `characters` characters.
size_t BytesIn(std::string_view text, int64_t characters) {
  size_t bytes = 0;
  while (bytes < text.size() && (!StartsCharacter(text[bytes]) || characters-- > 0)) ++bytes;
  return bytes;
}

// Unlike string_view::find, takes linear time whatever the text.
size_t Find(std::string_view text, std::string_view needle, size_t from) {
  if (from > text.size()) return kNotFound;
  const void* found = memmem(text.data() + from, text.size() - from, needle.data(), needle.size());
  return found == nullptr ? kNotFound : static_cast<const char*>(found) - text.data();
}

// The offset of occurrence `count` of `needle`, which is not empty; from the end if `count` is negative. The
// next is sought `step` bytes on.
size_t FindOccurrence(std::string_view text, std::string_view needle, int64_t count, size_t step) {
  if (count < 0) {
    const std::string reversed(text.rbegin(), text.rend());
    const size_t offset = FindOccurrence(reversed, std::string(needle.rbegin(), needle.rend()),
                                         -std::max(count, -std::numeric_limits<int64_t>::max()), step);
    return offset == kNotFound ? kNotFound : text.size() - offset - needle.size();
  }
  size_t offset = Find(text, needle, 0);
  while (--count > 0 && offset != kNotFound) offset = Find(text, needle, offset + step);
  return offset;
}

std::optional<std::string> Pad(std::string_view text, int64_t length, std::string_view padding,
                               bool on_left) {
  if (length < 0 || length > kMaxVarcharLength) return std::nullopt;
  const int64_t missing = length - CountCharacters(text);
  const int64_t unit = CountCharacters(padding);
  if (missing <= 0 || unit == 0) return std::string(Substring(text, 1, length));
  std::optional<std::string> padded = RepeatText(padding, missing / unit);
  if (padded) {
    padded->append(Substring(padding, 1, missing % unit)).insert(on_left ? padded->size() : 0, text);
  }
  return padded;
}

}  // namespace

std::string_view Substring(std::string_view text, int64_t position, int64_t length) {
  if (position < 0) position += CountCharacters(text) + 1;
  if (position <= 0 || length <= 0) return "";
  text.remove_prefix(BytesIn(text, position - 1));
  return text.substr(0, BytesIn(text, length));
}

std::string_view Right(std::string_view text, int64_t length) {
  return length <= 0 ? "" : text.substr(BytesIn(text, CountCharacters(text) - length));
}

std::optional<std::string_view> SubstringIndex(std::string_view text, std::string_view delimiter,
                                               int64_t count) {
  if (count == 0 || delimiter.empty()) return std::nullopt;
  const size_t offset = FindOccurrence(text, delimiter, count, delimiter.size());
  if (offset == kNotFound) return text;
  return count > 0 ? text.substr(0, offset) : text.substr(offset + delimiter.size());
}

std::string_view SplitPart(std::string_view text, std::string_view delimiter, int64_t part) {
  if (part == 0) return "";
  if (delimiter.empty()) return Substring(text, part, 1);
  const int64_t direction = part > 0 ? 1 : -1;
  if (part != direction) {
    const size_t offset = FindOccurrence(text, delimiter, part - direction, delimiter.size());
    if (offset == kNotFound) return "";
    text = part > 0 ? text.substr(offset + delimiter.size()) : text.substr(0, offset);
  }
  return SubstringIndex(text, delimiter, direction).value_or("");
}

int32_t Locate(std::string_view needle, std::string_view text, int64_t from) {
  if (from <= 0 || (from > 1 && from > CountCharacters(text))) return 0;
  const size_t offset = Find(text, needle, BytesIn(text, from - 1));
  return offset == kNotFound ? 0 : static_cast<int32_t>(CountCharacters(text.substr(0, offset))) + 1;
}

int64_t PositionOfOccurrence(std::string_view text, std::string_view needle, int64_t occurrence) {
  if (occurrence == 0) return 0;
  const size_t offset = needle.empty() ? 0 : FindOccurrence(text, needle, occurrence, 1);
  return offset == kNotFound ? 0 : CountCharacters(text.substr(0, offset)) + 1;
}

int32_t FindInSet(std::string_view item, std::string_view items) {
  for (int32_t position = 1;; ++position) {
    const size_t comma = items.find(',');
    if (items.substr(0, comma) == item) return position;
    if (comma == kNotFound) return 0;
    items.remove_prefix(comma + 1);
  }
}

std::optional<std::string> PadLeft(std::string_view text, int64_t length, std::string_view padding) {
  return Pad(text, length, padding, true);
}

std::optional<std::string> PadRight(std::string_view text, int64_t length, std::string_view padding) {
  return Pad(text, length, padding, false);
}

std::optional<std::string> RepeatText(std::string_view text, int64_t count) {
  if (text.empty() || count <= 0) return "";
  if (static_cast<uint64_t>(count) > kMaxVarcharLength / text.size()) return std::nullopt;
  std::string repeated;
  repeated.reserve(text.size() * count);
  while (count-- > 0) repeated += text;
  return repeated;
}

std::string ReverseText(std::string_view text) {
  std::string reversed(text.size(), '\0');
  while (!text.empty()) {
    const size_t bytes = BytesIn(text, 1);
    text.copy(&reversed[text.size() - bytes], bytes);
    text.remove_prefix(bytes);
  }
  return reversed;
}

std::string BytesFromHex(std::string_view digits) {
  if (digits.size() % 2 != 0) return "";
  std::string bytes;
  for (const char* pair = digits.begin(); pair != digits.end(); pair += 2) {
    uint8_t byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return "";
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

// A negative base means that numbers on that side are signed.
std::optional<std::string> ConvertBase(std::string_view digits, int64_t from_base, int64_t to_base) {
  const auto is_base = [](int64_t base) { return (base >= 2 && base <= 36) || (base <= -2 && base >= -36); };
  if (!is_base(from_base) || !is_base(to_base)) return std::nullopt;
  digits = TrimSpaces(digits);
  const bool is_negative = digits.starts_with('-');
  if (is_negative || digits.starts_with('+')) digits.remove_prefix(1);
  uint64_t number = 0;
  if (std::from_chars(digits.begin(), digits.end(), number, static_cast<int>(std::abs(from_base))).ec ==
      std::errc::result_out_of_range) {
    number = std::numeric_limits<uint64_t>::max();
  }
  if (from_base < 0) number = std::min(number, (uint64_t{1} << 63) - (is_negative ? 0 : 1));
  if (is_negative) number = -number;
  std::array<char, 66> out{};
  const auto base = static_cast<int>(std::abs(to_base));
  const char* end = to_base < 0
                        ? std::to_chars(out.begin(), out.end(), static_cast<int64_t>(number), base).ptr
                        : std::to_chars(out.begin(), out.end(), number, base).ptr;
  return UpperAscii({out.cbegin(), end});
}

std::optional<Int128> IntegerFromText(std::string_view text) {
  static const ValueParser kParser(Type{.kind = TypeKind::kLargeInt});
  Int128 number = 0;
  const bool looks_whole =
      std::ranges::none_of(text, [](char c) { return c == '.' || LowerAscii(c) == 'e'; });
  return looks_whole && kParser.Parse(text, number) == ParseFault::kNone ? std::optional(number)
                                                                         : std::nullopt;
}

std::optional<double> DoubleFromText(std::string_view text) {
  static const ValueParser kParser(Type{.kind = TypeKind::kDouble});
  double number = 0;
  return kParser.Parse(text, number) == ParseFault::kNone ? std::optional(number) : std::nullopt;
}

std::optional<bool> BooleanFromText(std::string_view text) {
  if (EqualsIgnoreCase(TrimSpaces(text), "true")) return true;
  if (EqualsIgnoreCase(TrimSpaces(text), "false")) return false;
  return IntegerFromText(text).transform([](Int128 number) { return number != 0; });
}

}  // namespace lechwe
