#pragma once

#include <bit>
#include <cmath>
#include <compare>
#include <string>
#include <type_traits>
#include <variant>

#include "base/hash.h"
#include "schema/type.h"

namespace lechwe {

// One value of a type known from elsewhere: NULL, any integer layout, either float layout, or bytes.
using Value = std::variant<std::monostate, Int128, double, std::string>;

inline bool IsNull(const Value& value) { return std::holds_alternative<std::monostate>(value); }

// SQL's order, which every sort, zone map and predicate follows: NaN equals itself and is above
// infinity; -0 equals 0; bytes compare unsigned.
template <class T>
constexpr bool SqlLess(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) return a < b || (std::isnan(b) && !std::isnan(a));
  return a < b;
}

// The same for two values of one type. NULL comes first.
std::weak_ordering Compare(const Value& a, const Value& b);

// A value that is not NULL, as the C++ type of its layout.
template <class T>
T ValueAs(const Value& value) {
  if constexpr (kIsBytes<T>) {
    return std::get<std::string>(value);
  } else {
    return static_cast<T>(std::get<std::conditional_t<std::is_floating_point_v<T>, double, Int128>>(value));
  }
}

template <class T>
Value MakeValue(T value) {
  if constexpr (kIsBytes<T>) {
    return std::string(value);
  } else {
    return static_cast<std::conditional_t<std::is_floating_point_v<T>, double, Int128>>(value);
  }
}

// Values of one layout that are the same bit for bit hash alike, as do equal integers of any layout.
template <class T>
uint64_t HashOf(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return Hash(std::bit_cast<int64_t>(static_cast<double>(value)));
  } else if constexpr (sizeof(T) < sizeof(int64_t)) {
    return Hash(int64_t{value});
  } else {
    return Hash(value);
  }
}

// As StarRocks prints it: 1 for true, 12.50, 2024-01-31 08:00:00.250000, NULL.
std::string FormatValue(const Type& type, const Value& value);
void AppendValueText(const Type& type, const Value& value, std::string& out);

}  // namespace lechwe
