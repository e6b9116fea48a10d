#include "sql/statements/values_reader.h"

#include <algorithm>
#include <utility>

#include "schema/parse_value.h"
#include "sql/statements/excerpt.h"
#include "sql/statements/grammar.h"

namespace lechwe {
namespace {

constexpr size_t kBatchCells = size_t{1} << 16;
constexpr size_t kBatchSourceBytes = size_t{4} << 20;
// The planner's time grows faster than the width of a query.
constexpr size_t kExpressionsInQuery = 200;

// Whether the number is written as it prints, and so is its own text.
bool IsPlainInteger(std::string_view number) {
  return number.front() != '0' && std::ranges::all_of(number, IsDigit);
}

// Takes a literal if one comes next, and gives the text that ParseValue reads as it.
std::optional<std::string> TakeLiteralText(TokenCursor& tokens, const Type& type) {
  const bool is_bytes = type.layout() == Layout::kBytes;
  const TokenKind kind = tokens.Peek().kind;
  if (kind == TokenKind::kString || (kind == TokenKind::kBinary && is_bytes)) return tokens.Next().value;
  if (kind == TokenKind::kWord) {
    if (tokens.Accept("TRUE")) return "1";
    if (tokens.Accept("FALSE")) return "0";
    return std::nullopt;
  }
  const bool negative = kind == TokenKind::kSymbol && tokens.Accept("-");
  if (tokens.Peek().kind != TokenKind::kNumber || (is_bytes && !IsPlainInteger(tokens.Peek().text))) {
    return std::nullopt;
  }
  return negative ? "-" + tokens.Next().value : tokens.Next().value;
}

bool EndsCell(const TokenCursor& tokens) { return tokens.Peek().Is(",") || tokens.Peek().Is(")"); }

}  // namespace

std::string DescribeCell(uint64_t row, const ColumnSchema& column) {
  return std::format("row {}, column '{}'", row + 1, column.name);
}

ValuesReader::ValuesReader(TokenCursor tokens, const Load& load, std::span<const SourceColumn> sources,
                           QueryRunner& queries)
    : tokens_(std::move(tokens)), load_(load), queries_(queries) {
  for (const SourceColumn& source : sources) {
    CHECK(source.position.has_value());
    positions_.push_back(*source.position);
    columns_.push_back(&load.table().schema.columns[*source.position]);
  }
}

Result<RowBatch> ValuesReader::Read() {
  const size_t begin = tokens_.Peek().offset;
  while (!done_ && cells_.size() < kBatchCells && tokens_.Peek().offset - begin < kBatchSourceBytes) {
    TRY(ReadRow());
    done_ = !tokens_.Accept(",");
  }
  if (done_) {
    TRY(tokens_.Refuse({"ON DUPLICATE KEY", "ON CONFLICT", "RETURNING"}, "INSERT ... "));
    TRY(tokens_.ExpectEnd());
  }
  TRY(EvaluateExpressions());
  return TakeBatch();
}

Status ValuesReader::ReadRow() {
  const uint64_t row = rows_before_ + cells_.size() / columns_.size() + 1;
  TRY(tokens_.Expect("("));
  for (size_t given = 1; given <= columns_.size(); ++given) {
    TRY(ReadCell());
    const bool is_last = given == columns_.size();
    if (tokens_.Peek().Is(is_last ? "," : ")")) {
      return tokens_.Invalid(std::format("row {} has too {} values: expected {}", row,
                                         is_last ? "many" : "few", columns_.size()));
    }
    TRY(tokens_.Expect(is_last ? ")" : ","));
  }
  return {};
}

Status ValuesReader::ReadCell() {
  const size_t cell = cells_.size();
  const ColumnSchema& column = ColumnOf(cell);
  const size_t begin = tokens_.Peek().offset;
  if (tokens_.Accept("DEFAULT")) {
    if (!column.is_optional()) return FailAtCell(cell, begin, "the column has no default");
    cells_.emplace_back();
    return {};
  }
  const bool is_null = tokens_.Accept("NULL");
  const Parameter* parameter = !is_null && tokens_.Accept("?") ? queries_.parameters().At(begin) : nullptr;
  const std::optional<std::string> literal =
      is_null || parameter != nullptr ? std::nullopt : TakeLiteralText(tokens_, column.type);
  if ((is_null || parameter != nullptr || literal) && EndsCell(tokens_)) {
    Result<Value> value = literal   ? ParseValue(column.type, *literal)
                          : is_null ? Value()
                                    : ConvertValue(parameter->value, parameter->type, column.type);
    if (!value) return FailAtCell(cell, begin, value.error().message);
    cells_.emplace_back(*std::move(value));
    return {};
  }

  // What was taken so far holds no bracket, so the rest of the expression balances.
  grammar::SkipBalanced(tokens_, ",");
  if (tokens_.previous_end() <= begin) return tokens_.Expected("a value");
  if (!EndsCell(tokens_)) return tokens_.Expected("',' or ')'");
  expressions_.push_back({begin, tokens_.previous_end()});
  expression_cells_.push_back(cell);
  cells_.emplace_back();
  return expressions_.size() < kExpressionsInQuery ? Status() : EvaluateExpressions();
}

Result<Listing> ValuesReader::RunExpressions() const {
  QueryText query = QueryText::Within(tokens_.source());
  for (const auto [begin, end] : expressions_) {
    query.Write(query.sql().empty() ? "SELECT (" : ", (").Copy(begin, end).Write(")");
  }
  Listing result;
  const Status ran = queries_.RunPart(query, result);
  if (ran && result.rows.size() == 1 && result.columns.size() == expressions_.size()) return result;
  TRY(FindFailingExpression());
  TRY(Status(ran));
  return Fail(ErrorKind::kInvalid, "each expression in VALUES must give exactly one value");
}

Status ValuesReader::FindFailingExpression() const {
  queries_.EndStatement();
  for (size_t index = 0; index < expressions_.size(); ++index) {
    Listing unused;
    const Status ran =
        queries_.Run(Excerpt(tokens_.source(), expressions_[index], "SELECT (").Write(")"), unused);
    if (!ran) return FailAt(PlaceOf(expression_cells_[index]), ran.error());
  }
  return {};
}

Status ValuesReader::EvaluateExpressions() {
  if (expressions_.empty()) return {};
  const Listing result = TRY(RunExpressions());
  for (size_t index = 0; index < expressions_.size(); ++index) {
    const size_t cell = expression_cells_[index];
    Result<Value> value =
        ConvertValue(result.rows.front()[index], result.columns[index].type, ColumnOf(cell).type);
    if (!value) return FailAtCell(cell, expressions_[index].begin, value.error().message);
    cells_[cell] = *std::move(value);
  }
  expressions_.clear();
  expression_cells_.clear();
  return {};
}

RowBatch ValuesReader::TakeBatch() {
  RowBatch batch;
  for (size_t index = 0; index < columns_.size(); ++index) {
    Column& column = batch.emplace_back(columns_[index]->type.layout());
    for (size_t cell = index; cell < cells_.size(); cell += columns_.size()) {
      if (const std::optional<Value>& value = cells_[cell]) {
        column.AppendValue(*value);
      } else {
        load_.AppendDefaults(positions_[index], 1, column);
      }
    }
  }
  rows_before_ += batch.front().size();
  cells_.clear();
  return batch;
}

std::unexpected<Error> ValuesReader::FailAtCell(size_t cell, size_t offset, std::string_view reason) const {
  return FailAtOffset(ErrorKind::kInvalid, tokens_.source(), offset,
                      std::format("{}: {}", PlaceOf(cell), reason));
}

}  // namespace lechwe
