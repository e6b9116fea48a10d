#include "api/operand.h"

#include <algorithm>

#include "api/cells.h"
#include "base/time_units.h"
#include "schema/parse_value.h"
#include "sql/statements/store_rows.h"

namespace lechwe::api {
namespace {

using Side = std::strong_ordering;

Operand Beyond(const Type& type, bool is_below) {
  return is_below ? Operand{type.Limits().first, Side::less} : Operand{type.Limits().second, Side::greater};
}

// `truncated` is rounded towards zero, and `rest` has the sign of what that dropped.
Operand Within(const Type& type, Int128 truncated, Int128 rest) {
  const auto [least, greatest] = type.Limits();
  return truncated < least || truncated > greatest ? Beyond(type, truncated < least)
                                                   : Operand{truncated, rest <=> 0};
}

Operand PlaceNumber(const NumberText& number, const Type& type) {
  constexpr int64_t kFarExponent = int64_t{1} << 40;
  const std::string digits = std::string(number.whole) + std::string(number.fraction);
  const int64_t point = std::ssize(number.whole) + type.scale +
                        std::clamp(number.exponent.value_or(0), -kFarExponent, kFarExponent);
  const int sign = number.negative ? -1 : 1;
  Int128 truncated = 0;
  for (int64_t place = 0; place < point && (place < std::ssize(digits) || truncated != 0); ++place) {
    const int digit = place < std::ssize(digits) ? digits[place] - '0' : 0;
    if (__builtin_mul_overflow(truncated, 10, &truncated) ||
        __builtin_add_overflow(truncated, sign * digit, &truncated)) {
      return Beyond(type, number.negative);
    }
  }
  const bool has_rest = digits.find_first_not_of('0', std::max<int64_t>(point, 0)) != std::string::npos;
  return Within(type, truncated, has_rest ? sign : 0);
}

Result<Operand> PlaceMoment(const Parameter& given, const Type& type) {
  const bool is_date = given.type.kind == TypeKind::kDate;
  const Int128 micros =
      is_date ? std::get<Int128>(given.value) * kMicrosPerDay
              : std::get<Int128>(TRY(ConvertValue(given.value, given.type, {TypeKind::kDateTime})));
  const int64_t unit = type.kind == TypeKind::kDate ? kMicrosPerDay : 1;
  return Within(type, micros / unit, micros % unit);
}

Result<Operand> Place(const v1::ValueView& value, const Type& type) {
  const Parameter given = ToEngine(value);
  if (IsNull(given.value)) return Operand();
  if (type.kind == TypeKind::kDate || type.kind == TypeKind::kDateTime) return PlaceMoment(given, type);
  if (IsIntegerLayout(type.layout())) {
    if (const auto* real = std::get_if<double>(&given.value); real != nullptr && !std::isfinite(*real)) {
      return Beyond(type, *real < 0);
    }
    const std::string text = FormatValue(given.type, given.value);
    if (const std::optional<NumberText> number = SplitNumber(TrimSpaces(text)))
      return PlaceNumber(*number, type);
  }
  return Operand{TRY(ConvertValue(TRY(ToParameter(value)).value, given.type, type))};
}

}  // namespace

Result<Operand> ToOperand(const v1::ValueView& given, const ColumnSchema& column) {
  Result<Operand> operand = Place(given, column.type);
  if (!operand) return FailAt(std::format("Column '{}'", column.name), operand.error());
  return operand;
}

}  // namespace lechwe::api
