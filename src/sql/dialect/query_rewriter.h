#pragma once

#include <duckdb.hpp>

#include "sql/dialect/dialect.h"
#include "sql/dialect/token_translator.h"

namespace lechwe {

// Gives the tree that DuckDB parsed from `query.sql` StarRocks' meaning and column names. Afterwards its
// locations count in the user's text. Throws.
void RewriteQuery(duckdb::QueryNode& root, const TranslatedTokens& query, const QueryContext& context);

}  // namespace lechwe
