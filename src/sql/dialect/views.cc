#include "sql/dialect/views.h"

#include <duckdb/parser/expression/subquery_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>

#include "sql/dialect/dialect.h"
#include "sql/statements/quote.h"

namespace lechwe {
namespace {

using duckdb::ParsedExpressionIterator;

void Relocate(duckdb::QueryNode& node, size_t place);

void Relocate(duckdb::ParsedExpression& expression, size_t place) {
  expression.SetQueryLocation(place);
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::SUBQUERY) {
    Relocate(*expression.Cast<duckdb::SubqueryExpression>().subquery->node, place);
  }
  ParsedExpressionIterator::EnumerateChildren(expression,
                                              [&](duckdb::ParsedExpression& part) { Relocate(part, place); });
}

void Relocate(duckdb::QueryNode& node, size_t place) {
  ParsedExpressionIterator::EnumerateQueryNodeChildren(
      node, [&](duckdb::unique_ptr<duckdb::ParsedExpression>& expression) { Relocate(*expression, place); },
      [&](duckdb::TableRef& table) { table.query_location = place; });
}

}  // namespace

Result<duckdb::unique_ptr<duckdb::SelectStatement>> TranslateView(const std::string& database,
                                                                  const ViewDefinition& view, size_t place) {
  const std::string name = QuoteName(view.name);
  std::string sql = "SELECT ";
  for (std::string_view before; const ViewColumn& column : view.columns) {
    sql += std::format("{}{}.{} AS {}", before, name, QuoteName(column.source), QuoteName(column.name));
    before = ", ";
  }
  auto select = TRY(TranslateQuery(std::format("{} FROM ({}) AS {}", sql, view.query, name), {database}));
  Relocate(*select->node, place | kInsideView);
  return select;
}

}  // namespace lechwe
