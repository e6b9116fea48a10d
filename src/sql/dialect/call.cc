#include "sql/dialect/call.h"

#include <algorithm>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <ranges>
#include <unordered_map>

#include "base/text.h"
#include "schema/type.h"
#include "sql/dialect/kernels.h"

namespace lechwe {
namespace {

using duckdb::LogicalType;
using duckdb::Value;
using Id = duckdb::LogicalTypeId;

bool IsExact(Family family) { return family >= Family::kBoolean && family <= Family::kDecimal; }

// Whether DuckDB's cast keeps every value. Its optimiser sees through such a cast, and not through a
// TRY_CAST.
bool IsWidening(const LogicalType& from, const LogicalType& to) {
  if (from.id() == Id::SQLNULL || (from.id() == Id::DATE && to.id() == Id::TIMESTAMP)) return true;
  if (to.id() == Id::DOUBLE) return from.IsNumeric();
  if (!IsExact(FamilyOf(from)) || !IsExact(FamilyOf(to))) return false;
  if (to.id() != Id::DECIMAL) {
    return from.id() != Id::DECIMAL && DigitsIn(from).whole < DigitsIn(to).whole && to.IsSigned();
  }
  return from.id() != Id::HUGEINT && DigitsIn(from).whole <= DigitsIn(to).whole &&
         DigitsIn(from).scale <= DigitsIn(to).scale;
}

// Whether DuckDB casts the elements of an array as StarRocks does.
bool ElementsCastAlike(const LogicalType& from, const LogicalType& to) {
  if (from.id() == Id::LIST && to.id() == Id::LIST) {
    return ElementsCastAlike(duckdb::ListType::GetChildType(from), duckdb::ListType::GetChildType(to));
  }
  const Family source = FamilyOf(from);
  const Family target = FamilyOf(to);
  return source == target || source == Family::kNull || source == Family::kOther ||
         (source == Family::kInteger && target != Family::kDate) ||
         (from.IsNumeric() && (target == Family::kDecimal || target == Family::kFloat)) ||
         (source == Family::kText && (target == Family::kFloat || target == Family::kDate));
}

// Returns whether the expression is now a constant.
bool Fold(duckdb::ClientContext& context, Bound& expression) {
  if (expression->GetExpressionClass() == duckdb::ExpressionClass::BOUND_CONSTANT) return true;
  Value value;
  if (!expression->IsFoldable() ||
      !duckdb::ExpressionExecutor::TryEvaluateScalar(context, *expression, value))
    return false;
  expression = Constant(std::move(value));
  return true;
}

const Rule* FindRule(std::string_view name) {
  static constexpr Rule kRunKernel = {"", 0, kManyArguments,
                                      [](Call& call) { return call.Run(call.name(), call.TakeAll()); }};
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const Rule*> rules;
    for (const std::span<const Rule> table : {OperatorRules(), FunctionRules()}) {
      for (const Rule& rule : table) {
        for (const auto word : std::views::split(rule.names, ' ')) rules.emplace(word, &rule);
      }
    }
    for (const Kernel& kernel : Kernels()) {
      if (!kernel.name.starts_with('_')) rules.emplace(kernel.name, &kRunKernel);
    }
    return rules;
  }();
  const auto found = kByName.find(name);
  return found == kByName.end() ? nullptr : found->second;
}

Bound Dispatch(duckdb::FunctionBindExpressionInput& input) {
  const Bound name = std::move(input.children[0]);
  input.children.erase(input.children.begin());
  const bool is_named = name->GetExpressionClass() == duckdb::ExpressionClass::BOUND_CONSTANT;
  Call call(input.context, is_named ? name->Cast<duckdb::BoundConstantExpression>().value.ToString() : "",
            std::move(input.children), name->GetQueryLocation());
  const Rule* rule = FindRule(call.name());
  if (rule == nullptr) call.Refuse("the function " + call.name());
  if (call.size() < rule->least_arguments || call.size() > rule->most_arguments) call.RejectArity();
  Bound bound = rule->bind(call);
  // DuckDB evaluates constant arguments at each call that it binds, which is quadratic unless they are
  // folded.
  Fold(input.context, bound);
  return bound;
}

}  // namespace

