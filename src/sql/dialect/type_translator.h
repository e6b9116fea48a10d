#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "sql/dialect/lexer.h"
#include "sql/dialect/query_text.h"

namespace lechwe {

// Reads the StarRocks type that starts at `tokens[index]`, moves `index` past it, and spells it for DuckDB.
// For a type that only DuckDB has, gives "" and leaves `index` alone. `tokens` are all those of `query`.
Result<std::string> TranslateType(const QueryText& query, std::span<const Token> tokens, size_t& index);

// `text` between two `quote`s, with any inside doubled.
std::string Quote(std::string_view text, char quote);

// Whether `word` is one of the lower-case `words`, each of which has a space before and after it.
bool IsAmong(const Token& word, std::string_view words);

}  // namespace lechwe
