#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "schema/column.h"
#include "schema/predicate.h"

// Seeded data and predicates for property tests, and the plain meaning of both.

namespace lechwe {

using Rng = std::mt19937_64;

inline constexpr std::array<Type, 8> kTypeOfEachLayout = {{{TypeKind::kTinyInt},
                                                           {TypeKind::kSmallInt},
                                                           {TypeKind::kInt},
                                                           {TypeKind::kBigInt},
                                                           {TypeKind::kLargeInt},
                                                           {TypeKind::kFloat},
                                                           {TypeKind::kDouble},
                                                           {TypeKind::kVarbinary, 0, 0, kMaxVarcharLength}}};

// Turns numbers into values of one layout, so that the patterns among the numbers mostly survive.
class ValueMaker {
 public:
  ValueMaker(Rng& rng, Layout layout) : layout_(layout), style_(rng() % 4) {}

  Value operator()(UInt128 number) const {
    return VisitLayout(layout_, [&]<class T>() -> Value {
      if constexpr (kIsBytes<T>) {
        return Text(static_cast<uint64_t>(number));
      } else if constexpr (std::is_integral_v<T>) {
        return MakeValue(static_cast<T>(number));
      } else {
        const auto whole = static_cast<double>(static_cast<int64_t>(number));
        return MakeValue(static_cast<T>(style_ == 0 ? std::sin(whole) : whole / std::pow(10, style_ - 1)));
      }
    });
  }

  Value Edge(Rng& rng) const {
    return VisitLayout(layout_, [&]<class T>() -> Value {
      using Limits = std::numeric_limits<T>;
      if constexpr (kIsBytes<T>) {
        return std::array{std::string(), std::string(1, '\0'), std::string(70, '\xff'),
                          std::string(99, 'z')}[rng() % 4];
      } else if constexpr (std::is_integral_v<T>) {
        return MakeValue(std::array<T, 4>{Limits::min(), Limits::max(), 0, -1}[rng() % 4]);
      } else {
        return MakeValue(std::array<T, 7>{Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), -0.0,
                                          Limits::max(), Limits::denorm_min(), 0}[rng() % 7]);
      }
    });
  }

 private:
  std::string Text(uint64_t number) const {
    static constexpr std::array kWords = {"carefully ", "ironic ", "déjà ", "deposits ",
                                          "a",          "sleep; ", "\xff",  "0"};
    if (style_ == 0) return std::to_string(number);
    if (style_ == 1) return {reinterpret_cast<const char*>(&number), number % 9};
    std::string text;
    for (size_t i = 0; i < (style_ == 2 ? 6 : 40); ++i) text += kWords[(number >> (3 * (i % 6))) % 8];
    return text;
  }

  Layout layout_;
  uint64_t style_;
};

// Random, constant, ascending, in runs or from a few values; with or without edge values and NULLs.
inline std::vector<Value> RandomValues(Rng& rng, Layout layout, size_t rows, bool nullable) {
  const ValueMaker make(rng, layout);
  const auto wide = [&] { return (UInt128{rng()} << 64) | rng(); };
  const size_t bits = rng() % (rng() % 3 == 0 ? 128 : 34);
  const auto draw = [&] { return wide() & ((UInt128{1} << bits) - 1); };
  const UInt128 base = rng() % 2 == 0 ? wide() : -UInt128{rng() % 1000};
  const UInt128 step = rng() % 3 == 0 ? 1 + (rng() % 1000) : 1;
  const uint64_t shape = rng() % 3;
  const uint64_t run = std::array{1, 1, 4, 300}[rng() % 4];
  const uint64_t edge_one_in = std::array{0, 0, 2000, 3}[rng() % 4];
  const uint64_t null_one_in = nullable ? std::array{0, 0, 50, 2, 1}[rng() % 5] : 0;
  std::vector<UInt128> few(1 + (rng() % 200));
  for (UInt128& number : few) number = draw();

  std::vector<Value> values;
  UInt128 number = 0;
  for (size_t row = 0; row < rows; ++row) {
    if (rng() % run == 0) {
      number = shape == 0 ? draw() : shape == 1 ? number + (draw() % 7) : few[rng() % few.size()];
    }
    if (null_one_in > 0 && rng() % null_one_in == 0) {
      values.emplace_back();
    } else {
      values.push_back(edge_one_in > 0 && rng() % edge_one_in == 0 ? make.Edge(rng)
                                                                   : make(base + (step * number)));
    }
  }
  return values;
}

inline Column ToColumn(Layout layout, const std::vector<Value>& values) {
  Column column(layout);
  for (const Value& value : values) column.AppendValue(value);
  return column;
}

// Tells -0 from 0, and takes NaN to be itself.
inline bool IsIdentical(const Value& a, const Value& b) {
  if (const auto* x = std::get_if<double>(&a); x != nullptr && !IsNull(b)) {
    return std::bit_cast<uint64_t>(*x) == std::bit_cast<uint64_t>(std::get<double>(b));
  }
  return a == b;
}

struct ModelPredicate {
  Predicate predicate;
  std::function<bool(const Value&)> passes;
};

// One of every exact kind, about the given values.
inline ModelPredicate RandomPredicate(Rng& rng, ColumnId column, Layout layout,
                                      const std::vector<Value>& values) {
  const auto pick = [&] {
    const Value& value = values[rng() % values.size()];
    return IsNull(value) || rng() % 8 == 0 ? ValueMaker(rng, layout).Edge(rng) : value;
  };
  const uint64_t kind = rng() % 8;
  if (kind == 0) return {Predicate::IsNull(column), IsNull};
  if (kind == 1) {
    const auto passes = [](const Value& value) {
      return IsNull(value) || std::hash<Value>()(value) % 3 == 0;
    };
    const auto test = [passes](const Column& rows, uint64_t* verdicts) {
      FillBits(rows.size(), verdicts, [&](size_t row) { return passes(rows.ValueAt(row)); });
    };
    // Equal floats can differ in their bits, which no real condition looks at.
    if (!IsFloatLayout(layout)) return {Predicate::Callback(column, test, true), passes};
  }
  const auto less = [](const Value& a, const Value& b) { return Compare(a, b) < 0; };
  if (kind <= 4) {
    std::vector<Value> listed(1 + (rng() % std::array{2, 10, 400}[rng() % 3]));
    std::ranges::generate(listed, pick);
    std::ranges::sort(listed, less);
    return {Predicate::In(column, listed),
            [=](const Value& value) { return std::ranges::binary_search(listed, value, less); }};
  }
  RangeEnd lower = rng() % 4 == 0 ? RangeEnd{} : RangeEnd{pick(), rng() % 2 == 0};
  RangeEnd upper = rng() % 4 == 0 ? RangeEnd{} : RangeEnd{pick(), rng() % 2 == 0};
  if (!IsNull(upper.value) && less(upper.value, lower.value)) std::swap(lower, upper);
  return {Predicate::Range(column, lower, upper), [=](const Value& value) {
            return !IsNull(value) &&
                   (IsNull(lower.value) ||
                    (lower.inclusive ? !less(value, lower.value) : less(lower.value, value))) &&
                   (IsNull(upper.value) ||
                    (upper.inclusive ? !less(upper.value, value) : less(value, upper.value)));
          }};
}

}  // namespace lechwe
