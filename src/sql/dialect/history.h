#pragma once

#include <duckdb.hpp>
#include <duckdb/parser/expression/function_expression.hpp>

#include "sql/dialect/dialect.h"
#include "sql/dialect/expression_rewriter.h"

// The parts of a query that read a table's past. These take restored expressions, and throw.
namespace lechwe {

// Makes the time of AS OF or of table_changes a DATETIME that DuckDB can work out while it binds.
void RewriteTime(Parsed& time, ExpressionRewriter& expressions, const QueryContext& context);

// Gives table_changes(table, from [, to]) the arguments that ChangesFunction takes.
void RewriteChanges(duckdb::FunctionExpression& call, ExpressionRewriter& expressions,
                    const QueryContext& context);

}  // namespace lechwe
