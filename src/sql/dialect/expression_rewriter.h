#pragma once

#include <cstddef>
#include <duckdb.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <functional>
#include <string>
#include <string_view>

#include "sql/dialect/dialect.h"
#include "sql/dialect/row_comparisons.h"
#include "sql/dialect/spelling.h"

namespace lechwe {

// Gives the expressions of one query StarRocks' meaning. Whatever depends on types becomes a call of the
// dispatch function, whose rules finish the job while DuckDB binds. Throws.
class ExpressionRewriter {
 public:
  ExpressionRewriter(const TranslatedTokens& query, const QueryContext& context,
                     std::function<void(duckdb::QueryNode&)> rewrite_subquery)
      : query_(query), context_(context), rewrite_subquery_(std::move(rewrite_subquery)) {}

  // These take an expression whose spelling is restored.
  void Rewrite(Parsed& expression);
  void RewriteCondition(Parsed& expression);
  void RewriteResultColumn(Parsed& expression);

  // Counts nodes that DuckDB will bind again, and refuses the query once there are too many.
  void CountRepeats(size_t nodes, duckdb::optional_idx location);

 private:
  Parsed Expand(duckdb::ParsedExpression& expression);
  Parsed ExpandFunction(duckdb::FunctionExpression& function);
  Parsed ExpandDefinition(std::string_view definition, duckdb::FunctionExpression& function);
  void ExpandSimpleCase(duckdb::ParsedExpression& expression);
  Parsed Translate(Parsed expression);
  Parsed TranslateFunction(Parsed expression);
  template <class Aggregate>
  Parsed TranslateAggregate(Parsed expression);
  template <class Aggregate>
  Parsed TranslateGroupConcat(Parsed expression);
  Parsed Dispatch(const std::string& name, ParsedList arguments, duckdb::optional_idx location) const;
  Parsed AsCondition(Parsed expression) const;
  Parsed Repeat(const duckdb::ParsedExpression& expression);

  const TranslatedTokens& query_;
  const QueryContext& context_;
  std::function<void(duckdb::QueryNode&)> rewrite_subquery_;
  RowComparisons row_comparisons_;
  size_t repeats_ = 0;
};

// Those of subqueries included.
size_t CountNodes(const duckdb::ParsedExpression& expression);

}  // namespace lechwe
