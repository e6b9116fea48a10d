#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "engine/load.h"
#include "sql/statements/query_runner.h"
#include "sql/statements/store_rows.h"
#include "sql/statements/syntax.h"

namespace lechwe {

// "row 3, column 'age'". `row` counts from 0.
std::string DescribeCell(uint64_t row, const ColumnSchema& column);

// Reads the rows after VALUES, a batch at a time, straight into the table's types. Literals never reach the
// planner. Other expressions are evaluated many to a query, each with its own type: one VALUES table would
// first force each column's values into a common type.
class ValuesReader {
 public:
  // `sources` are the columns that each row fills, with the table's own types. All must outlive the reader.
  ValuesReader(TokenCursor tokens, const Load& load, std::span<const SourceColumn> sources,
               QueryRunner& queries);

  bool done() const { return done_; }
  Result<RowBatch> Read();

 private:
  Status ReadRow();
  Status ReadCell();
  Status EvaluateExpressions();
  Result<Listing> RunExpressions() const;
  // Runs the expressions one by one, and gives the first error with its place.
  Status FindFailingExpression() const;
  RowBatch TakeBatch();

  const ColumnSchema& ColumnOf(size_t cell) const { return *columns_[cell % columns_.size()]; }
  std::string PlaceOf(size_t cell) const {
    return DescribeCell(rows_before_ + cell / columns_.size(), ColumnOf(cell));
  }
  std::unexpected<Error> FailAtCell(size_t cell, size_t offset, std::string_view reason) const;

  TokenCursor tokens_;
  const Load& load_;
  std::vector<size_t> positions_;
  std::vector<const ColumnSchema*> columns_;
  QueryRunner& queries_;
  bool done_ = false;
  uint64_t rows_before_ = 0;

  std::vector<std::optional<Value>> cells_;  // Of this batch, row by row. Nothing stands for DEFAULT.
  std::vector<syntax::Span> expressions_;    // Still to evaluate.
  std::vector<size_t> expression_cells_;
};

}  // namespace lechwe
