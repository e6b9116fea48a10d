#pragma once

#include <optional>
#include <utility>

#include "base/error.h"
#include "lechwe/value.h"
#include "schema/column.h"
#include "sql/dialect/parameters.h"

// Single values, between the library's form and the engine's.
namespace lechwe::api {

static_assert(std::to_underlying(v1::TypeKind::kVarbinary) == std::to_underlying(TypeKind::kVarbinary));

inline v1::Type ToPublic(const Type& type) {
  return {static_cast<v1::TypeKind>(type.kind), type.precision, type.scale, type.length};
}
inline Type ToEngine(const v1::Type& type) {
  return {static_cast<TypeKind>(type.kind), type.precision, type.scale, type.length};
}

// With a type that suits it, even if it is beyond that type's limits.
Parameter ToEngine(const v1::ValueView& value);
// Fails if it is.
Result<Parameter> ToParameter(const v1::ValueView& value);

// The cell that `read.template operator()<T>()` gives, where T is the C++ type of the layout.
template <class Read>
v1::ValueView ViewCell(const v1::Type& type, const Read& read) {
  using enum v1::TypeKind;
  switch (type.kind) {
    case kBoolean: return read.template operator()<int8_t>() != 0;
    case kTinyInt: return read.template operator()<int8_t>();
    case kSmallInt: return read.template operator()<int16_t>();
    case kInt: return read.template operator()<int32_t>();
    case kBigInt: return read.template operator()<int64_t>();
    case kLargeInt: return read.template operator()<Int128>();
    case kFloat: return read.template operator()<float>();
    case kDouble: return read.template operator()<double>();
    case kDate: return v1::Date(v1::Date::duration(read.template operator()<int32_t>()));
    case kDateTime: return v1::DateTime(v1::DateTime::duration(read.template operator()<int64_t>()));
    case kChar:
    case kVarchar: return read.template operator()<std::string_view>();
    case kVarbinary: return v1::Binary{read.template operator()<std::string_view>()};
    case kDecimal:
      return VisitLayout(ToEngine(type).layout(), [&]<class T>() {
        v1::Decimal decimal{.scale = type.scale};
        // NOLINTNEXTLINE(bugprone-signed-char-misuse)
        if constexpr (std::is_integral_v<T>) decimal.digits = read.template operator()<T>();
        return decimal;
      });
  }
  std::unreachable();
}

// Converts users' values for one column. Those of the column's own sort take no allocation.
class CellType {
 public:
  explicit CellType(const Type& type);

  const Type& type() const { return type_; }

  // What the column stores for the value, if that is an integer within its limits, and needs no arithmetic.
  std::optional<Int128> AsStoredInteger(const v1::ValueView& value) const {
    if (value.kind() != own_kind_ || value.is_null()) return std::nullopt;
    Int128 stored = 0;
    switch (own_kind_) {
      case v1::TypeKind::kBigInt: stored = value.As<Int128>(); break;
      case v1::TypeKind::kBoolean: stored = value.As<bool>() ? 1 : 0; break;
      case v1::TypeKind::kDate: stored = value.As<v1::Date>().time_since_epoch().count(); break;
      case v1::TypeKind::kDateTime: stored = value.As<v1::DateTime>().time_since_epoch().count(); break;
      case v1::TypeKind::kDecimal:
        if (value.As<v1::Decimal>().scale != type_.scale) return std::nullopt;
        stored = value.As<v1::Decimal>().digits;
        break;
      default: return std::nullopt;
    }
    return stored >= least_ && stored <= greatest_ ? std::optional(stored) : std::nullopt;
  }
  // Whether the value and the column are both of bytes.
  bool TakesBytesOf(const v1::ValueView& value) const {
    return own_kind_ == v1::TypeKind::kVarchar && !value.is_null() &&
           (value.kind() == v1::TypeKind::kVarchar || value.kind() == v1::TypeKind::kVarbinary);
  }

  // As INSERT converts it. The error is the reason alone, and then nothing is appended.
  Status Append(const v1::ValueView& value, Column& out) const;

 private:
  Type type_;
  v1::TypeKind own_kind_;  // Of a ValueView. kVarchar for all bytes.
  Int128 least_ = 0;
  Int128 greatest_ = 0;
};

}  // namespace lechwe::api
