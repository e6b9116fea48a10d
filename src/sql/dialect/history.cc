#include "sql/dialect/history.h"

#include <algorithm>
#include <array>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/tableref/emptytableref.hpp>

#include "sql/dialect/call.h"

namespace lechwe {
namespace {

using duckdb::ConstantExpression;
using duckdb::ExpressionClass;
using duckdb::FunctionExpression;
using duckdb::make_uniq;

// Cut to its second, now() would miss the latest writes.
void SharpenNow(Parsed& expression) {
  constexpr std::array kNames = {"now", "current_timestamp", "localtime", "localtimestamp", "utc_timestamp"};
  duckdb::ParsedExpressionIterator::EnumerateChildren(*expression, SharpenNow);
  if (expression->GetExpressionClass() != ExpressionClass::FUNCTION) return;
  auto& function = expression->Cast<FunctionExpression>();
  if (function.children.empty() && std::ranges::contains(kNames, function.function_name)) {
    function.children.push_back(make_uniq<ConstantExpression>(duckdb::Value::INTEGER(6)));
  }
}

Parsed Evaluate(duckdb::Connection& connection, Parsed expression) {
  auto node = make_uniq<duckdb::SelectNode>();
  node->select_list.push_back(std::move(expression));
  node->from_table = make_uniq<duckdb::EmptyTableRef>();
  auto select = make_uniq<duckdb::SelectStatement>();
  select->node = std::move(node);
  const auto result = connection.Query(std::move(select));
  if (result->HasError()) result->ThrowError();
  return make_uniq<ConstantExpression>(result->RowCount() == 1 ? result->GetValue(0, 0) : duckdb::Value());
}

// Of `db.t`, or of the same in quotes.
std::vector<std::string> NamesIn(const duckdb::ParsedExpression& table) {
  if (table.GetExpressionClass() == ExpressionClass::COLUMN_REF) {
    return table.Cast<duckdb::ColumnRefExpression>().column_names;
  }
  if (table.GetExpressionClass() != ExpressionClass::CONSTANT) return {};
  const std::string text = table.Cast<ConstantExpression>().value.ToString();
  const std::vector<Token> tokens = Tokenize(text).value_or(std::vector<Token>());
  if (tokens.size() == 4 && tokens[1].Is(".")) return {tokens[0].value, tokens[2].value};
  return {tokens.size() == 2 ? tokens[0].value : text};
}

}  // namespace

void RewriteTime(Parsed& time, ExpressionRewriter& expressions, const QueryContext& context) {
  SharpenNow(time);
  const duckdb::optional_idx location = time->GetQueryLocation();
  ParsedList operand;
  operand.push_back(std::move(time));
  time = make_uniq<FunctionExpression>("timestamp", std::move(operand));
  time->SetQueryLocation(location);
  expressions.Rewrite(time);
  if (!time->HasSubquery()) return;
  if (context.connection == nullptr)
    RefuseAt(location, "in a view, a subquery that gives the time to read at");
  time = Evaluate(*context.connection, std::move(time));
}

void RewriteChanges(FunctionExpression& call, ExpressionRewriter& expressions, const QueryContext& context) {
  ParsedList& arguments = call.children;
  std::vector<std::string> names;
  if (arguments.size() == 2 || arguments.size() == 3) names = NamesIn(*arguments[0]);
  if (names.size() == 1) names.insert(names.begin(), context.database);
  if (names.size() != 2) {
    throw duckdb::BinderException(call, "table_changes takes a table, a time, and perhaps a later time");
  }
  if (arguments.size() == 2) arguments.push_back(make_uniq<FunctionExpression>("now", ParsedList()));
  RewriteTime(arguments[1], expressions, context);
  RewriteTime(arguments[2], expressions, context);
  arguments[0] = make_uniq<ConstantExpression>(duckdb::Value(names[1]));
  arguments.insert(arguments.begin(), make_uniq<ConstantExpression>(duckdb::Value(names[0])));
}

}  // namespace lechwe
