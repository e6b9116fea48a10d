#include "schema/parse_value.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <limits>

#include "base/text.h"
#include "base/time_units.h"

namespace lechwe {
namespace {

constexpr size_t kMicrosecondDigits = 6;

// Each Take function removes what it recognises from the front of `text`.
bool Take(std::string_view& text, char expected) {
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(1);
  return true;
}

// Returns whether the sign is a minus.
bool TakeSign(std::string_view& text) { return !Take(text, '+') && Take(text, '-'); }

inline std::string_view TakeDigits(std::string_view& text) {
  size_t count = 0;
  for (; count + 8 <= text.size(); count += 8) {
    // Only a digit's byte is now below ten.
    const uint64_t bytes = LoadUnaligned<uint64_t>(&text[count]) ^ 0x3030303030303030;
    if (((bytes | (bytes + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0) != 0) break;
  }
  while (count < text.size() && IsDigit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool TakeNumber(std::string_view& text, size_t least_digits, size_t most_digits, int& out) {
  size_t count = 0;
  for (out = 0; count < std::min(most_digits, text.size()) && IsDigit(text[count]); ++count) {
    out = out * 10 + (text[count] - '0');
  }
  text.remove_prefix(count);
  return count >= least_digits;
}

// Multiplies by ten and adds a digit. False once the magnitude is beyond every type.
bool PushDigit(UInt128& magnitude, int digit) {
  constexpr UInt128 kLimit = (UInt128{1} << 127) / 10;
  if (magnitude > kLimit) return false;
  magnitude = magnitude * 10 + digit;
  return true;
}

// The number times 10^scale. Digits left over are rounded away or refused.
ParseFault ParseScaled(std::string_view text, int scale, bool round, Int128& out) {
  const std::optional<NumberText> number = SplitNumber(text);
  if (!number) return ParseFault::kMalformed;
  // How many more digits stand before the point.
  int64_t wanted = std::ssize(number->whole) + number->exponent.value_or(0) + scale;
  UInt128 magnitude = 0;
  for (const std::string_view digits : {number->whole, number->fraction}) {
    for (const char digit : digits) {
      if (wanted > 0) {
        if (!PushDigit(magnitude, digit - '0')) return ParseFault::kOutOfRange;
      } else if (!round && digit != '0') {
        return ParseFault::kTooPrecise;
      } else if (wanted == 0 && digit >= '5') {
        ++magnitude;
      }
      --wanted;
    }
  }
  for (; wanted > 0 && magnitude != 0; --wanted) {
    if (!PushDigit(magnitude, 0)) return ParseFault::kOutOfRange;
  }
  if (magnitude > (UInt128{1} << 127) - (number->negative ? 0 : 1)) return ParseFault::kOutOfRange;
  out = static_cast<Int128>(number->negative ? -magnitude : magnitude);
  return ParseFault::kNone;
}

ParseFault ParseBoolean(std::string_view text, Int128& out) {
  out = text == "1" || EqualsIgnoreCase(text, "true") ? 1 : 0;
  return out == 1 || text == "0" || EqualsIgnoreCase(text, "false") ? ParseFault::kNone
                                                                    : ParseFault::kMalformed;
}

bool TakeDate(std::string_view& text, CivilTime& time) {
  if (!TakeNumber(text, 4, 4, time.year) || text.empty()) return false;
  const char mark = text.front();
  if (IsDigit(mark)) return TakeNumber(text, 2, 2, time.month) && TakeNumber(text, 2, 2, time.day);
  return (mark == '-' || mark == '/' || mark == '.') && Take(text, mark) &&
         TakeNumber(text, 1, 2, time.month) && Take(text, mark) && TakeNumber(text, 1, 2, time.day) &&
         (text.empty() || !IsDigit(text.front()));
}

ParseFault TakeTimeOfDay(std::string_view& text, CivilTime& time) {
  const bool compact = text.size() > 2 && IsDigit(text[1]) && IsDigit(text[2]);
  const size_t least = compact ? 2 : 1;
  if (!TakeNumber(text, least, 2, time.hour) || !(compact || Take(text, ':')) ||
      !TakeNumber(text, least, 2, time.minute)) {
    return ParseFault::kMalformed;
  }
  if (!compact && !Take(text, ':')) return ParseFault::kNone;
  if (!TakeNumber(text, least, 2, time.second)) return ParseFault::kMalformed;
  if (!Take(text, '.')) return ParseFault::kNone;
  const std::string_view fraction = TakeDigits(text);
  if (fraction.empty()) return ParseFault::kMalformed;
  for (size_t place = 0; place < kMicrosecondDigits; ++place) {
    time.microsecond = time.microsecond * 10 + (place < fraction.size() ? fraction[place] - '0' : 0);
  }
  return fraction.find_first_not_of('0', kMicrosecondDigits) == std::string_view::npos
             ? ParseFault::kNone
             : ParseFault::kTooPrecise;
}

// Minutes ahead of UTC, for all of `text`.
std::optional<int> ParseZone(std::string_view text) {
  Take(text, ' ');
  if (text.empty() || EqualsIgnoreCase(text, "Z") || text == "UTC") return 0;
  if (text.front() != '+' && text.front() != '-') return std::nullopt;
  const bool behind = TakeSign(text);
  int hours = 0;
  int minutes = 0;
  if (!TakeNumber(text, 2, 2, hours)) return std::nullopt;
  if ((Take(text, ':') || !text.empty()) && !TakeNumber(text, 2, 2, minutes)) return std::nullopt;
  if (!text.empty() || hours > 18 || minutes > 59) return std::nullopt;
  return (behind ? -1 : 1) * (hours * 60 + minutes);
}

ParseFault ParseDateTime(std::string_view text, Int128& out) {
  CivilTime time;
  if (!TakeDate(text, time)) return ParseFault::kMalformed;
  std::optional<int> zone = 0;
  if (!text.empty()) {
    if (!Take(text, ' ') && !Take(text, 'T')) Take(text, 't');
    if (const ParseFault fault = TakeTimeOfDay(text, time); fault != ParseFault::kNone) return fault;
    zone = ParseZone(text);
    if (!zone) return ParseFault::kMalformed;
  }
  const std::optional<int64_t> micros = MicrosecondsOf(time);
  if (!micros) return ParseFault::kNoSuchDate;
  out = *micros - *zone * kMicrosPerMinute;
  return ParseFault::kNone;
}

ParseFault ParseDate(std::string_view text, Int128& out) {
  if (const ParseFault fault = ParseDateTime(text, out); fault != ParseFault::kNone) return fault;
  const auto micros = static_cast<int64_t>(out);
  out = micros / kMicrosPerDay;
  return micros % kMicrosPerDay == 0 ? ParseFault::kNone : ParseFault::kTooPrecise;
}

template <class T>
ParseFault ParseFloating(std::string_view text, T& out) {
  text = TrimSpaces(text);
  // from_chars takes no plus sign, and takes nan(anything).
  if ((Take(text, '+') && text.starts_with('-')) || text.ends_with(')')) return ParseFault::kMalformed;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), out);
  if (error == std::errc::invalid_argument || end != text.end()) return ParseFault::kMalformed;
  return error == std::errc{} ? ParseFault::kNone : ParseFault::kOutOfRange;
}

std::string Explain(ParseFault fault, const Type& type) {
  const bool is_date = type.kind == TypeKind::kDate;
  const bool is_datetime = type.kind == TypeKind::kDateTime;
  switch (fault) {
    case ParseFault::kNoSuchDate: return "the calendar has no such day or time";
    case ParseFault::kTooPrecise:
      if (is_date) return "it has a time of day";
      return is_datetime ? "it is finer than a microsecond" : "it has a fraction";
    case ParseFault::kOutOfRange: {
      if (!IsIntegerLayout(type.layout())) return "it is out of range";
      const auto [least, greatest] = type.Limits();
      return std::format("it is out of range ({} to {})", FormatValue(type, least),
                         FormatValue(type, greatest));
    }
    default:
      if (is_date) return "expected YYYY-MM-DD";
      if (is_datetime) return "expected YYYY-MM-DD HH:MM:SS";
      return type.kind == TypeKind::kBoolean ? "expected true, false, 1 or 0" : "expected a number";
  }
}

}  // namespace

std::optional<NumberText> SplitNumber(std::string_view text) {
  // Far beyond the length of any text, so that capping an exponent changes no outcome.
  constexpr int64_t kExponentCap = int64_t{1} << 40;
  NumberText number;
  number.negative = TakeSign(text);
  number.whole = TakeDigits(text);
  if (Take(text, '.')) number.fraction = TakeDigits(text);
  if (number.whole.empty() && number.fraction.empty()) return std::nullopt;
  if (Take(text, 'e') || Take(text, 'E')) {
    const bool negative = TakeSign(text);
    const std::string_view digits = TakeDigits(text);
    if (digits.empty()) return std::nullopt;
    int64_t exponent = 0;
    for (const char digit : digits) exponent = std::min(exponent * 10 + (digit - '0'), kExponentCap);
    number.exponent = negative ? -exponent : exponent;
  }
  if (!text.empty()) return std::nullopt;
  return number;
}

std::optional<int64_t> MicrosecondsOf(const CivilTime& time) {
  const std::chrono::year_month_day date{std::chrono::year(time.year), std::chrono::month(time.month),
                                         std::chrono::day(time.day)};
  if (!date.ok() || time.hour > 23 || time.minute > 59 || time.second > 59) return std::nullopt;
  const int64_t seconds = (int64_t{time.hour} * 60 + time.minute) * 60 + time.second;
  return std::chrono::sys_days(date).time_since_epoch().count() * kMicrosPerDay + seconds * 1'000'000 +
         time.microsecond;
}

ValueParser::ValueParser(const Type& type) : type_(type) {
  if (IsIntegerLayout(type.layout())) std::tie(least_, greatest_) = type.Limits();
}

ParseFault ValueParser::ParseFloat(std::string_view text, float& out) { return ParseFloating(text, out); }
ParseFault ValueParser::ParseFloat(std::string_view text, double& out) { return ParseFloating(text, out); }

ParseFault ValueParser::ParseIntegerLayout(std::string_view text, Int128& out) const {
  text = TrimSpaces(text);
  ParseFault fault = ParseFault::kNone;
  switch (type_.kind) {
    case TypeKind::kBoolean: fault = ParseBoolean(text, out); break;
    case TypeKind::kDate: fault = ParseDate(text, out); break;
    case TypeKind::kDateTime: fault = ParseDateTime(text, out); break;
    default: fault = ParseScaled(text, type_.scale, type_.kind == TypeKind::kDecimal, out);
  }
  return fault == ParseFault::kNone && (out < least_ || out > greatest_) ? ParseFault::kOutOfRange : fault;
}

std::string QuoteForMessage(std::string_view text) {
  constexpr size_t kMostBytes = 60;
  const std::string escaped = std::format("{:?}", text.substr(0, kMostBytes));
  return std::format("'{}{}'", std::string_view(escaped).substr(1, escaped.size() - 2),
                     text.size() > kMostBytes ? "..." : "");
}

std::string DescribeFault(ParseFault fault, const Type& type, std::string_view text) {
  return std::format("{} is not a valid {}: {}", QuoteForMessage(text), type.ToString(),
                     Explain(fault, type));
}

Result<Value> ParseValue(const Type& type, std::string_view text) {
  return VisitLayout(type.layout(), [&]<class T>() -> Result<Value> {
    if constexpr (kIsBytes<T>) {
      if (text.size() <= type.length) return MakeValue(text);
      return Fail(ErrorKind::kInvalid, "{} is too long for {}: it has {} bytes", QuoteForMessage(text),
                  type.ToString(), text.size());
    } else {
      T value{};
      const ParseFault fault = ValueParser(type).Parse(text, value);
      if (fault == ParseFault::kNone) return MakeValue(value);
      return Fail(ErrorKind::kInvalid, "{}", DescribeFault(fault, type, text));
    }
  });
}

}  // namespace lechwe