duckdb::ScalarFunction DispatchFunction() {
  duckdb::ScalarFunction function(kDispatchFunction, {LogicalType::VARCHAR}, LogicalType::SQLNULL, nullptr);
  function.varargs = LogicalType::ANY;
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetBindExpressionCallback(Dispatch);
  return function;
}

bool CanDispatch(std::string_view name) { return FindRule(name) != nullptr; }

Family FamilyOf(const LogicalType& type) {
  switch (type.id()) {
    case Id::SQLNULL: return Family::kNull;
    case Id::BOOLEAN: return Family::kBoolean;
    case Id::DECIMAL: return Family::kDecimal;
    case Id::FLOAT:
    case Id::DOUBLE: return Family::kFloat;
    case Id::VARCHAR: return Family::kText;
    case Id::BLOB: return Family::kBinary;
    case Id::DATE:
    case Id::TIMESTAMP: return Family::kDate;
    default: return type.IsIntegral() ? Family::kInteger : Family::kOther;
  }
}

Digits DigitsIn(const LogicalType& type) {
  uint8_t precision = 0;
  uint8_t scale = 0;
  type.GetDecimalProperties(precision, scale);
  return {precision - scale, scale};
}

LogicalType NumberTypeOf(const LogicalType& type) {
  switch (type.id()) {
    case Id::SQLNULL:
    case Id::BOOLEAN: return LogicalType::TINYINT;
    case Id::UTINYINT: return LogicalType::SMALLINT;
    case Id::USMALLINT: return LogicalType::INTEGER;
    case Id::UINTEGER: return LogicalType::BIGINT;
    case Id::UBIGINT:
    case Id::UHUGEINT:
    case Id::HUGEINT: return LogicalType::HUGEINT;
    case Id::FLOAT:
    case Id::VARCHAR:
    case Id::DATE:
    case Id::TIMESTAMP: return LogicalType::DOUBLE;
    default: return type;
  }
}

std::string NameOf(const LogicalType& type) {
  switch (type.id()) {
    case Id::SQLNULL: return "null_type";
    case Id::INTEGER: return "int";
    case Id::HUGEINT: return "largeint";
    case Id::TIMESTAMP: return "datetime";
    case Id::BLOB: return "varbinary";
    case Id::LIST: return "array<" + NameOf(duckdb::ListType::GetChildType(type)) + ">";
    default: return LowerAscii(type.ToString());
  }
}

void RefuseAt(duckdb::optional_idx location, const std::string& feature) {
  throw duckdb::Exception(duckdb::Exception::InitializeExtraInfo(location),
                          duckdb::ExceptionType::NOT_IMPLEMENTED, feature + " is not supported");
}

Bound Constant(Value value) { return duckdb::make_uniq<duckdb::BoundConstantExpression>(std::move(value)); }

std::optional<Value> Call::ValueOf(size_t i) {
  if (!Fold(context_, arguments_[i])) return std::nullopt;
  return Evaluate(*arguments_[i]);
}

BoundList Call::TakeAllAs(const LogicalType& type) {
  for (Bound& argument : arguments_) argument = Convert(std::move(argument), type);
  return TakeAll();
}

