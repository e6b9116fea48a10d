#include "schema/type.h"

#include <array>
#include <format>
#include <limits>

#include "base/error.h"
#include "base/time_units.h"

namespace lechwe {
namespace {

constexpr int64_t kFirstDay = -719528;  // 0000-01-01
constexpr int64_t kLastDay = 2932896;   // 9999-12-31

template <class T>
std::pair<Int128, Int128> LimitsOf() {
  return {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
}

}  // namespace

Layout Type::layout() const {
  switch (kind) {
    case TypeKind::kBoolean:
    case TypeKind::kTinyInt: return Layout::kInt8;
    case TypeKind::kSmallInt: return Layout::kInt16;
    case TypeKind::kInt:
    case TypeKind::kDate: return Layout::kInt32;
    case TypeKind::kBigInt:
    case TypeKind::kDateTime: return Layout::kInt64;
    case TypeKind::kLargeInt: return Layout::kInt128;
    case TypeKind::kFloat: return Layout::kFloat;
    case TypeKind::kDouble: return Layout::kDouble;
    case TypeKind::kDecimal:
      if (precision <= 4) return Layout::kInt16;
      if (precision <= 9) return Layout::kInt32;
      return precision <= 18 ? Layout::kInt64 : Layout::kInt128;
    case TypeKind::kChar:
    case TypeKind::kVarchar:
    case TypeKind::kVarbinary: return Layout::kBytes;
  }
  std::unreachable();
}

std::pair<Int128, Int128> Type::Limits() const {
  switch (kind) {
    case TypeKind::kBoolean: return {0, 1};
    case TypeKind::kTinyInt: return LimitsOf<int8_t>();
    case TypeKind::kSmallInt: return LimitsOf<int16_t>();
    case TypeKind::kInt: return LimitsOf<int32_t>();
    case TypeKind::kBigInt: return LimitsOf<int64_t>();
    case TypeKind::kLargeInt: return LimitsOf<Int128>();
    case TypeKind::kDate: return {kFirstDay, kLastDay};
    case TypeKind::kDateTime: return {kFirstDay * kMicrosPerDay, (kLastDay + 1) * kMicrosPerDay - 1};
    case TypeKind::kDecimal: {
      Int128 bound = 1;
      for (int digit = 0; digit < precision; ++digit) bound *= 10;
      return {1 - bound, bound - 1};
    }
    default: CheckFailed("the type has an integer layout");
  }
}

std::string Type::ToString() const {
  static constexpr std::array kNames = {"boolean",  "tinyint", "smallint", "int",      "bigint",
                                        "largeint", "float",   "double",   "decimal",  "date",
                                        "datetime", "char",    "varchar",  "varbinary"};
  const char* name = kNames.at(std::to_underlying(kind));
  if (kind == TypeKind::kDecimal) return std::format("{}({},{})", name, precision, scale);
  if (layout() == Layout::kBytes) return std::format("{}({})", name, length);
  return name;
}

}  // namespace lechwe
