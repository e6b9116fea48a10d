#include <algorithm>
#include <array>
#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_case_expression.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/expression_binder.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include "schema/type.h"
#include "sql/dialect/call.h"

namespace lechwe {
namespace {

using duckdb::ExpressionType;
using duckdb::LogicalType;
using duckdb::make_uniq;
using duckdb::Value;
using Id = duckdb::LogicalTypeId;

// DuckDB's decimals take 64 bits from 10 digits to 18.
constexpr int kNarrowPrecision = 18;
constexpr int kSmallPrecision = 9;

bool IsExactNumber(const LogicalType& type) { return type.IsIntegral() || type.id() == Id::DECIMAL; }

// Comparisons.

// The value of `type` that equals the constant, if there is one.
std::optional<Value> Exactly(const Call& call, Value constant, const LogicalType& type, bool is_equality) {
  if (constant.IsNull()) return Value(type);
  if (constant.type() == type) return constant;
  if (!IsExactNumber(type) && FamilyOf(type) != Family::kDate && type.id() != Id::BOOLEAN) {
    return std::nullopt;
  }
  if (FamilyOf(constant.type()) == Family::kOther || FamilyOf(constant.type()) == Family::kFloat) {
    return std::nullopt;
  }
  if (constant.type().id() == Id::VARCHAR && (type.IsIntegral() || type.id() == Id::BOOLEAN)) {
    // Not by way of DOUBLE, which would round a long integer and knows no 'true'.
    for (const Id read_as : {Id::HUGEINT, Id::BOOLEAN}) {
      const Value whole = call.Evaluate(*call.Convert(Constant(constant), read_as));
      if (whole.IsNull() || (read_as == Id::BOOLEAN && type.IsIntegral())) continue;
      return Exactly(call, whole, type, is_equality);
    }
  }
  if (!IsExactNumber(type) || !IsExactNumber(constant.type())) {
    const LogicalType common = call.ComparisonType(type, constant.type(), is_equality);
    constant = call.Evaluate(*call.Convert(Constant(constant), common));
    if (constant.IsNull()) return Value(type);
  }
  Value narrowed;
  Value restored;
  std::string error;
  if (!constant.TryCastAs(call.context(), type, narrowed, &error) ||
      !narrowed.TryCastAs(call.context(), constant.type(), restored, &error) || restored != constant) {
    return std::nullopt;
  }
  return narrowed;
}

// Gives all arguments one type. Where it loses nothing, constants take the type of argument `subject`, so
// that a column is compared as it is stored.
BoundList Comparable(Call& call, size_t subject, bool is_equality) {
  LogicalType type = call.type(subject);
  BoundList operands(call.size());
  bool all_fit = true;
  for (size_t i = 0; i < call.size() && all_fit; ++i) {
    if (call.type(i) == type) continue;
    const std::optional<Value> value = call.ValueOf(i).and_then(
        [&](const Value& constant) { return Exactly(call, constant, type, is_equality); });
    all_fit = value.has_value();
    if (all_fit) operands[i] = Constant(*value);
  }
  for (size_t i = 0; i < call.size() && !all_fit; ++i) {
    type = call.ComparisonType(type, call.type(i), is_equality);
  }
  for (size_t i = 0; i < call.size(); ++i) {
    if (!all_fit || !operands[i]) operands[i] = call.TakeAs(i, type);
    duckdb::ExpressionBinder::PushCollation(call.context(), operands[i], type);
  }
  return operands;
}

template <ExpressionType kType>
Bound Compare(Call& call) {
  BoundList operands = Comparable(call, call.ValueOf(0) && !call.ValueOf(1) ? 1 : 0, IsEquality(kType));
  return make_uniq<duckdb::BoundComparisonExpression>(kType, std::move(operands[0]), std::move(operands[1]));
}

Bound Operator(ExpressionType kind, const LogicalType& type, BoundList operands) {
  auto result = make_uniq<duckdb::BoundOperatorExpression>(kind, type);
  result->children = std::move(operands);
  return result;
}

template <ExpressionType kType>
Bound In(Call& call) {
  return Operator(kType, LogicalType::BOOLEAN, Comparable(call, 0, true));
}

size_t CountNodes(const duckdb::Expression& expression) {
  size_t nodes = 1;
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [&](const duckdb::Expression& child) { nodes += CountNodes(child); });
  return nodes;
}

// The optimiser does more with two comparisons than with one BETWEEN, but they repeat the operand.
Bound Between(Call& call) {
  constexpr size_t kMostRepeatedNodes = 16;
  BoundList operands = Comparable(call, 0, false);
  Bound& subject = operands[0];
  if (subject->IsVolatile() || subject->HasSubquery() || CountNodes(*subject) > kMostRepeatedNodes) {
    return make_uniq<duckdb::BoundBetweenExpression>(std::move(subject), std::move(operands[1]),
                                                     std::move(operands[2]), true, true);
  }
  Bound above = make_uniq<duckdb::BoundComparisonExpression>(ExpressionType::COMPARE_GREATERTHANOREQUALTO,
                                                             subject->Copy(), std::move(operands[1]));
  Bound below = make_uniq<duckdb::BoundComparisonExpression>(ExpressionType::COMPARE_LESSTHANOREQUALTO,
                                                             std::move(subject), std::move(operands[2]));
  return make_uniq<duckdb::BoundConjunctionExpression>(ExpressionType::CONJUNCTION_AND, std::move(above),
                                                       std::move(below));
}

// DuckDB bounds a scan by adding one to the last byte before the first wildcard, and fails if that is not
// UTF-8. A pattern that is only a prefix takes another path.
bool BreaksScanBound(std::string_view pattern) {
  const size_t wildcard = pattern.find_first_of("%_");
  if (wildcard == 0 || pattern.find_first_not_of('%', wildcard) == std::string_view::npos) return false;
  return pattern[wildcard - 1] == '\x7F' || pattern[wildcard - 1] == '\xBF';
}

// A backslash escapes the next character. Patterns without one keep DuckDB's LIKE, which its optimiser knows.
Bound Like(Call& call) {
  const bool is_negated = call.name() == "!~~";
  const std::optional<Value> pattern = call.ValueOf(1);
  BoundList operands = call.TakeAllAs(LogicalType::VARCHAR);
  if (pattern && !pattern->ToString().contains('\\') && !BreaksScanBound(pattern->ToString())) {
    return call.Native(is_negated ? "!~~" : "~~", std::move(operands));
  }
  // DuckDB fails on a pattern that ends in a lone backslash; here it matches one.
  operands[1] =
      call.Native("regexp_replace", ListOf(std::move(operands[1]), Constant(R"(^((?:[^\\]|\\.)*)\\$)"),
                                           Constant(R"(\1\\\\)"), Constant("s")));
  operands.push_back(Constant("\\"));
  return call.Native(is_negated ? "not_like_escape" : "like_escape", std::move(operands));
}

// Choices.

// The arguments are pairs of a condition and a result, then the ELSE.
Bound Case(Call& call) {
  if (call.size() % 2 == 0) call.RejectArity();
  const size_t last = call.size() - 1;
  LogicalType type = call.type(last);
  for (size_t i = 1; i < last; i += 2) type = call.CommonType(type, call.type(i));
  auto result = make_uniq<duckdb::BoundCaseExpression>(type);
  for (size_t i = 0; i < last; i += 2) {
    duckdb::BoundCaseCheck& check = result->case_checks.emplace_back();
    check.when_expr = call.TakeAs(i, LogicalType::BOOLEAN);
    check.then_expr = call.TakeAs(i + 1, type);
  }
  result->else_expr = call.TakeAs(last, type);
  return result;
}

Bound Coalesce(Call& call) {
  if (call.size() == 1) return call.Take(0);
  const LogicalType type = call.CommonTypeOfAll();
  return Operator(ExpressionType::OPERATOR_COALESCE, type, call.TakeAllAs(type));
}

// Arithmetic.

LogicalType WiderInteger(const LogicalType& type) {
  switch (type.id()) {
    case Id::TINYINT: return LogicalType::SMALLINT;
    case Id::SMALLINT: return LogicalType::INTEGER;
    case Id::INTEGER: return LogicalType::BIGINT;
    default: return type;
  }
}

// The family in which two operands are added, multiplied or divided.
Family ArithmeticFamily(const Call& call) {
  return std::max(FamilyOf(NumberTypeOf(call.type(0))), FamilyOf(NumberTypeOf(call.type(1))));
}

LogicalType CommonNumberType(const Call& call) {
  return call.CommonType(NumberTypeOf(call.type(0)), NumberTypeOf(call.type(1)));
}

Digits OperandDigits(const Call& call, size_t i) { return DigitsIn(NumberTypeOf(call.type(i))); }

Bound TakeAsDecimal(Call& call, size_t i, int least_precision) {
  const auto [whole, scale] = OperandDigits(call, i);
  return call.TakeAs(
      i, LogicalType::DECIMAL(std::clamp<int>(whole + scale, least_precision, kMaxDecimalPrecision), scale));
}

Bound RunOnDecimals(Call& call, std::string_view kernel, const LogicalType& result) {
  Bound left = TakeAsDecimal(call, 0, kSmallPrecision + 1);
  Bound bound = call.Run(kernel, ListOf(std::move(left), TakeAsDecimal(call, 1, kSmallPrecision + 1)));
  bound->return_type = result;
  return bound;
}

// `+`, `-` or `*`. Integers widen by one size, so only BIGINT and LARGEINT can overflow.
Bound Widening(Call& call, const std::string& symbol, const std::string& kernels) {
  const Family family = ArithmeticFamily(call);
  if (family > Family::kFloat) return call.Native(symbol, call.TakeAll());
  if (family != Family::kDecimal) {
    const LogicalType type = CommonNumberType(call);
    // The kernel spares two casts. With a constant DuckDB's operator is better, as its optimiser can move
    // that.
    if (type.id() == Id::INTEGER && !call.ValueOf(0) && !call.ValueOf(1)) {
      return call.Run(kernels + "_ints", call.TakeAll());
    }
    return call.Native(symbol, call.TakeAllAs(WiderInteger(type)));
  }
  const Digits a = OperandDigits(call, 0);
  const Digits b = OperandDigits(call, 1);
  const int scale = symbol == "*" ? a.scale + b.scale : std::max(a.scale, b.scale);
  const int precision = scale + (symbol == "*" ? a.whole + b.whole : std::max(a.whole, b.whole) + 1);
  if (scale > kMaxDecimalPrecision) {
    call.Reject("the product has more than 38 decimal places: cast an operand to fewer");
  }
  if (precision > kNarrowPrecision) {
    return RunOnDecimals(call, kernels + "_decimals",
                         LogicalType::DECIMAL(std::min<int>(precision, kMaxDecimalPrecision), scale));
  }
  Bound left = TakeAsDecimal(call, 0, 1);
  return call.Native(symbol, ListOf(std::move(left), TakeAsDecimal(call, 1, 1)));
}

// Whether the arguments are something that converts to a date, and an interval.
bool ShiftsDate(const Call& call, size_t date, size_t interval) {
  return call.type(interval).id() == Id::INTERVAL && call.family(date) != Family::kOther;
}

Bound Plus(Call& call) {
  if (call.size() == 1) return call.Take(0);
  if (ShiftsDate(call, 0, 1)) return call.Run("_add_interval", call.TakeAll());
  if (ShiftsDate(call, 1, 0)) return call.Run("_add_interval", ListOf(call.Take(1), call.Take(0)));
  return Widening(call, "+", "_add");
}

Bound Minus(Call& call) {
  if (call.size() == 1) return call.Native("-", call.TakeAllAs(WiderInteger(NumberTypeOf(call.type(0)))));
  if (ShiftsDate(call, 0, 1)) return call.Run("_subtract_interval", call.TakeAll());
  return Widening(call, "-", "_subtract");
}

Bound Divide(Call& call) {
  const Family family = ArithmeticFamily(call);
  if (family > Family::kFloat) return call.Native("/", call.TakeAll());
  if (family != Family::kDecimal) return call.Native("/", call.TakeAllAs(LogicalType::DOUBLE));
  const int scale = OperandDigits(call, 0).scale;
  return RunOnDecimals(call, "_divide_decimals",
                       LogicalType::DECIMAL(kMaxDecimalPrecision, std::max(scale, std::min(scale + 6, 12))));
}

// The type of DIV and the bit operators.
LogicalType IntegerType(const Call& call) {
  LogicalType type = LogicalType::TINYINT;
  for (size_t i = 0; i < call.size(); ++i) {
    const LogicalType number = NumberTypeOf(call.type(i));
    type = call.CommonType(type, number.IsIntegral() ? number : LogicalType::BIGINT);
  }
  return type;
}

Bound IntDivide(Call& call) {
  if (ArithmeticFamily(call) != Family::kDecimal) return call.Native("//", call.TakeAllAs(IntegerType(call)));
  return call.Convert(RunOnDecimals(call, "_int_divide_decimals", LogicalType::HUGEINT), LogicalType::BIGINT);
}

Bound Bitwise(Call& call, const std::string& native) {
  return call.Native(native, call.TakeAllAs(IntegerType(call)));
}

// What the sum aggregate gave, in the type that StarRocks gives.
Bound FinishSum(Call& call) {
  if (call.type(0).id() != Id::HUGEINT) return call.Take(0);
  return call.type(0).HasAlias() ? call.TakeAs(0, LogicalType::HUGEINT)
                                 : call.Run("_sum_as_bigint", call.TakeAll());
}

// The second argument is a NULL of the type wanted.
Bound Cast(Call& call) { return call.TakeAs(0, call.type(1)); }

Bound TypedLiteral(Call& call) {
  const std::optional<Value> text = call.ValueOf(0);
  if (!text) return Cast(call);
  const Value value = call.Evaluate(*Cast(call));
  if (value.IsNull()) call.Reject(text->ToSQLString() + " is not a valid " + NameOf(call.type(1)));
  return Constant(value);
}

constexpr auto kRules = std::to_array<Rule>({
    {"=", 2, 2, Compare<ExpressionType::COMPARE_EQUAL>},
    {"!=", 2, 2, Compare<ExpressionType::COMPARE_NOTEQUAL>},
    {"<", 2, 2, Compare<ExpressionType::COMPARE_LESSTHAN>},
    {"<=", 2, 2, Compare<ExpressionType::COMPARE_LESSTHANOREQUALTO>},
    {">", 2, 2, Compare<ExpressionType::COMPARE_GREATERTHAN>},
    {">=", 2, 2, Compare<ExpressionType::COMPARE_GREATERTHANOREQUALTO>},
    {"<=>", 2, 2, Compare<ExpressionType::COMPARE_NOT_DISTINCT_FROM>},
    {"!<=>", 2, 2, Compare<ExpressionType::COMPARE_DISTINCT_FROM>},
    {"IN", 2, kManyArguments, In<ExpressionType::COMPARE_IN>},
    {"NOT_IN", 2, kManyArguments, In<ExpressionType::COMPARE_NOT_IN>},
    {"BETWEEN", 3, 3, Between},
    {"~~ !~~ like", 2, 2, Like},
    {"CASE", 3, kManyArguments, Case},
    {"if", 3, 3, Case},
    {"coalesce", 1, kManyArguments, Coalesce},
    {"ifnull nvl", 2, 2, Coalesce},
    {"CAST", 2, 2, Cast},
    {"LITERAL", 2, 2, TypedLiteral},
    {"CONDITION", 1, 1, [](Call& call) { return call.TakeAs(0, LogicalType::BOOLEAN); }},
    {"NUMBER", 1, 1, [](Call& call) { return call.TakeAs(0, NumberTypeOf(call.type(0))); }},
    {"SUM", 1, 1, FinishSum},
    {"+ add positive", 1, 2, Plus},
    {"- subtract negative", 1, 2, Minus},
    {"* multiply", 2, 2, [](Call& call) { return Widening(call, "*", "_multiply"); }},
    {"/ divide", 2, 2, Divide},
    {"// int_divide", 2, 2, IntDivide},
    {"% mod", 2, 2, [](Call& call) { return call.Native("%", call.TakeAllAs(CommonNumberType(call))); }},
    {"& bitand", 2, 2, [](Call& call) { return Bitwise(call, "&"); }},
    {"| bitor", 2, 2, [](Call& call) { return Bitwise(call, "|"); }},
    {"^ bitxor", 2, 2, [](Call& call) { return Bitwise(call, "xor"); }},
    {"~ bitnot", 1, 1, [](Call& call) { return Bitwise(call, "~"); }},
    {"bit_shift_left", 2, 2, [](Call& call) { return Bitwise(call, "<<"); }},
    {"bit_shift_right", 2, 2, [](Call& call) { return Bitwise(call, ">>"); }},
    {"abs", 1, 1,
     [](Call& call) { return call.Native("abs", call.TakeAllAs(WiderInteger(NumberTypeOf(call.type(0))))); }},
});

}  // namespace

std::span<const Rule> OperatorRules() { return kRules; }

}  // namespace lechwe