Bound Call::Convert(Bound value, const LogicalType& type) const {
  const LogicalType from = value->return_type;
  const Family source = FamilyOf(from);
  if (from == type) return value;
  if (source == Family::kNull || source == Family::kOther) {
    if (!ElementsCastAlike(from, type)) Refuse("casting " + NameOf(from) + " to " + NameOf(type));
    if (from.IsNested() && !type.IsNested() && type.id() != Id::VARCHAR) {
      Reject("cannot cast " + NameOf(from) + " to " + NameOf(type));
    }
    return NativeCast(std::move(value), type);
  }
  switch (FamilyOf(type)) {
    case Family::kText: return NativeCast(ToText(std::move(value)), type);
    case Family::kBinary: return Native("encode", ListOf(ToText(std::move(value))));
    case Family::kDate:
      if (source != Family::kDate) {
        value = Run(source == Family::kText ? "_text_to_datetime" : "_digits_to_datetime",
                    ListOf(std::move(value)));
      }
      return NativeCast(std::move(value), type);
    case Family::kNull:
    case Family::kOther:
      if (from.IsNumeric() && type.id() == Id::TIME) Refuse("casting a number to time");
      if (source != Family::kText && type.IsNested()) {
        Reject("cannot cast " + NameOf(from) + " to " + NameOf(type));
      }
      return NativeCast(std::move(value), type);
    default: return NativeCast(ToNumber(std::move(value), type), type);
  }
}

Bound Call::ToText(Bound value) const {
  const LogicalType from = value->return_type;
  switch (from.id()) {
    case Id::BOOLEAN: value = NativeCast(std::move(value), LogicalType::TINYINT); break;
    case Id::FLOAT: return Run("_float_to_text", ListOf(std::move(value)));
    case Id::DOUBLE: return Run("_double_to_text", ListOf(std::move(value)));
    case Id::DATE: return Run("_date_to_text", ListOf(std::move(value)));
    case Id::TIMESTAMP: return Run("_datetime_to_text", ListOf(std::move(value)));
    case Id::BLOB: return Run("_binary_to_text", ListOf(std::move(value)));
    case Id::DECIMAL:
      // DuckDB writes .5 for a type with no digits before the point.
      if (const auto [whole, scale] = DigitsIn(from); whole == 0 && scale < kMaxDecimalPrecision) {
        value = NativeCast(std::move(value), LogicalType::DECIMAL(scale + 1, scale));
      }
      break;
    default: break;
  }
  return NativeCast(std::move(value), LogicalType::VARCHAR);
}

// Gives a value that DuckDB casts to `type` as StarRocks would have cast `value`.
Bound Call::ToNumber(Bound value, const LogicalType& type) const {
  const LogicalType from = value->return_type;
  const Family target = FamilyOf(type);
  switch (FamilyOf(from)) {
    case Family::kText:
    case Family::kBinary:
      return Run(target == Family::kBoolean   ? "_text_to_boolean"
                 : target == Family::kDecimal ? "_text_if_number"
                 : target == Family::kFloat   ? "_text_to_double"
                 : type.id() == Id::HUGEINT   ? "_text_to_largeint"
                                              : "_text_to_bigint",
                 ListOf(ToText(std::move(value))));
    case Family::kDate:
      return Run(from.id() == Id::DATE ? "_date_to_digits" : "_datetime_to_digits", ListOf(std::move(value)));
    case Family::kDecimal:
      // DuckDB's division by a power of ten can miss the double that the literal spells.
      if (target == Family::kFloat &&
          value->GetExpressionClass() == duckdb::ExpressionClass::BOUND_CONSTANT) {
        return Constant(Evaluate(*value).DefaultCastAs(LogicalType::VARCHAR).DefaultCastAs(type));
      }
      [[fallthrough]];
    case Family::kFloat:
      return target == Family::kInteger ? Native("trunc", ListOf(std::move(value))) : std::move(value);
    default: return value;
  }
}

Bound Call::NativeCast(Bound value, const LogicalType& type) const {
  const bool may_fail = !IsWidening(value->return_type, type);
  return duckdb::BoundCastExpression::AddCastToType(context_, std::move(value), type, may_fail);
}

