#pragma once

#include <duckdb.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <string>

#include "base/error.h"
#include "sql/dialect/parameters.h"
#include "sql/dialect/query_text.h"

namespace lechwe {

// Gives the DuckDB instance behind `connection` StarRocks' functions, casts, comparisons and NULL order.
// Call it once for each instance, before any query. Throws.
void RegisterDialect(duckdb::Connection& connection);

struct QueryContext {
  std::string database;  // What database() returns.
  const Parameters* parameters = nullptr;
  std::vector<TableMention>* mentions = nullptr;  // Receives them, if it is set.
  duckdb::Connection* connection = nullptr;  // An idle one, to run subqueries that give a time to read at.
  int64_t last_insert_id = 0;
};

// Translates one SELECT, WITH, VALUES or parenthesised query, for an instance that has the dialect
// registered. Result columns are named as StarRocks names them.
Result<duckdb::unique_ptr<duckdb::SelectStatement>> TranslateQuery(const QueryText& query,
                                                                   const QueryContext& context);

// What to tell the user when DuckDB fails to bind or run the translation of `query`: the cause and its place
// in `query`, with no translated text.
Error ExplainQueryError(const duckdb::ErrorData& error, const QueryText& query);

}  // namespace lechwe
