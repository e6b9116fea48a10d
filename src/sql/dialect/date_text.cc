#include "sql/dialect/date_text.h"

#include <algorithm>
#include <array>
#include <format>
#include <span>

#include "base/text.h"
#include "sql/dialect/lexer.h"

namespace lechwe {
namespace {

constexpr std::array<std::string_view, 12> kMonths = {"January",   "February", "March",    "April",
                                                      "May",       "June",     "July",     "August",
                                                      "September", "October",  "November", "December"};
constexpr std::array<std::string_view, 7> kWeekdays = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                       "Friday", "Saturday", "Sunday"};
constexpr size_t kMaxFormattedBytes = 128;
// The week modes of %U and %V, and of %u and %v.
constexpr int kSundayWeeks = 0;
constexpr int kMondayWeeks = 1;

bool IsLetter(char c) { return LowerAscii(c) >= 'a' && LowerAscii(c) <= 'z'; }
bool IsPunctuation(char c) { return c > ' ' && c < 0x7f && !IsDigit(c) && !IsLetter(c); }

// Takes text from the front.
class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view TakeWhile(bool (*accepts)(char), size_t most = std::string_view::npos) {
    size_t length = 0;
    while (length < std::min(most, rest_.size()) && accepts(rest_[length])) ++length;
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  bool Accept(std::string_view word) {
    if (!EqualsIgnoreCase(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  // Returns how many digits it took: at most `most`, which is under 10.
  size_t Number(size_t most, int& out) {
    const std::string_view digits = TakeWhile(IsDigit, most);
    out = 0;
    for (const char digit : digits) out = out * 10 + (digit - '0');
    return digits.size();
  }

  bool Year(size_t most, int& out) {
    const size_t digits = Number(most, out);
    if (digits <= 2) out = YearFromTwoDigits(out);
    return digits > 0;
  }

  bool Fraction(int& micros) {
    const size_t digits = Number(6, micros);
    for (size_t i = digits; i < 6; ++i) micros *= 10;
    return digits > 0;
  }

  // Sets `out` to the name's position, from 1.
  bool Name(std::span<const std::string_view> names, size_t letters, int& out) {
    const auto found =
        std::ranges::find_if(names, [&](auto name) { return Accept(name.substr(0, letters)); });
    out = static_cast<int>(found - names.begin()) + 1;
    return found != names.end();
  }

 private:
  std::string_view rest_;
};

std::string_view Expansion(char code) { return code == 'T' ? "%H:%i:%s" : code == 'r' ? "%I:%i:%s %p" : ""; }

void AppendNumber(int number, size_t width, std::string& out) {
  if (width == 2 && number >= 0 && number < 100) {
    (out += static_cast<char>('0' + number / 10)) += static_cast<char>('0' + number % 10);
    return;
  }
  const std::string digits = std::to_string(number);
  if (digits.size() < width) out.append(width - digits.size(), '0');
  out += digits;
}

std::string_view OrdinalSuffix(int day) {
  if (day / 10 == 1) return "th";
  return day % 10 == 1 ? "st" : day % 10 == 2 ? "nd" : day % 10 == 3 ? "rd" : "th";
}

void AppendField(char code, DateTime time, const CivilTime& civil, std::string& out) {
  const int weekday = DaysSinceMonday(DateOf(time));
  const int clock_hour = (civil.hour + 11) % 12 + 1;
  switch (code) {
    case 'a': out += kWeekdays[weekday].substr(0, 3); break;
    case 'b': out += kMonths[civil.month - 1].substr(0, 3); break;
    case 'c': AppendNumber(civil.month, 1, out); break;
    case 'D': (out += std::to_string(civil.day)) += OrdinalSuffix(civil.day); break;
    case 'd': AppendNumber(civil.day, 2, out); break;
    case 'e': AppendNumber(civil.day, 1, out); break;
    case 'f': AppendNumber(civil.microsecond, 6, out); break;
    case 'H': AppendNumber(civil.hour, 2, out); break;
    case 'h':
    case 'I': AppendNumber(clock_hour, 2, out); break;
    case 'i': AppendNumber(civil.minute, 2, out); break;
    case 'j': AppendNumber(DayOfYear(time), 3, out); break;
    case 'k': AppendNumber(civil.hour, 1, out); break;
    case 'l': AppendNumber(clock_hour, 1, out); break;
    case 'M': out += kMonths[civil.month - 1]; break;
    case 'm': AppendNumber(civil.month, 2, out); break;
    case 'p': out += civil.hour < 12 ? "AM" : "PM"; break;
    case 'S':
    case 's': AppendNumber(civil.second, 2, out); break;
    case 'U': AppendNumber(WeekOf(time, kSundayWeeks, false).week, 2, out); break;
    case 'u': AppendNumber(WeekOf(time, kMondayWeeks, false).week, 2, out); break;
    case 'V': AppendNumber(WeekOf(time, kSundayWeeks, true).week, 2, out); break;
    case 'v': AppendNumber(WeekOf(time, kMondayWeeks, true).week, 2, out); break;
    case 'W': out += kWeekdays[weekday]; break;
    case 'w': AppendNumber((weekday + 1) % 7, 1, out); break;
    case 'X': AppendNumber(WeekOf(time, kSundayWeeks, true).year, 4, out); break;
    case 'x': AppendNumber(WeekOf(time, kMondayWeeks, true).year, 4, out); break;
    case 'Y': AppendNumber(civil.year, 4, out); break;
    case 'y': AppendNumber(civil.year % 100, 2, out); break;
    default: out += code;
  }
}

void AppendFormatted(std::string_view format, DateTime time, const CivilTime& civil, std::string& out) {
  for (size_t i = 0; i < format.size() && out.size() <= kMaxFormattedBytes; ++i) {
    if (format[i] != '%' || i + 1 == format.size()) {
      out += format[i];
    } else if (const char code = format[++i]; Expansion(code).empty()) {
      AppendField(code, time, civil, out);
    } else {
      AppendFormatted(Expansion(code), time, civil, out);
    }
  }
}

class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : reader_(text) {}

  // Stops without complaint at the end of either the text or the format.
  bool Scan(std::string_view format) {
    for (size_t i = 0; i < format.size(); ++i) {
      reader_.TakeWhile(IsSqlSpace);
      if (reader_.done()) break;
      if (format[i] == '%' && i + 1 < format.size()) {
        if (!Field(format[++i])) return false;
      } else if (!IsSqlSpace(format[i]) && !reader_.Accept(format.substr(i, 1))) {
        return false;
      }
    }
    return true;
  }

  std::optional<DateTime> Finish() {
    if (has_clock_hour_) {
      if (civil_.hour < 1 || civil_.hour > 12) return std::nullopt;
      civil_.hour = civil_.hour % 12 + (after_noon_ ? 12 : 0);
    }
    const bool has_week = week_ >= 0 && weekday_ > 0;
    if (!has_week && day_of_year_ == 0) return DateTimeOf(civil_);
    civil_.month = civil_.day = 1;
    const std::optional<DateTime> new_year = DateTimeOf(civil_);
    if (!new_year) return std::nullopt;
    int64_t days = day_of_year_ - 1;
    if (has_week) {
      const int into_week = week_mode_ == kMondayWeeks ? weekday_ - 1 : weekday_ % 7;
      days = StartOfFirstWeek(civil_.year, week_mode_) + int64_t{week_ - 1} * 7 + into_week -
             DateOf(*new_year).days;
    }
    return AddInterval(*new_year, {.days = static_cast<int32_t>(days)});
  }

 private:
  bool Field(char code) {
    switch (code) {
      case 'Y':
      case 'X':
      case 'x': return reader_.Year(4, civil_.year);
      case 'y': return reader_.Year(2, civil_.year);
      case 'm':
      case 'c': return reader_.Number(2, civil_.month) > 0;
      case 'M': return reader_.Name(kMonths, std::string_view::npos, civil_.month);
      case 'b': return reader_.Name(kMonths, 3, civil_.month);
      case 'd':
      case 'e': return reader_.Number(2, civil_.day) > 0;
      case 'D': return reader_.Number(2, civil_.day) > 0 && reader_.TakeWhile(IsLetter, 2).size() == 2;
      case 'j': return reader_.Number(3, day_of_year_) > 0;
      case 'h':
      case 'I':
      case 'l': has_clock_hour_ = true; [[fallthrough]];
      case 'H':
      case 'k': return reader_.Number(2, civil_.hour) > 0;
      case 'i': return reader_.Number(2, civil_.minute) > 0;
      case 'S':
      case 's': return reader_.Number(2, civil_.second) > 0;
      case 'f': return reader_.Fraction(civil_.microsecond);
      case 'p':
        after_noon_ = reader_.Accept("PM");
        return has_clock_hour_ && (after_noon_ || reader_.Accept("AM"));
      case 'T':
      case 'r': return Scan(Expansion(code));
      case 'W': return reader_.Name(kWeekdays, std::string_view::npos, weekday_);
      case 'a': return reader_.Name(kWeekdays, 3, weekday_);
      case 'w':
        if (reader_.Number(1, weekday_) == 0 || weekday_ > 6) return false;
        weekday_ = (weekday_ + 6) % 7 + 1;
        return true;
      case 'u':
      case 'v': week_mode_ = kMondayWeeks; [[fallthrough]];
      case 'U':
      case 'V': return reader_.Number(2, week_) > 0 && week_ <= 53;
      case '%': return reader_.Accept("%");
      default: return false;
    }
  }

  Reader reader_;
  CivilTime civil_{.year = 0, .month = 0, .day = 0};
  bool has_clock_hour_ = false;
  bool after_noon_ = false;
  int day_of_year_ = 0;
  int week_ = -1;
  int week_mode_ = kSundayWeeks;
  int weekday_ = 0;  // Monday is 1.
};

std::optional<DateTime> LocalTimeFromText(std::string_view text) {
  while (!text.empty() && IsSqlSpace(text.back())) text.remove_suffix(1);
  Reader reader(text);
  reader.TakeWhile(IsSqlSpace);

  Reader ahead = reader;
  const size_t run = ahead.TakeWhile([](char c) { return IsDigit(c) || c == 'T'; }).size();
  const bool is_packed = ahead.done() || ahead.rest().starts_with('.');
  const bool has_dots = !ahead.done() && is_packed && run <= 4;  // 2024.1.2
  const size_t width = is_packed && !has_dots ? 2 : 6;

  CivilTime civil;
  const size_t year_digits = reader.Number(width == 2 && (run == 8 || run >= 14) ? 4 : width, civil.year);
  if (year_digits == 0) return std::nullopt;
  if (year_digits == 2) civil.year = YearFromTwoDigits(civil.year);
  for (int* field : {&civil.month, &civil.day, &civil.hour, &civil.minute, &civil.second}) {
    if (field != &civil.hour) {
      reader.TakeWhile(IsPunctuation);
    } else if (!reader.Accept("T")) {
      reader.TakeWhile([](char c) { return IsPunctuation(c) || IsSqlSpace(c); });
    }
    // A missing month or day stays 0, which no calendar has.
    if (reader.Number(width, *field) == 0) {
      return field == &civil.month || reader.rest().starts_with(' ') ? std::nullopt : DateTimeOf(civil);
    }
  }
  if (reader.Accept(".")) reader.Fraction(civil.microsecond);
  return DateTimeOf(civil);
}

}  // namespace

std::optional<DateTime> DateTimeFromText(std::string_view text) {
  // A minus sign before the time of day belongs to the date.
  const auto* sign = std::find_if(std::ranges::find_if(text, [](char c) { return c == ':' || c == '+'; }),
                                  text.end(), [](char c) { return c == '+' || c == '-'; });
  if (sign == text.end()) return LocalTimeFromText(text);
  // The parser of INSERT and loads reads the offset, so that all agree on it.
  static const ValueParser kParser(Type{.kind = TypeKind::kDateTime});
  Int128 shift = 0;
  if (kParser.Parse("1970-01-01 00:00:00" + std::string(sign, text.end()), shift) != ParseFault::kNone) {
    return std::nullopt;
  }
  return LocalTimeFromText({text.begin(), sign}).and_then([&](DateTime local) {
    return AddInterval(local, {.micros = static_cast<int64_t>(shift)});
  });
}

std::optional<std::string> FormatDateTime(DateTime time, std::string_view format) {
  // The only patterns in Java's style that StarRocks knows.
  if (format == "yyyy-MM-dd HH:mm:ss") format = "%Y-%m-%d %T";
  if (format == "yyyy-MM-dd") format = "%Y-%m-%d";
  if (format == "yyyyMMdd") format = "%Y%m%d";
  std::string text;
  AppendFormatted(format, time, CivilOf(time), text);
  if (format.empty() || text.size() > kMaxFormattedBytes) return std::nullopt;
  return text;
}

std::optional<DateTime> ScanDateTime(std::string_view text, std::string_view format) {
  DateScanner scanner(text);
  return scanner.Scan(format) ? scanner.Finish() : std::nullopt;
}

bool FormatHasTimeOfDay(std::string_view format) {
  for (size_t i = 0; i + 1 < format.size(); ++i) {
    if (format[i] != '%') continue;
    if (std::string_view("fHhIiklprSsT").contains(format[++i])) return true;
  }
  return false;
}

std::string FormatDuration(int64_t seconds) {
  const uint64_t length = seconds < 0 ? -static_cast<uint64_t>(seconds) : static_cast<uint64_t>(seconds);
  return std::format("{}{:02}:{:02}:{:02}", seconds < 0 ? "-" : "", length / 3600, length / 60 % 60,
                     length % 60);
}

std::optional<int64_t> ScanDuration(std::string_view text) {
  Reader reader(text);
  const int sign = reader.Accept("-") ? -1 : 1;
  int hours = 0;
  int minutes = 0;
  int seconds = 0;
  if (reader.Number(9, hours) == 0 || !reader.Accept(":") || reader.Number(2, minutes) == 0 || minutes > 59 ||
      !reader.Accept(":") || reader.Number(2, seconds) == 0 || seconds > 59) {
    return DateTimeFromText(text).transform(
        [](DateTime time) { return (time.micros - DateOf(time).days * kMicrosPerDay) / kMicrosPerSecond; });
  }
  return sign * ((int64_t{hours} * 60 + minutes) * 60 + seconds);
}

std::optional<int> DaysSinceMondayOf(std::string_view name) {
  for (int day = 0; const std::string_view full : kWeekdays) {
    if (name == full || name == full.substr(0, 2) || name == full.substr(0, 3)) return day;
    ++day;
  }
  return std::nullopt;
}

}  // namespace lechwe
