#include "sql/bridge/table_changes.h"

#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/keyword_helper.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/parser/tableref/basetableref.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>
#include <format>

#include "sql/bridge/at_clause.h"
#include "sql/bridge/attach.h"
#include "sql/bridge/statement_reads.h"

namespace lechwe {
namespace {

// Its tables are named after the units that read them.
std::string ChangesQuery(const Schema& schema) {
  if (!schema.has_unique_key()) {
    return std::format("SELECT *, 'inserted' AS _change FROM {} UNION ALL SELECT *, 'deleted' FROM {}",
                       kAddedAtUnit, kRemovedAtUnit);
  }
  std::string same_key = "true";
  for (const ColumnId id : schema.key) {
    same_key += std::format(" AND a.{0} IS NOT DISTINCT FROM r.{0}",
                            duckdb::KeywordHelper::WriteQuoted(schema.column(id).name, '"'));
  }
  return std::format(
      "SELECT a.*, 'inserted' AS _change FROM {0} a ANTI JOIN {1} r ON {2} UNION ALL "
      "SELECT a.*, 'updated' FROM {0} a SEMI JOIN {1} r ON {2} UNION ALL "
      "SELECT r.*, 'deleted' FROM {1} r ANTI JOIN {0} a ON {2}",
      kAddedAtUnit, kRemovedAtUnit, same_key);
}

duckdb::unique_ptr<duckdb::TableRef> Expand(duckdb::ClientContext& context,
                                            duckdb::TableFunctionBindInput& input) {
  const std::string database = input.inputs[0].ToString();
  const std::string name = input.inputs[1].ToString();
  const auto table = ReadsOf(context)->snapshot()->FindTable(database, name);
  if (!table) throw duckdb::CatalogException(duckdb::QueryErrorContext(), "%s", table.error().message);
  const Schema& schema = (*table)->definition().schema;

  duckdb::Parser parser;
  parser.ParseQuery(ChangesQuery(schema));
  auto select =
      duckdb::unique_ptr_cast<duckdb::SQLStatement, duckdb::SelectStatement>(std::move(parser.statements[0]));
  const duckdb::Value times = duckdb::Value::STRUCT({{"from", input.inputs[2]}, {"to", input.inputs[3]}});
  const auto point_at_table = [&](duckdb::TableRef& reference) {
    if (reference.type != duckdb::TableReferenceType::BASE_TABLE) return;
    auto& side = reference.Cast<duckdb::BaseTableRef>();
    side.at_clause = duckdb::make_uniq<duckdb::AtClause>(
        std::exchange(side.table_name, name), duckdb::make_uniq<duckdb::ConstantExpression>(times));
    side.schema_name = database;
    side.catalog_name = kCatalogName;
    side.query_location = input.ref.query_location;
  };
  duckdb::ParsedExpressionIterator::EnumerateQueryNodeChildren(
      *select->node, [](auto& /*expression*/) {}, point_at_table);
  return duckdb::make_uniq<duckdb::SubqueryRef>(std::move(select), kChangesFunctionName);
}

}  // namespace

duckdb::TableFunction ChangesFunction() {
  using duckdb::LogicalType;
  duckdb::TableFunction function(
      kChangesFunctionName,
      {LogicalType::VARCHAR, LogicalType::VARCHAR, LogicalType::TIMESTAMP, LogicalType::TIMESTAMP}, nullptr);
  function.bind_replace = Expand;
  return function;
}

}  // namespace lechwe
