#pragma once

#include <cstdint>
#include <duckdb.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace lechwe {

using Bound = duckdb::unique_ptr<duckdb::Expression>;
using BoundList = duckdb::vector<Bound>;

// The groups of types that StarRocks' rules speak of. kOther is nested types and those that only DuckDB has.
enum class Family : uint8_t { kNull, kBoolean, kInteger, kDecimal, kFloat, kText, kBinary, kDate, kOther };

Family FamilyOf(const duckdb::LogicalType& type);

struct Digits {
  int whole;
  int scale;
};
// Of a boolean, integer or decimal type.
Digits DigitsIn(const duckdb::LogicalType& type);

// What a value is in arithmetic: text and dates are DOUBLE, and a boolean is TINYINT.
duckdb::LogicalType NumberTypeOf(const duckdb::LogicalType& type);

// "int", "decimal(10,2)", "datetime".
std::string NameOf(const duckdb::LogicalType& type);

constexpr bool IsEquality(duckdb::ExpressionType comparison) {
  using enum duckdb::ExpressionType;
  return comparison == COMPARE_EQUAL || comparison == COMPARE_NOTEQUAL ||
         comparison == COMPARE_DISTINCT_FROM || comparison == COMPARE_NOT_DISTINCT_FROM;
}

template <class... Items>
BoundList ListOf(Items... items) {
  BoundList list;
  (list.push_back(std::move(items)), ...);
  return list;
}

Bound Constant(duckdb::Value value);

// Throws what ExplainQueryError reports as kUnsupported.
[[noreturn]] void RefuseAt(duckdb::optional_idx location, const std::string& feature);

// A use of a StarRocks function or operator while DuckDB binds it: its arguments, whose types are now known,
// and the means to build what it stands for. Errors are thrown, for DuckDB to report.
class Call {
 public:
  Call(duckdb::ClientContext& context, std::string name, BoundList arguments, duckdb::optional_idx location)
      : context_(context), name_(std::move(name)), arguments_(std::move(arguments)), location_(location) {}

  duckdb::ClientContext& context() const { return context_; }
  const std::string& name() const { return name_; }
  size_t size() const { return arguments_.size(); }

  // These need an argument that has not been taken.
  const duckdb::LogicalType& type(size_t i) const { return arguments_[i]->return_type; }
  Family family(size_t i) const { return FamilyOf(type(i)); }
  // The argument's value, if it is the same for every row.
  std::optional<duckdb::Value> ValueOf(size_t i);
  Bound Take(size_t i) { return std::move(arguments_[i]); }
  Bound TakeAs(size_t i, const duckdb::LogicalType& type) { return Convert(Take(i), type); }
  BoundList TakeAll() { return std::move(arguments_); }
  BoundList TakeAllAs(const duckdb::LogicalType& type);

  // StarRocks' cast: NULL where the value has no place in `type`.
  Bound Convert(Bound value, const duckdb::LogicalType& type) const;
  // The type that holds values of both types, as for the branches of a CASE.
  duckdb::LogicalType CommonType(const duckdb::LogicalType& a, const duckdb::LogicalType& b) const;
  duckdb::LogicalType CommonTypeOfAll() const;
  // The type in which values of these types are compared.
  duckdb::LogicalType ComparisonType(const duckdb::LogicalType& a, const duckdb::LogicalType& b,
                                     bool is_equality) const;

  // A function of DuckDB's.
  Bound Native(const std::string& name, BoundList arguments) const;
  // A kernel of ours, with the arguments converted to its parameters.
  Bound Run(std::string_view name, BoundList arguments) const;
  duckdb::Value Evaluate(const duckdb::Expression& constant) const;

  [[noreturn]] void Reject(const std::string& cause) const;
  // For what is valid in StarRocks.
  [[noreturn]] void Refuse(const std::string& feature) const;
  [[noreturn]] void RejectArity() const;

 private:
  Bound ToText(Bound value) const;
  Bound ToNumber(Bound value, const duckdb::LogicalType& type) const;
  Bound NativeCast(Bound value, const duckdb::LogicalType& type) const;

  duckdb::ClientContext& context_;
  std::string name_;
  BoundList arguments_;
  duckdb::optional_idx location_;
};

inline constexpr size_t kManyArguments = SIZE_MAX;

// How to bind the functions or operators of some names.
struct Rule {
  std::string_view names;  // Apart by spaces. Those in capitals are steps that a query cannot name.
  size_t least_arguments;
  size_t most_arguments;
  Bound (*bind)(Call& call);
};

std::span<const Rule> OperatorRules();
std::span<const Rule> FunctionRules();

inline constexpr const char* kDispatchFunction = "starrocks";

// Takes the name of a rule or kernel, then its arguments. Binding replaces it with what the rule builds.
duckdb::ScalarFunction DispatchFunction();
bool CanDispatch(std::string_view name);

}  // namespace lechwe
