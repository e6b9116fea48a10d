#include "schema/value.h"

#include <array>
#include <charconv>
#include <chrono>

namespace lechwe {
namespace {

// With zeros before it, up to `width` characters.
void AppendNumber(auto number, size_t width, std::string& out) {
  std::array<char, 48> text;
  const auto length = static_cast<size_t>(std::to_chars(text.begin(), text.end(), number).ptr - text.begin());
  if (length < width) out.append(width - length, '0');
  out.append(text.data(), length);
}

// The fewest digits that read back as `number`. to_chars alone would write 100000 as 1e+05.
void AppendFloat(auto number, std::string& out) {
  const bool is_plain =
      number == 0 || (std::abs(number) >= static_cast<decltype(number)>(1e-4) && std::abs(number) < 1e16);
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 48> text;
  out.append(text.data(), std::to_chars(text.begin(), text.end(), number, format).ptr);
}

void AppendDecimal(Int128 unscaled, size_t scale, std::string& out) {
  const UInt128 magnitude = unscaled < 0 ? -static_cast<UInt128>(unscaled) : static_cast<UInt128>(unscaled);
  if (unscaled < 0) out += '-';
  if (magnitude <= UINT64_MAX) {
    AppendNumber(static_cast<uint64_t>(magnitude), scale + 1, out);
  } else {
    AppendNumber(magnitude, scale + 1, out);
  }
  if (scale > 0) out.insert(out.size() - scale, 1, '.');
}

void AppendDate(std::chrono::days since_epoch, std::string& out) {
  const std::chrono::year_month_day date{std::chrono::sys_days(since_epoch)};
  const int year = static_cast<int>(date.year());
  if (year < 0) out += '-';
  AppendNumber(std::abs(year), 4, out);
  AppendNumber(static_cast<unsigned>(date.month()), 2, out += '-');
  AppendNumber(static_cast<unsigned>(date.day()), 2, out += '-');
}

void AppendDateTime(std::chrono::microseconds since_epoch, std::string& out) {
  const auto days = std::chrono::floor<std::chrono::days>(since_epoch);
  const std::chrono::hh_mm_ss time(since_epoch - days);
  AppendDate(days, out);
  AppendNumber(time.hours().count(), 2, out += ' ');
  AppendNumber(time.minutes().count(), 2, out += ':');
  AppendNumber(time.seconds().count(), 2, out += ':');
  if (time.subseconds().count() != 0) AppendNumber(time.subseconds().count(), 6, out += '.');
}

}  // namespace

std::weak_ordering Compare(const Value& a, const Value& b) {
  if (a.index() != b.index()) return a.index() <=> b.index();
  return std::visit(
      [&]<class T>(const T& left) {
        const T& right = std::get<T>(b);
        if (SqlLess(left, right)) return std::weak_ordering::less;
        return SqlLess(right, left) ? std::weak_ordering::greater : std::weak_ordering::equivalent;
      },
      a);
}

void AppendValueText(const Type& type, const Value& value, std::string& out) {
  if (IsNull(value)) {
    out += "NULL";
    return;
  }
  switch (type.kind) {
    case TypeKind::kFloat: AppendFloat(ValueAs<float>(value), out); break;
    case TypeKind::kDouble: AppendFloat(ValueAs<double>(value), out); break;
    case TypeKind::kDate: AppendDate(std::chrono::days(ValueAs<int32_t>(value)), out); break;
    case TypeKind::kDateTime: AppendDateTime(std::chrono::microseconds(ValueAs<int64_t>(value)), out); break;
    case TypeKind::kChar:
    case TypeKind::kVarchar:
    case TypeKind::kVarbinary: out += std::get<std::string>(value); break;
    default: AppendDecimal(ValueAs<Int128>(value), type.scale, out);
  }
}

std::string FormatValue(const Type& type, const Value& value) {
  std::string text;
  AppendValueText(type, value, text);
  return text;
}

}  // namespace lechwe
