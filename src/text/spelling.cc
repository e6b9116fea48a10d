#include "text/spelling.h"

#include <absl/strings/str_replace.h>
#include <absl/time/time.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/time_units.h"
#include "schema/parse_value.h"

namespace lechwe {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kTypographicMinus = "\u2212";

bool IsTemporal(const Type& type) { return type.kind == TypeKind::kDate || type.kind == TypeKind::kDateTime; }

bool IsAnyOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return EqualsIgnoreCase(text, word); });
}

// Rewrites 1.234,5 or 1 234,5 (or, if `decimal_mark` is a point, 1,234.5) as 1234.5. A grouping mark that is
// not before three digits could only be a decimal mark, so it is refused.
bool Ungroup(std::string_view text, char decimal_mark, std::string& out) {
  const std::array<std::string_view, 4> marks = {decimal_mark == ',' ? "." : ",", " ", "\u00a0", "\u202f"};
  out.clear();
  if (text.starts_with(kTypographicMinus)) {
    out += '-';
    text.remove_prefix(kTypographicMinus.size());
  }
  size_t digits = 0;  // Since the last mark.
  bool grouped = false;
  while (!text.empty() && text.front() != decimal_mark) {
    const auto* mark = std::ranges::find_if(marks, [&](auto each) { return text.starts_with(each); });
    if (mark == marks.end()) {
      digits += IsDigit(text.front()) ? 1 : 0;
      out += text.front();
      text.remove_prefix(1);
      continue;
    }
    if (grouped ? digits != 3 : digits == 0 || digits > 3 || out[out.size() - digits] == '0') return false;
    grouped = true;
    digits = 0;
    text.remove_prefix(mark->size());
  }
  if (!text.empty()) out.append(".").append(text.substr(1));
  return !grouped || digits == 3;
}

bool IsNumberWith(std::string_view text, char decimal_mark) {
  std::string plain;
  return Ungroup(text, decimal_mark, plain) && SplitNumber(plain);
}

// 31/01/2024, 1-31-24, 31 Jan 2024.
bool LooksLikeLocalDate(std::string_view text) {
  const size_t first = text.find_first_not_of(kDigits);
  if (first == 0 || first > 2 || !std::string_view("/.- ").contains(text[first])) return false;
  const size_t second = text.find(text[first], first + 1);
  if (second == std::string_view::npos || second > first + 4) return false;
  const std::string_view rest = text.substr(second + 1);
  const std::string_view year = rest.substr(0, rest.find(' '));
  return (year.size() == 4 || (year.size() == 2 && text[first] == '/')) && std::ranges::all_of(year, IsDigit);
}

}  // namespace

Spelling::Spelling(const FileOptions& options) : options_(options) {
  for (const std::string& format : options.date_formats) {
    // Abseil's %Y would read 1/2/24 as the year 24.
    date_formats_.push_back(absl::StrReplaceAll(format, {{"%%", "%%"}, {"%Y", "%E4Y"}, {"%f", "%E*f"}}));
    if (format.starts_with("%Y") && format.find("%d") < format.find("%m")) accepts_standard_dates_ = false;
  }
}

bool Spelling::IsStandardFor(const Type& type) const {
  return IsTemporal(type) ? date_formats_.empty() : !options_.decimal_comma;
}

bool Spelling::SpellsNull(std::string_view text) const {
  text = TrimSpaces(text);
  return text.empty() || text == "\\N" || EqualsIgnoreCase(text, "null") ||
         std::ranges::contains(options_.null_texts, text);
}

std::string_view Spelling::StandardNumber(const Field& field, std::string& scratch) const {
  const std::string_view text = TrimSpaces(field.text());
  if (field.kind == FieldKind::kJsonLiteral) return text;
  if (options_.decimal_comma || options_.thousands_comma) {
    return Ungroup(text, decimal_mark(), scratch) ? scratch : std::string_view();
  }
  if (!text.starts_with(kTypographicMinus)) return text;
  return scratch.assign("-").append(text.substr(kTypographicMinus.size()));
}

std::optional<int64_t> Spelling::ParseByDateFormats(std::string_view text) const {
  for (const std::string& format : date_formats_) {
    absl::Time time;
    if (!absl::ParseTime(format, text, &time, nullptr)) continue;
    const int64_t micros = absl::ToUnixMicros(time);
    const auto [least, greatest] = Type{.kind = TypeKind::kDateTime}.Limits();
    if (micros >= least && micros <= greatest && absl::FromUnixMicros(micros) == time) return micros;
  }
  return std::nullopt;
}

Result<Value> Spelling::Parse(const Type& type, const Field& field) const {
  const std::string_view text = TrimSpaces(field.text());
  if (field.is_null() || SpellsNull(text)) return Value();
  std::string scratch;
  std::string_view standard = text;
  if (type.kind == TypeKind::kBoolean) {
    if (IsAnyOf(text, {"t", "y", "yes"})) standard = "1";
    if (IsAnyOf(text, {"f", "n", "no"})) standard = "0";
  } else if (!IsTemporal(type)) {
    standard = StandardNumber(field, scratch);
  } else if (const std::optional<int64_t> micros = ParseByDateFormats(text)) {
    if (type.kind == TypeKind::kDateTime) return MakeValue(*micros);
    if (*micros % kMicrosPerDay == 0) return MakeValue(*micros / kMicrosPerDay);
    return Fail(ErrorKind::kInvalid, "{}", DescribeFault(ParseFault::kTooPrecise, type, text));
  } else if (!accepts_standard_dates_) {
    standard = {};
  }

  Value value;
  const ParseFault fault = VisitLayout(type.layout(), [&]<class T>() {
    if constexpr (kIsBytes<T>) {
      return ParseFault::kMalformed;
    } else {
      T parsed{};
      const ParseFault outcome = ValueParser(type).Parse(standard, parsed);
      value = MakeValue(parsed);
      return outcome;
    }
  });
  if (fault == ParseFault::kNone) return value;
  if (fault == ParseFault::kMalformed && IsTemporal(type) && !date_formats_.empty()) {
    return Fail(ErrorKind::kInvalid, "{} is not a valid {} in the format {}", QuoteForMessage(text),
                type.ToString(), QuoteForMessage(options_.date_formats.front()));
  }
  std::string message = DescribeFault(fault, type, text);
  if (const std::string option = SuggestOption(text); !option.empty()) {
    message.append(" (").append(option).append(")");
  }
  return Fail(ErrorKind::kInvalid, "{}", message);
}

std::string Spelling::SuggestOption(std::string_view text) const {
  const OptionWords& words = options_.words;
  if (IsAnyOf(text, {"na", "n/a", "#n/a", "none", "-"})) {
    return std::format("if it means no value, pass it to {}", words.null);
  }
  if (LooksLikeLocalDate(text)) return std::format("say how dates are written, as in {}", words.date_format);
  if (options_.decimal_comma) {
    if (IsNumberWith(text, ',') || !IsNumberWith(text, '.')) return {};
    return std::format("with {}, a point groups thousands", words.decimal_comma);
  }
  if (options_.thousands_comma || !text.contains(',')) return {};
  const bool decimal = IsNumberWith(text, ',');
  const bool thousands = IsNumberWith(text, '.');
  if (decimal && thousands) {
    return std::format("say what the comma is with {} or {}", words.decimal_comma, words.thousands_comma);
  }
  if (decimal) return std::format("if the comma is the decimal mark, pass {}", words.decimal_comma);
  if (thousands) return std::format("if commas group thousands, pass {}", words.thousands_comma);
  return {};
}

}  // namespace lechwe
