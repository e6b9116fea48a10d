#include "sql/dialect/implicit_casts.h"

#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>

#include "sql/dialect/call.h"

namespace lechwe {
namespace {

using duckdb::BoundCastExpression;
using duckdb::LogicalOperatorType;

// The operand of a cast of DuckDB's. Ours are TRY_CASTs wherever text is involved.
Bound* OperandOfImplicitCast(duckdb::Expression& expression) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_CAST) return nullptr;
  auto& cast = expression.Cast<BoundCastExpression>();
  return cast.try_cast ? nullptr : &cast.child;
}

void CorrectCastsToText(const Call& call, Bound& expression) {
  duckdb::ExpressionIterator::EnumerateChildren(*expression,
                                                [&](Bound& part) { CorrectCastsToText(call, part); });
  if (expression->return_type.id() != duckdb::LogicalTypeId::VARCHAR) return;
  if (Bound* operand = OperandOfImplicitCast(*expression)) {
    expression = call.Convert(std::move(*operand), expression->return_type);
  }
}

// DuckDB casts text to the other side's type, so '1.4' would equal 1.
void CorrectComparison(const Call& call, duckdb::JoinCondition& condition) {
  for (Bound* side : {&condition.left, &condition.right}) {
    Bound* operand = OperandOfImplicitCast(**side);
    if (operand == nullptr || FamilyOf((*operand)->return_type) != Family::kText) continue;
    const duckdb::LogicalType type =
        call.ComparisonType((*operand)->return_type, (*side)->return_type, IsEquality(condition.comparison));
    *side = Bound(std::move(*operand));
    condition.left = call.Convert(std::move(condition.left), type);
    condition.right = call.Convert(std::move(condition.right), type);
    return;
  }
}

void Correct(const Call& call, duckdb::LogicalOperator& step) {
  for (const auto& child : step.children) Correct(call, *child);
  if (step.type == LogicalOperatorType::LOGICAL_COMPARISON_JOIN ||
      step.type == LogicalOperatorType::LOGICAL_DELIM_JOIN) {
    for (auto& condition : step.Cast<duckdb::LogicalComparisonJoin>().conditions) {
      CorrectComparison(call, condition);
    }
  }
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      step, [&](Bound* expression) { CorrectCastsToText(call, *expression); });
}

}  // namespace

void CorrectImplicitCasts(duckdb::OptimizerExtensionInput& input,
                          duckdb::unique_ptr<duckdb::LogicalOperator>& plan) {
  Correct(Call(input.context, "CAST", {}, {}), *plan);
}

}  // namespace lechwe
