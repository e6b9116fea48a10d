#include "api/cells.h"

#include <algorithm>

#include "sql/statements/store_rows.h"

namespace lechwe::api {
namespace {

// The narrowest, as for a literal, so that arithmetic on a parameter has digits to spare.
Type TypeOfDecimal(const v1::Decimal& decimal) {
  uint8_t digits = 1;
  for (Int128 rest = decimal.digits / 10; rest != 0; rest /= 10) ++digits;
  return {TypeKind::kDecimal, std::max(digits, decimal.scale), decimal.scale};
}

}  // namespace

Parameter ToEngine(const v1::ValueView& value) {
  using enum v1::TypeKind;
  if (value.is_null()) return {};
  const Type type{static_cast<TypeKind>(value.kind())};
  switch (value.kind()) {
    case kBoolean: return {type, MakeValue(value.As<bool>())};
    case kFloat:
    case kDouble: return {type, value.As<double>()};
    case kDecimal: return {TypeOfDecimal(value.As<v1::Decimal>()), value.As<v1::Decimal>().digits};
    case kDate: return {type, MakeValue(value.As<v1::Date>().time_since_epoch().count())};
    case kDateTime: return {type, MakeValue(value.As<v1::DateTime>().time_since_epoch().count())};
    case kVarchar:
    case kVarbinary: return {{.kind = type.kind, .length = kMaxVarcharLength}, value.As<std::string>()};
    default: return {type, value.As<Int128>()};
  }
}

Result<Parameter> ToParameter(const v1::ValueView& value) {
  Parameter parameter = ToEngine(value);
  if (parameter.type.precision > kMaxDecimalPrecision) {
    return Fail(ErrorKind::kInvalid, "a decimal has at most {} digits", kMaxDecimalPrecision);
  }
  if (const auto* number = std::get_if<Int128>(&parameter.value)) {
    const auto [least, greatest] = parameter.type.Limits();
    if (*number < least || *number > greatest) {
      return Fail(ErrorKind::kInvalid, "a {} must be in the years 0000 to 9999", parameter.type.ToString());
    }
  }
  return parameter;
}

CellType::CellType(const Type& type) : type_(type), own_kind_(ToPublic(type).kind) {
  if (type.is_integer()) own_kind_ = v1::TypeKind::kBigInt;
  if (type.layout() == Layout::kBytes) own_kind_ = v1::TypeKind::kVarchar;
  if (IsIntegerLayout(type.layout())) std::tie(least_, greatest_) = type.Limits();
}

Status CellType::Append(const v1::ValueView& value, Column& out) const {
  if (const std::optional<Int128> stored = AsStoredInteger(value)) {
    VisitLayout(out.layout(), [&]<class T>() {
      if constexpr (std::is_integral_v<T>) out.Append(static_cast<T>(*stored));
    });
  } else if (TakesBytesOf(value)) {
    out.Append(value.As<std::string_view>());
  } else if (value.is_null()) {
    out.AppendNull();
  } else if (value.kind() == own_kind_ && IsFloatLayout(out.layout())) {
    out.AppendValue(value.As<double>());
  } else {
    const Parameter given = TRY(ToParameter(value));
    out.AppendValue(TRY(ConvertValue(given.value, given.type, type_)));
  }
  return {};
}

}  // namespace lechwe::api
