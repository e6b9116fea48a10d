#pragma once

#include <cstddef>

#include "sql/dialect/spelling.h"

namespace lechwe {

// Spells out comparisons of rows, such as `(a, b) < (1, 2)` and `(a, b) IN ((1, 2))`, field by field, so that
// each pair converts and treats NULL as it would alone. One serves one query. Throws.
class RowComparisons {
 public:
  // Gives nothing for any other expression.
  Parsed Expand(const duckdb::ParsedExpression& expression);

 private:
  Parsed Compare(duckdb::ExpressionType type, const ParsedList& left, const ParsedList& right);
  Parsed CompareField(duckdb::ExpressionType type, const Parsed& left, const Parsed& right);
  Parsed Connect(duckdb::ExpressionType type, ParsedList terms) const;

  duckdb::optional_idx location_;  // Of the expression being expanded.
  size_t comparisons_ = 0;
  size_t nodes_ = 0;
};

}  // namespace lechwe
