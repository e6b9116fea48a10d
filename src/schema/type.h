#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "base/buffer.h"

namespace lechwe {

// Stored: append only.
enum class TypeKind : uint8_t {
  kBoolean,
  kTinyInt,
  kSmallInt,
  kInt,
  kBigInt,
  kLargeInt,
  kFloat,
  kDouble,
  kDecimal,   // The digits as an integer, without the point.
  kDate,      // Days since 1970-01-01.
  kDateTime,  // Microseconds since 1970-01-01 00:00:00, with no zone.
  kChar,
  kVarchar,  // STRING is VARCHAR(kStringLength).
  kVarbinary,
};

// How values lie in memory. Stored: append only.
enum class Layout : uint8_t { kInt8, kInt16, kInt32, kInt64, kInt128, kFloat, kDouble, kBytes };

inline constexpr uint8_t kMaxDecimalPrecision = 38;
inline constexpr uint32_t kMaxCharLength = 255;
inline constexpr uint32_t kStringLength = 65533;
inline constexpr uint32_t kMaxVarcharLength = 1 << 20;

struct Type {
  TypeKind kind = TypeKind::kInt;
  uint8_t precision = 0;  // DECIMAL only.
  uint8_t scale = 0;      // DECIMAL only.
  uint32_t length = 0;    // CHAR, VARCHAR and VARBINARY only: the most bytes in a value.

  Layout layout() const;
  bool is_integer() const { return kind >= TypeKind::kTinyInt && kind <= TypeKind::kLargeInt; }
  bool is_text() const { return kind == TypeKind::kChar || kind == TypeKind::kVarchar; }
  // The least and greatest value. Requires an integer layout. Dates span the years 0000 to 9999.
  std::pair<Int128, Int128> Limits() const;
  // As SQL spells it: "int", "decimal(10,2)", "varchar(20)".
  std::string ToString() const;

  bool operator==(const Type&) const = default;
  auto Fields(this auto& self) { return std::tie(self.kind, self.precision, self.scale, self.length); }
};

constexpr bool IsIntegerLayout(Layout layout) { return layout <= Layout::kInt128; }
constexpr bool IsFloatLayout(Layout layout) { return layout == Layout::kFloat || layout == Layout::kDouble; }

// Calls `visit.template operator()<T>()` with the C++ type of a layout; kBytes is std::string_view.
template <class Visit>
decltype(auto) VisitLayout(Layout layout, Visit&& visit) {
  switch (layout) {
    case Layout::kInt8: return visit.template operator()<int8_t>();
    case Layout::kInt16: return visit.template operator()<int16_t>();
    case Layout::kInt32: return visit.template operator()<int32_t>();
    case Layout::kInt64: return visit.template operator()<int64_t>();
    case Layout::kInt128: return visit.template operator()<Int128>();
    case Layout::kFloat: return visit.template operator()<float>();
    case Layout::kDouble: return visit.template operator()<double>();
    case Layout::kBytes: return visit.template operator()<std::string_view>();
  }
  std::unreachable();
}

template <class T>
inline constexpr bool kIsBytes = std::is_same_v<T, std::string_view>;

}  // namespace lechwe
