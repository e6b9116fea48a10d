#pragma once

#include <chrono>
#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "lechwe/error.h"

namespace lechwe::v1 {

enum class TypeKind : uint8_t {
  kBoolean,
  kTinyInt,
  kSmallInt,
  kInt,
  kBigInt,
  kLargeInt,
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kDateTime,
  kChar,
  kVarchar,
  kVarbinary,
};

struct Type {
  TypeKind kind = TypeKind::kInt;
  uint8_t precision = 0;  // DECIMAL only.
  uint8_t scale = 0;      // DECIMAL only.
  uint32_t length = 0;    // CHAR, VARCHAR and VARBINARY only: the most bytes in a value.

  // As SQL spells it: "int", "decimal(10,2)", "varchar(20)".
  std::string ToString() const;
  bool operator==(const Type&) const = default;
};

__extension__ using Int128 = __int128;
using Date = std::chrono::sys_days;
using DateTime = std::chrono::sys_time<std::chrono::microseconds>;

// 12.50 is {1250, 2}.
struct Decimal {
  Int128 digits = 0;
  uint8_t scale = 0;

  bool operator==(const Decimal&) const = default;
};

// Bytes that need not be text.
struct Binary {
  std::string_view bytes;
};

// A moment in a database's history: microseconds since 1970, then 12 bits that order changes within one.
struct Timestamp {
  uint64_t ticks = 0;

  // The end of that microsecond of UTC.
  static Timestamp At(DateTime time);
  DateTime time() const;
  auto operator<=>(const Timestamp&) const = default;
};

namespace detail {
template <class T>
concept Integer = (std::integral<T> && !std::same_as<T, bool> && !std::same_as<T, char> && sizeof(T) <= 8) ||
                  std::same_as<T, Int128>;
template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;
}  // namespace detail

// One value of any type, or NULL. Like std::string_view, it does not own its text.
class ValueView {
 public:
  ValueView() : integer_(0) {}
  ValueView(std::nullptr_t) : ValueView() {}
  ValueView(std::nullopt_t) : ValueView() {}
  template <std::same_as<bool> T>
  ValueView(T value) : ValueView(TypeKind::kBoolean, value) {}
  template <detail::Integer T>
  ValueView(T value)
      : ValueView(sizeof(T) < 8 || (sizeof(T) == 8 && std::is_signed_v<T>) ? TypeKind::kBigInt
                                                                           : TypeKind::kLargeInt,
                  value) {}
  template <std::same_as<float> T>
  ValueView(T value) : real_(value), kind_(TypeKind::kFloat), is_null_(false) {}
  template <std::same_as<double> T>
  ValueView(T value) : real_(value), kind_(TypeKind::kDouble), is_null_(false) {}
  ValueView(Decimal value) : ValueView(TypeKind::kDecimal, value.digits) { scale_ = value.scale; }
  ValueView(Date value) : ValueView(TypeKind::kDate, value.time_since_epoch().count()) {}
  ValueView(std::chrono::year_month_day value);
  // A finer time must be rounded first, as by std::chrono::floor<std::chrono::microseconds>.
  template <std::convertible_to<std::chrono::microseconds> Duration>
  ValueView(std::chrono::sys_time<Duration> value)
      : ValueView(TypeKind::kDateTime, DateTime(value).time_since_epoch().count()) {}
  ValueView(std::string_view text) : bytes_(text), kind_(TypeKind::kVarchar), is_null_(false) {}
  ValueView(const std::string& text) : ValueView(std::string_view(text)) {}
  ValueView(const char* text) : ValueView(text == nullptr ? ValueView() : std::string_view(text)) {}
  ValueView(Binary value) : bytes_(value.bytes), kind_(TypeKind::kVarbinary), is_null_(false) {}
  template <class T>
  ValueView(const std::optional<T>& value) : ValueView(value ? ValueView(*value) : ValueView()) {}

  bool is_null() const { return is_null_; }
  // Integers of up to 64 bits are kBigInt, and text is kVarchar, whatever column they come from.
  TypeKind kind() const { return kind_; }

