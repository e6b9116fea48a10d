#include "sql/dialect/wide_arithmetic.h"

#include <array>
#include <bit>
#include <duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp>
#include <optional>

#include "schema/type.h"
#include "sql/dialect/row_loop.h"

namespace lechwe {
namespace {

using duckdb::DataChunk;
using duckdb::LogicalType;
using duckdb::Vector;

constexpr auto kPowersOfTen = [] {
  std::array<Int128, kMaxDecimalPrecision + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

bool IsNarrow(Int128 x) { return x == static_cast<int64_t>(x); }
bool FitsDecimal(Int128 x) { return x < kPowersOfTen.back() && x > -kPowersOfTen.back(); }
int ScaleOf(const Vector& vector) { return duckdb::DecimalType::GetScale(vector.GetType()); }

// The operations below return false for NULL.

[[gnu::noinline]] bool MultiplyWide(Int128 a, Int128 b, Int128& product) {
  return !__builtin_mul_overflow(a, b, &product) && FitsDecimal(product);
}

[[gnu::always_inline]] inline bool Multiply(Int128 a, Int128 b, Int128& product) {
  if (IsNarrow(a) && IsNarrow(b)) [[likely]] {
    product = Int128{static_cast<int64_t>(a)} * static_cast<int64_t>(b);  // Under 2^126, which has 38 digits.
    return true;
  }
  Int128 wide = 0;  // Keeps `product` in registers.
  const bool fits = MultiplyWide(a, b, wide);
  product = wide;
  return fits;
}

[[gnu::always_inline]] inline bool Add(Int128 a, Int128 b, Int128& sum) {
  return !__builtin_add_overflow(a, b, &sum) && (IsNarrow(sum) || FitsDecimal(sum));
}

// a * 10^digits / b. Long division takes over where the scaled dividend outgrows 128 bits.
bool Divide(Int128 a, Int128 b, int digits, bool rounds, Int128& quotient) {
  if (b == 0) return false;
  const auto divisor = static_cast<UInt128>(b < 0 ? -b : b);
  Int128 scaled = 0;
  const bool scales = digits <= kMaxDecimalPrecision && Multiply(a, kPowersOfTen[digits], scaled);
  const Int128 dividend = scales ? scaled : a;
  const auto magnitude = static_cast<UInt128>(dividend < 0 ? -dividend : dividend);
  quotient = static_cast<Int128>(magnitude / divisor);
  UInt128 remainder = magnitude - static_cast<UInt128>(quotient) * divisor;
  for (int i = scales ? 0 : digits; i > 0; --i) {
    if (!Multiply(quotient, 10, quotient)) return false;
    const UInt128 step = std::exchange(remainder, 0);
    for (int times = 0; times < 10; ++times) {
      remainder += step;
      if (remainder < divisor) continue;
      remainder -= divisor;
      ++quotient;
    }
  }
  if (rounds && remainder >= divisor - remainder) ++quotient;
  if ((a < 0) != (b < 0)) quotient = -quotient;
  return FitsDecimal(quotient);
}

// An operand that is flat or constant and has no NULLs.
template <class T>
class PlainOperand {
 public:
  explicit PlainOperand(Vector& vector)
      : data_(vector.GetData()),
        stride_(vector.GetVectorType() == duckdb::VectorType::FLAT_VECTOR ? sizeof(T) : 0) {}

  T operator[](size_t row) const {
    T value;
    std::memcpy(&value, data_ + row * stride_, sizeof(T));
    return value;
  }

 private:
  duckdb::const_data_ptr_t data_;
  size_t stride_;
};

bool IsPlain(Vector& vector) {
  if (vector.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR) {
    return !duckdb::ConstantVector::IsNull(vector);
  }
  return vector.GetVectorType() == duckdb::VectorType::FLAT_VECTOR &&
         duckdb::FlatVector::Validity(vector).AllValid();
}

template <class Left, class Right, class Operation>
void ApplyTo(DataChunk& operands, Vector& result, Operation operation) {
  if (operands.AllConstant() || !IsPlain(operands.data[0]) || !IsPlain(operands.data[1])) {
    return ForEachRow<Left, Right>(operands, result, [operation](Left a, Right b) {
      Int128 value = 0;
      return operation(a, b, value) ? std::optional(value) : std::nullopt;
    });
  }
  const PlainOperand<Left> left(operands.data[0]);
  const PlainOperand<Right> right(operands.data[1]);
  result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
  auto* const out = duckdb::FlatVector::GetData<duckdb::hugeint_t>(result);
  for (size_t row = 0, rows = operands.size(); row < rows; ++row) {
    Int128 value = 0;
    if (!operation(left[row], right[row], value)) [[unlikely]] {
      duckdb::FlatVector::SetNull(result, row, true);
    }
    out[row].lower = static_cast<uint64_t>(value);
    out[row].upper = static_cast<int64_t>(value >> 64);
  }
}

template <class Operation>
void Apply(DataChunk& operands, Vector& result, Operation operation) {
  const auto is_wide = [&](size_t i) {
    const LogicalType& type = operands.data[i].GetType();
    return type.InternalType() == duckdb::PhysicalType::INT128;
  };
  if (is_wide(0) && is_wide(1)) return ApplyTo<Int128, Int128>(operands, result, operation);
  if (is_wide(0)) return ApplyTo<Int128, int64_t>(operands, result, operation);
  if (is_wide(1)) return ApplyTo<int64_t, Int128>(operands, result, operation);
  ApplyTo<int64_t, int64_t>(operands, result, operation);
}

void AddMultiple(DataChunk& operands, int sign, Vector& result) {
  const Int128 left_factor = kPowersOfTen[ScaleOf(result) - ScaleOf(operands.data[0])];
  const Int128 right_factor = kPowersOfTen[ScaleOf(result) - ScaleOf(operands.data[1])] * sign;
  Apply(operands, result, [=](Int128 a, Int128 b, Int128& sum) {
    return (left_factor == 1 || Multiply(a, left_factor, a)) && Multiply(b, right_factor, b) &&
           Add(a, b, sum);
  });
}

void DivideToScale(DataChunk& operands, int scale, bool rounds, Vector& result) {
  const int digits = scale + ScaleOf(operands.data[1]) - ScaleOf(operands.data[0]);
  Apply(operands, result, [=](Int128 a, Int128 b, Int128& quotient) {
    return digits >= 0 ? Divide(a, b, digits, rounds, quotient)
                       : Divide(a / kPowersOfTen[-digits], b, 0, false, quotient);
  });
}

// The sum is high * 2^64 + low. Neither half can overflow before 2^63 rows, so the order of rows cannot
// matter.
struct WideSum {
  struct [[gnu::packed]] State {
    UInt128 low;
    Int128 high;
    bool has_value;
  };

  static bool IgnoreNull() { return true; }

  template <class S>
  static void Initialize(S& state) {
    state = {};
  }

  template <class Input, class S, class Self>
  static void Operation(S& state, const Input& input, duckdb::AggregateUnaryInput&) {
    state.low += input.lower;
    state.high += input.upper;
    state.has_value = true;
  }

  template <class Input, class S, class Self>
  static void ConstantOperation(S& state, const Input& input, duckdb::AggregateUnaryInput&,
                                duckdb::idx_t count) {
    state.low += UInt128{input.lower} * count;
    state.high += Int128{input.upper} * count;
    state.has_value = true;
  }

  template <class S, class Self>
  static void Combine(const S& source, S& target, duckdb::AggregateInputData&) {
    target.low += source.low;
    target.high += source.high;
    target.has_value = target.has_value || source.has_value;
  }

  template <class Output, class S>
  static void Finalize(S& state, Output& target, duckdb::AggregateFinalizeData& finalize) {
    const Int128 high = state.high + static_cast<Int128>(state.low >> 64);
    target.lower = static_cast<uint64_t>(state.low);
    target.upper = static_cast<int64_t>(high);
    const bool is_decimal = finalize.result.GetType().id() == duckdb::LogicalTypeId::DECIMAL;
    if (!is_decimal && !IsNarrow(high)) throw duckdb::OutOfRangeException("sum overflows LARGEINT");
    if (!state.has_value || !IsNarrow(high) || (is_decimal && !FitsDecimal(std::bit_cast<Int128>(target)))) {
      finalize.ReturnNull();
    }
  }
};

duckdb::AggregateFunction WideSumFunction(const LogicalType& input, const LogicalType& result) {
  using Aggregate = duckdb::AggregateFunction;
  using State = WideSum::State;
  Aggregate function(kSumFunction, duckdb::vector<LogicalType>(1, input), result, Aggregate::StateSize<State>,
                     Aggregate::StateInitialize<State, WideSum>,
                     Aggregate::UnaryScatterUpdate<State, duckdb::hugeint_t, WideSum>,
                     Aggregate::StateCombine<State, WideSum>,
                     Aggregate::StateFinalize<State, duckdb::hugeint_t, WideSum>,
                     duckdb::FunctionNullHandling::DEFAULT_NULL_HANDLING,
                     Aggregate::UnaryUpdate<State, duckdb::hugeint_t, WideSum>);
  function.SetOrderDependent(duckdb::AggregateOrderDependent::NOT_ORDER_DEPENDENT);
  return function;
}

duckdb::unique_ptr<duckdb::FunctionData> BindSum(
    duckdb::ClientContext& context, duckdb::AggregateFunction& function,
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& arguments) {
  const LogicalType& type = arguments[0]->return_type;
  if (type.InternalType() != duckdb::PhysicalType::INT128) {
    auto& native = duckdb::Catalog::GetSystemCatalog(context).GetEntry<duckdb::AggregateFunctionCatalogEntry>(
        context, DEFAULT_SCHEMA, "sum");
    if (!type.IsNumeric()) {
      throw duckdb::BinderException(*arguments[0], "sum and avg do not take %s", type.ToString());
    }
    function = native.functions.GetFunctionByArguments(context, duckdb::vector<LogicalType>(1, type));
    return function.HasBindCallback() ? function.GetBindCallback()(context, function, arguments) : nullptr;
  }
  LogicalType result = LogicalType::HUGEINT;
  result.SetAlias("LARGEINT");
  if (type.id() == duckdb::LogicalTypeId::DECIMAL) {
    result = LogicalType::DECIMAL(kMaxDecimalPrecision, duckdb::DecimalType::GetScale(type));
  }
  function = WideSumFunction(type, result);
  return nullptr;
}

}  // namespace

void AddDecimals(DataChunk& operands, duckdb::ExpressionState&, Vector& result) {
  AddMultiple(operands, 1, result);
}

void SubtractDecimals(DataChunk& operands, duckdb::ExpressionState&, Vector& result) {
  AddMultiple(operands, -1, result);
}

void MultiplyDecimals(DataChunk& operands, duckdb::ExpressionState&, Vector& result) {
  Apply(operands, result, [](Int128 a, Int128 b, Int128& product) { return Multiply(a, b, product); });
}

void DivideDecimals(DataChunk& operands, duckdb::ExpressionState&, Vector& result) {
  DivideToScale(operands, ScaleOf(result), true, result);
}

void IntDivideDecimals(DataChunk& operands, duckdb::ExpressionState&, Vector& result) {
  DivideToScale(operands, 0, false, result);
}

duckdb::AggregateFunction SumFunction() {
  duckdb::AggregateFunction function = WideSumFunction(LogicalType::ANY, LogicalType::HUGEINT);
  function.SetBindCallback(BindSum);
  return function;
}

}  // namespace lechwe