LogicalType Call::CommonType(const LogicalType& a, const LogicalType& b) const {
  if (a == b || b.id() == Id::SQLNULL) return a;
  if (a.id() == Id::SQLNULL) return b;
  const auto either = [&](Family family) { return FamilyOf(a) == family || FamilyOf(b) == family; };
  if (either(Family::kText) && !a.IsNested() && !b.IsNested()) return LogicalType::VARCHAR;
  if (either(Family::kOther) || either(Family::kBinary)) {
    LogicalType common;
    if (LogicalType::TryGetMaxLogicalType(context_, a, b, common)) return common;
    Reject("cannot mix " + NameOf(a) + " and " + NameOf(b));
  }
  if (FamilyOf(a) == Family::kDate && FamilyOf(b) == Family::kDate) return LogicalType::TIMESTAMP;
  if (either(Family::kFloat) || either(Family::kDate)) return LogicalType::DOUBLE;
  const Digits left = DigitsIn(NumberTypeOf(a));
  const Digits right = DigitsIn(NumberTypeOf(b));
  if (!either(Family::kDecimal)) return NumberTypeOf(left.whole > right.whole ? a : b);
  const int scale = std::max(left.scale, right.scale);
  const int precision = std::max(left.whole, right.whole) + scale;
  return precision > kMaxDecimalPrecision ? LogicalType::DOUBLE : LogicalType::DECIMAL(precision, scale);
}

LogicalType Call::ComparisonType(const LogicalType& a, const LogicalType& b, bool is_equality) const {
  if (FamilyOf(a) > FamilyOf(b)) return ComparisonType(b, a, is_equality);
  const Family low = FamilyOf(a);
  const Family high = FamilyOf(b);
  if (low == Family::kNull) return b;
  if (low == Family::kText && high == Family::kText) return LogicalType::ForceMaxLogicalType(a, b);
  if (low == Family::kText) return high == Family::kDate ? LogicalType::TIMESTAMP : b;
  if (high == Family::kText) {
    if (!is_equality || (low != Family::kInteger && low != Family::kDecimal)) return LogicalType::DOUBLE;
    return low == Family::kDecimal ? a : LogicalType::DECIMAL(kMaxDecimalPrecision, 9);
  }
  if (low == Family::kInteger && (high == Family::kDate || high == Family::kFloat)) return b;
  return CommonType(a, b);
}

LogicalType Call::CommonTypeOfAll() const {
  LogicalType common = LogicalType::SQLNULL;
  for (const Bound& argument : arguments_) common = CommonType(common, argument->return_type);
  return common;
}

Bound Call::Native(const std::string& name, BoundList arguments) const {
  duckdb::vector<LogicalType> given;
  for (const Bound& argument : arguments) given.push_back(argument->return_type);
  duckdb::ErrorData error;
  const bool is_operator = LowerAscii(name[0]) < 'a' || LowerAscii(name[0]) > 'z';
  Bound bound = duckdb::FunctionBinder(context_).BindScalarFunction(DEFAULT_SCHEMA, name,
                                                                    std::move(arguments), error, is_operator);
  if (bound) return bound;
  Reject(name_ + " does not take (" + duckdb::StringUtil::Join(given, given.size(), ", ", NameOf) + ")");
}

Bound Call::Run(std::string_view name, BoundList arguments) const {
  const auto kernel = std::ranges::find_if(
      Kernels(), [&](const Kernel& known) { return known.arity == arguments.size() && known.name == name; });
  if (kernel == Kernels().end()) RejectArity();
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (kernel->parameters[i] != Id::ANY) {
      arguments[i] = Convert(std::move(arguments[i]), kernel->parameters[i]);
    }
  }
  return duckdb::make_uniq<duckdb::BoundFunctionExpression>(kernel->result, kernel->ToFunction(),
                                                            std::move(arguments), nullptr);
}

Value Call::Evaluate(const duckdb::Expression& constant) const {
  if (constant.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CONSTANT) {
    return constant.Cast<duckdb::BoundConstantExpression>().value;
  }
  return duckdb::ExpressionExecutor::EvaluateScalar(context_, constant);
}

void Call::Reject(const std::string& cause) const { throw duckdb::BinderException(location_, "%s", cause); }

void Call::Refuse(const std::string& feature) const { RefuseAt(location_, feature); }

void Call::RejectArity() const { Reject(name_ + " was given the wrong number of arguments"); }

}  // namespace lechwe
