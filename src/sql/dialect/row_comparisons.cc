#include "sql/dialect/row_comparisons.h"

#include <duckdb/parser/expression/comparison_expression.hpp>
#include <duckdb/parser/expression/conjunction_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>

#include "sql/dialect/expression_rewriter.h"
#include "sql/dialect/query_limits.h"

namespace lechwe {

using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::ParsedExpression;

Parsed RowComparisons::Expand(const ParsedExpression& expression) {
  ExpressionType type = expression.GetExpressionType();
  if (type == ExpressionType::COMPARE_IN) {
    type = ExpressionType::COMPARE_EQUAL;
  } else if (type == ExpressionType::COMPARE_NOT_IN) {
    type = ExpressionType::COMPARE_NOTEQUAL;
  } else if (expression.GetExpressionClass() != ExpressionClass::COMPARISON) {
    return nullptr;
  }
  std::vector<const ParsedList*> rows;
  bool all_are_rows = true;
  duckdb::ParsedExpressionIterator::EnumerateChildren(expression, [&](const ParsedExpression& part) {
    all_are_rows = all_are_rows && part.GetExpressionClass() == ExpressionClass::FUNCTION &&
                   part.Cast<duckdb::FunctionExpression>().function_name == "row";
    if (all_are_rows) rows.push_back(&part.Cast<duckdb::FunctionExpression>().children);
  });
  if (!all_are_rows || rows[0]->empty()) return nullptr;

  location_ = expression.GetQueryLocation();
  ParsedList terms;
  for (size_t i = 1; i < rows.size(); ++i) terms.push_back(Compare(type, *rows[0], *rows[i]));
  return Connect(type == ExpressionType::COMPARE_EQUAL ? ExpressionType::CONJUNCTION_OR
                                                       : ExpressionType::CONJUNCTION_AND,
                 std::move(terms));
}

Parsed RowComparisons::Compare(ExpressionType type, const ParsedList& left, const ParsedList& right) {
  if (left.size() != right.size()) {
    throw duckdb::BinderException(location_, "a row of %d values is compared with a row of %d", left.size(),
                                  right.size());
  }
  const bool needs_all =
      type == ExpressionType::COMPARE_EQUAL || type == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
  const bool is_order =
      !needs_all && type != ExpressionType::COMPARE_NOTEQUAL && type != ExpressionType::COMPARE_DISTINCT_FROM;
  // In an order, the first pair that differs decides, and only the last pair may decide by being equal.
  const ExpressionType strict =
      type == ExpressionType::COMPARE_LESSTHANOREQUALTO      ? ExpressionType::COMPARE_LESSTHAN
      : type == ExpressionType::COMPARE_GREATERTHANOREQUALTO ? ExpressionType::COMPARE_GREATERTHAN
                                                             : type;
  ParsedList terms;
  for (size_t i = 0; i < left.size(); ++i) {
    ParsedList pairs;
    for (size_t before = 0; is_order && before < i; ++before) {
      pairs.push_back(CompareField(ExpressionType::COMPARE_EQUAL, left[before], right[before]));
    }
    pairs.push_back(CompareField(i + 1 == left.size() ? type : strict, left[i], right[i]));
    terms.push_back(Connect(ExpressionType::CONJUNCTION_AND, std::move(pairs)));
  }
  return Connect(needs_all ? ExpressionType::CONJUNCTION_AND : ExpressionType::CONJUNCTION_OR,
                 std::move(terms));
}

Parsed RowComparisons::CompareField(ExpressionType type, const Parsed& left, const Parsed& right) {
  nodes_ += CountNodes(*left) + CountNodes(*right);
  if (++comparisons_ > kMaxAndsAndOrs || nodes_ > kMaxRepeatedNodes) {
    throw duckdb::BinderException(
        location_, "the comparisons of rows take more than %d pairs of fields or %d terms: use a join",
        kMaxAndsAndOrs, kMaxRepeatedNodes);
  }
  Parsed comparison = duckdb::make_uniq<duckdb::ComparisonExpression>(type, left->Copy(), right->Copy());
  comparison->SetQueryLocation(location_);
  return comparison;
}

Parsed RowComparisons::Connect(ExpressionType type, ParsedList terms) const {
  if (terms.size() == 1) return std::move(terms[0]);
  Parsed whole = duckdb::make_uniq<duckdb::ConjunctionExpression>(type, std::move(terms));
  whole->SetQueryLocation(location_);
  return whole;
}

}  // namespace lechwe
