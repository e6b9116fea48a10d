#include "text/column_profile.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "base/time_units.h"
#include "schema/parse_value.h"
#include "text/quick_parse.h"

namespace lechwe {
namespace {

constexpr size_t kDigitsOfDouble = 15;     // Every number this short survives, if it is in range.
constexpr size_t kMostPrintedDigits = 19;  // NumPy prints as many.

// A short cut for SurvivesAsDouble, which may say no to a number that does survive. It measures how far the
// nearest DOUBLE lies from the number, in units of the last digit.
bool PlainlySurvives(const NumberText& number) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  // With these bounds the operands are exact, and rounding adds less than 0.01 to the distance.
  constexpr uint64_t kMostDigits = 100'000'000'000'000'000;
  static constexpr auto kPowersOfTen = [] {
    std::array<long double, 28> powers{1};
    for (size_t power = 1; power < powers.size(); ++power) powers[power] = powers[power - 1] * 10;
    return powers;
  }();
  const int64_t scale = std::ssize(number.fraction) - number.exponent.value_or(0);
  if (scale < 0 || scale >= std::ssize(kPowersOfTen)) return false;
  uint64_t digits = 0;
  for (std::string_view part : {number.whole, number.fraction}) {
    constexpr uint64_t kEightPlaces = 100'000'000;
    for (uint64_t eight = 0; part.size() >= 8; part.remove_prefix(8)) {
      if (digits >= kMostDigits / kEightPlaces || !QuickEightDigits(part.data(), 8, eight)) return false;
      digits = digits * kEightPlaces + eight;
    }
    for (const char digit : part) {
      digits = digits * 10 + (digit - '0');
      if (digits >= kMostDigits) return false;
    }
  }
  const long double exact = static_cast<long double>(static_cast<int64_t>(digits)) / kPowersOfTen[scale];
  return std::abs(exact - static_cast<double>(exact)) * kPowersOfTen[scale] < 0.49L;
}

// Whether the nearest DOUBLE prints as `text` does, to as many digits as that has.
bool SurvivesAsDouble(std::string_view text, const NumberText& number, std::string& scratch) {
  if (!number.exponent && number.whole.size() + number.fraction.size() <= kDigitsOfDouble) return true;
  if (PlainlySurvives(number)) return true;
  double value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ec != std::errc{}) return false;
  scratch.assign(number.whole).append(number.fraction);
  const size_t first = scratch.find_first_not_of('0');
  if (first == std::string::npos) return true;
  const std::string_view digits(&scratch[first], scratch.find_last_not_of('0') + 1 - first);
  if (digits.size() > kMostPrintedDigits) return false;

  std::array<char, 64> buffer{};
  const auto prints_alike = [&](auto... precision) {
    const auto [end, error] = std::to_chars(buffer.begin(), buffer.end(), std::abs(value),
                                            std::chars_format::scientific, precision...);
    if (error != std::errc{}) return false;
    return std::string_view(buffer.begin(),
                            std::remove(buffer.begin(), std::find(buffer.begin(), end, 'e'), '.')) == digits;
  };
  // Exporters print either the shortest digits that identify a DOUBLE, or a fixed number of them.
  return prints_alike() || prints_alike(static_cast<int>(digits.size()) - 1);
}

// Microseconds since 1970. Not for 20240102 or 2024.1.2, which may well be a number or a version.
std::optional<int64_t> ParseUnmistakableTime(std::string_view text) {
  if (text.size() < 8 || (text[4] != '-' && text[4] != '/')) return std::nullopt;
  int64_t time = 0;
  if (QuickDate(text, time)) return time * kMicrosPerDay;
  if (QuickDateTime(text, time)) return time;
  const bool valid = ValueParser({.kind = TypeKind::kDateTime}).Parse(text, time) == ParseFault::kNone;
  return valid ? std::optional(time) : std::nullopt;
}

}  // namespace

void ColumnProfile::Add(std::span<const Field> fields, const Spelling& spelling) {
  constexpr size_t kExampleBytes = 40;
  std::string scratch;
  for (const Field& field : fields) longest_ = std::max<size_t>(longest_, field.size);
  // The fields that came with the first text were looked at, which is enough to tell whether it is the odd
  // one.
  if ((forms_ & kText) != 0) return;
  const bool digits_are_numbers = !spelling.has_date_formats();
  for (const Field& field : fields) {
    if (field.is_null()) continue;
    uint64_t ignored = 0;
    if (field.kind != FieldKind::kJsonString && field.size <= kDigitsOfDouble && digits_are_numbers &&
        QuickDigits(field.text(), ignored) && (field.data[0] != '0' || field.size == 1)) {
      forms_ |= kBigInt;
      whole_digits_ = std::max<int64_t>(whole_digits_, field.size);
      continue;
    }
    const int form = Classify(field, spelling, scratch);
    if (form == kText && (forms_ & kText) == 0) first_text_ = field.text().substr(0, kExampleBytes);
    forms_ |= form;
  }
}

