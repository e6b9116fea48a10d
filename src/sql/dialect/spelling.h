#pragma once

#include <duckdb.hpp>
#include <string>

#include "sql/dialect/token_translator.h"

namespace lechwe {

using Parsed = duckdb::unique_ptr<duckdb::ParsedExpression>;
using ParsedList = duckdb::vector<Parsed>;

// What StarRocks tells MySQL clients.
inline constexpr const char* kMySqlVersion = "8.0.33";

// Turns an expression that DuckDB parsed from `query.sql` into the one that the user wrote: it replaces the
// stand-ins, gives operators StarRocks' precedence, and makes locations count in the user's text. It leaves
// the insides of subqueries alone. Throws.
void RestoreSpelling(Parsed& expression, const TranslatedTokens& query);

// The name that StarRocks gives to the result of a restored expression: `(sum(a)) + 1`.
std::string ColumnName(const duckdb::ParsedExpression& expression, const TranslatedTokens& query);

// Whether a restored expression is the value of a `?`.
bool IsParameter(const duckdb::ParsedExpression& expression, const TranslatedTokens& query);

// Whether a restored cast was written as DATE '2024-01-02' is.
bool IsTypedLiteral(const duckdb::ParsedExpression& cast, const TranslatedTokens& query);

// The token at a restored expression's location, or kEnd if it has none.
const Token& TokenOf(const duckdb::ParsedExpression& expression, const TranslatedTokens& query);

}  // namespace lechwe