  // T is bool, an integer type, float, double, Decimal, Date, DateTime, std::string_view, std::string, or a
  // std::optional of one, which is empty for NULL. Throws if T cannot hold the value. Any number can be read
  // as the nearest float or double.
  template <class T>
  T As() const {
    if constexpr (detail::kIsOptional<T>) {
      return is_null_ ? T() : T(As<typename T::value_type>());
    } else if constexpr (std::same_as<T, bool>) {
      return Require(TypeKind::kBoolean, "bool").integer_ != 0;
    } else if constexpr (detail::Integer<T>) {
      const Int128 value = Is(TypeKind::kBigInt) ? integer_ : AsWholeNumber();
      if (static_cast<T>(value) != value) Refuse("an integer of that size");
      return static_cast<T>(value);
    } else if constexpr (std::floating_point<T>) {
      return static_cast<T>(Is(TypeKind::kDouble) ? real_ : AsNearestDouble());
    } else if constexpr (std::same_as<T, Decimal>) {
      return Is(TypeKind::kDecimal) ? Decimal{integer_, scale_} : Decimal{AsWholeNumber(), 0};
    } else if constexpr (std::same_as<T, Date>) {
      return Date(Date::duration(static_cast<int64_t>(Require(TypeKind::kDate, "a date").integer_)));
    } else if constexpr (std::same_as<T, DateTime>) {
      if (Is(TypeKind::kDate)) return As<Date>();
      return DateTime(
          DateTime::duration(static_cast<int64_t>(Require(TypeKind::kDateTime, "a time").integer_)));
    } else {
      static_assert(std::same_as<T, std::string_view> || std::same_as<T, std::string>);
      return T(Is(TypeKind::kVarbinary) ? bytes_ : Require(TypeKind::kVarchar, "text").bytes_);
    }
  }

  // As SQL prints it: 12.50, 2024-01-31 08:00:00, NULL.
  std::string ToString() const;

 private:
  friend class Value;

  ValueView(TypeKind kind, Int128 value) : integer_(value), kind_(kind), is_null_(false) {}

  bool Is(TypeKind kind) const { return kind_ == kind && !is_null_; }
  const ValueView& Require(TypeKind kind, const char* wanted) const {
    if (!Is(kind)) Refuse(wanted);
    return *this;
  }
  Int128 AsWholeNumber() const;
  double AsNearestDouble() const;
  [[noreturn]] void Refuse(const char* wanted) const;

  union {
    Int128 integer_;
    double real_;
    std::string_view bytes_;
  };
  TypeKind kind_ = TypeKind::kBigInt;
  uint8_t scale_ = 0;
  bool is_null_ = true;
};

// A value that owns its text.
class Value : public ValueView {
 public:
  Value() = default;
  template <std::convertible_to<ValueView> T>
  Value(const T& value) : ValueView(value) {
    if (!Is(TypeKind::kVarchar) && !Is(TypeKind::kVarbinary)) return;
    text_ = std::make_shared<const std::string>(bytes_);
    bytes_ = *text_;
  }
  // Without moves, which would leave a view of text that is gone.
  Value(const Value&) = default;
  Value& operator=(const Value&) = default;

 private:
  std::shared_ptr<const std::string> text_;
};

// An argument that is some values: 7, {7, "a"}, or a vector of Value or of ValueView. It owns none of them.
class Values {
 public:
  Values() = default;
  template <std::convertible_to<ValueView> T>
  Values(const T& value) : one_(value), size_(1) {}
  Values(std::initializer_list<ValueView> values) : Values(std::span(values.begin(), values.size())) {}
  Values(std::span<const ValueView> values) : views_(values.data()), size_(values.size()) {}
  Values(const std::vector<ValueView>& values) : Values(std::span(values)) {}
  Values(const std::vector<Value>& values) : owners_(values.data()), size_(values.size()) {}

  size_t size() const { return size_; }
  const ValueView& operator[](size_t index) const {
    if (views_ != nullptr) return views_[index];
    return owners_ != nullptr ? owners_[index] : one_;
  }

 private:
  ValueView one_;
  const ValueView* views_ = nullptr;
  const Value* owners_ = nullptr;
  size_t size_ = 0;
};

}  // namespace lechwe::v1