int ColumnProfile::Classify(const Field& field, const Spelling& spelling, std::string& scratch) {
  const std::string_view text = TrimSpaces(field.text());
  const bool json_string = field.kind == FieldKind::kJsonString;
  if (!json_string && spelling.SpellsNull(text)) return 0;
  if (field.kind != FieldKind::kJsonLiteral) {
    std::optional<int64_t> time = spelling.ParseByDateFormats(text);
    if (!time && spelling.accepts_standard_dates()) time = ParseUnmistakableTime(text);
    if (time) return *time % kMicrosPerDay == 0 && !text.contains(':') ? kDate : kDateTime;
  }
  if (json_string) return kText;
  if (EqualsIgnoreCase(text, "true") || EqualsIgnoreCase(text, "false")) return kBoolean;
  return ClassifyNumber(spelling.StandardNumber(field, scratch));
}

int ColumnProfile::ClassifyNumber(std::string_view text) {
  const std::optional<NumberText> number = SplitNumber(text);
  if (!number) {
    text.remove_prefix(text.starts_with('-') ? 1 : 0);
    const bool special =
        EqualsIgnoreCase(text, "nan") || EqualsIgnoreCase(text, "inf") || EqualsIgnoreCase(text, "infinity");
    return special ? kNonFinite : kText;
  }
  // A number would lose the plus of a telephone number and the zeros of a postcode.
  if (text.starts_with('+') || (number->whole.size() > 1 && number->whole.front() == '0')) return kText;
  const int64_t exponent = number->exponent.value_or(0);
  whole_digits_ = std::max(whole_digits_, (number->whole == "0" ? 0 : std::ssize(number->whole)) + exponent);
  scale_ = std::max(scale_, std::ssize(number->fraction) - exponent);
  const int inexact = (forms_ & kInexact) != 0 || SurvivesAsDouble(text, *number, digits_) ? 0 : kInexact;
  if (!IsDigit(text.back()) || !number->fraction.empty() || number->exponent) return kFraction | inexact;
  Int128 value = 0;
  if (ValueParser({.kind = TypeKind::kLargeInt}).Parse(text, value) != ParseFault::kNone) {
    return kFraction | inexact;
  }
  return (value == static_cast<int64_t>(value) ? kBigInt : kLargeInt) | inexact;
}

void ColumnProfile::Merge(const ColumnProfile& later) {
  if ((forms_ & kText) == 0) first_text_ = later.first_text_;
  forms_ |= later.forms_;
  whole_digits_ = std::max(whole_digits_, later.whole_digits_);
  scale_ = std::max(scale_, later.scale_);
  longest_ = std::max(longest_, later.longest_);
}

Type ColumnProfile::BestType(bool is_key) const {
  const auto only = [&](int forms) { return forms_ != 0 && (forms_ & ~forms) == 0; };
  constexpr int kFinite = kBigInt | kLargeInt | kFraction;
  if (only(kBoolean)) return {.kind = TypeKind::kBoolean};
  if (only(kDate)) return {.kind = TypeKind::kDate};
  if (only(kDate | kDateTime)) return {.kind = TypeKind::kDateTime};
  if (only(kBigInt | kInexact)) return {.kind = TypeKind::kBigInt};
  if (only(kBigInt | kLargeInt | kInexact)) return {.kind = TypeKind::kLargeInt};
  // Alone, Nan and Inf are more likely names.
  if (!is_key && only(kFinite | kNonFinite) && !only(kNonFinite)) return {.kind = TypeKind::kDouble};
  if (only(kFinite | kInexact) && whole_digits_ + scale_ <= kMaxDecimalPrecision) {
    return {
        .kind = TypeKind::kDecimal, .precision = kMaxDecimalPrecision, .scale = static_cast<uint8_t>(scale_)};
  }
  return {.kind = TypeKind::kVarchar,
          .length = longest_ <= kStringLength ? kStringLength : kMaxVarcharLength};
}

bool LooksLikeValue(std::string_view text, const Spelling& spelling) {
  const Buffer padded(text);
  const Field field = Field::Of(padded.view(), FieldKind::kBare);
  ColumnProfile profile;
  profile.Add({&field, 1}, spelling);
  return !profile.BestType().is_text() || SplitNumber(text) ||
         (std::ranges::any_of(text, IsDigit) && !spelling.SuggestOption(text).empty());
}

}  // namespace lechwe
