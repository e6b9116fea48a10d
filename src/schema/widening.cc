#include "schema/widening.h"

#include "base/time_units.h"

namespace lechwe {
namespace {

template <class From, class To>
void AppendWidened(const Column& column, [[maybe_unused]] UInt128 factor, Column& wide) {
  if constexpr (!kIsBytes<From> && !kIsBytes<To> && sizeof(To) >= sizeof(From)) {
    [[maybe_unused]] To* out = wide.Extend<To>(column.size());
    for ([[maybe_unused]] const From value : column.values<From>()) {
      if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
        *out++ = static_cast<To>(static_cast<UInt128>(Int128{value}) * factor);
      } else if constexpr (std::is_same_v<To, double>) {
        *out++ = static_cast<double>(value);
      }
    }
  }
}

}  // namespace

bool CanWiden(const Type& from, const Type& to) {
  if (from == to) return true;
  if (from.layout() == Layout::kBytes) {
    const bool is_char_to_varchar = from.kind == TypeKind::kChar && to.kind == TypeKind::kVarchar;
    return (from.kind == to.kind || is_char_to_varchar) && to.length >= from.length;
  }
  if (to.is_integer()) return from.is_integer() && to.kind >= from.kind;
  switch (to.kind) {
    case TypeKind::kDecimal:
      if (from.is_integer()) return from.Limits().second <= to.Limits().second / WideningFactor(from, to);
      return from.kind == TypeKind::kDecimal && to.scale >= from.scale &&
             to.precision - to.scale >= from.precision - from.scale;
    case TypeKind::kDouble:
      return from.kind == TypeKind::kFloat || (from.is_integer() && from.kind <= TypeKind::kInt);
    case TypeKind::kDateTime: return from.kind == TypeKind::kDate;
    default: return false;
  }
}

bool IsStoredAlike(const Type& from, const Type& to) {
  return from.layout() == to.layout() && from.scale == to.scale;
}

Int128 WideningFactor(const Type& from, const Type& to) {
  if (from.kind == TypeKind::kDate && to.kind == TypeKind::kDateTime) return kMicrosPerDay;
  Int128 factor = 1;
  for (int digit = from.scale; digit < to.scale; ++digit) factor *= 10;
  return factor;
}

bool KeepsNumbers(const Type& from, const Type& to) {
  return IsIntegerLayout(to.layout()) && WideningFactor(from, to) == 1;
}

Value WidenValue(const Type& from, const Type& to, const Value& value) {
  const Int128* number = std::get_if<Int128>(&value);
  if (number == nullptr) return value;
  if (to.kind == TypeKind::kDouble) return static_cast<double>(*number);
  return *number * WideningFactor(from, to);
}

Column WidenColumn(const Type& from, const Type& to, const Column& column) {
  Column wide(to.layout());
  if (IsStoredAlike(from, to)) {
    wide.AppendColumn(column);
    return wide;
  }
  // Unsigned, because a NULL's slot may hold a number that overflows.
  const auto factor = static_cast<UInt128>(WideningFactor(from, to));
  VisitLayout(from.layout(), [&]<class From>() {
    VisitLayout(to.layout(), [&]<class To>() { AppendWidened<From, To>(column, factor, wide); });
  });
  for (size_t row = 0; row < column.nulls().size(); ++row) {
    if (column.IsNull(row)) wide.MarkNull(row);
  }
  return wide;
}

}  // namespace lechwe
