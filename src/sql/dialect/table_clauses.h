#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "sql/dialect/lexer.h"
#include "sql/dialect/query_text.h"

// Reads the clauses that StarRocks allows after a table's name. `tokens` are all those of the query.
namespace lechwe {

// The words that end an INTERVAL.
inline constexpr std::string_view kUnits =
    " year quarter month week day hour minute second millisecond microsecond ";
inline constexpr std::string_view kPluralUnits =
    " years quarters months weeks days hours minutes seconds milliseconds microseconds ";

// Reads the names after the PARTITION at `tokens[index]`, and moves `index` past them.
Result<std::vector<std::string>> ReadPartitionNames(const QueryText& query, std::span<const Token> tokens,
                                                    size_t& index);

// The index of the first token after the expression of AS OF that starts at `index`. An alias may come next,
// so outside brackets the expression can only be a sum or product.
size_t EndOfTime(std::span<const Token> tokens, size_t index);

}  // namespace lechwe
