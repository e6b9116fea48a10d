#include "schema/value.h"

#include <chrono>
#include <format>

namespace lechwe {
namespace {

std::string FormatDecimal(Int128 unscaled, size_t scale) {
  const UInt128 magnitude = unscaled < 0 ? -static_cast<UInt128>(unscaled) : static_cast<UInt128>(unscaled);
  std::string text = std::format("{:0{}}", magnitude, scale + 1);
  if (scale > 0) text.insert(text.size() - scale, ".");
  return unscaled < 0 ? "-" + text : text;
}

std::string FormatDateTime(int64_t micros) {
  const std::chrono::sys_time<std::chrono::microseconds> time{std::chrono::microseconds(micros)};
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  return whole == time ? std::format("{:%F %T}", whole) : std::format("{:%F %T}", time);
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

std::string FormatValue(const Type& type, const Value& value) {
  if (IsNull(value)) return "NULL";
  switch (type.kind) {
    case TypeKind::kFloat: return std::format("{}", ValueAs<float>(value));
    case TypeKind::kDouble: return std::format("{}", ValueAs<double>(value));
    case TypeKind::kDate:
      return std::format("{:%F}", std::chrono::sys_days(std::chrono::days(ValueAs<int32_t>(value))));
    case TypeKind::kDateTime: return FormatDateTime(ValueAs<int64_t>(value));
    case TypeKind::kChar:
    case TypeKind::kVarchar:
    case TypeKind::kVarbinary: return std::get<std::string>(value);
    default: return FormatDecimal(ValueAs<Int128>(value), type.scale);
  }
}

}  // namespace lechwe
