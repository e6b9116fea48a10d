#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "sql/dialect/files_call.h"
#include "sql/dialect/lexer.h"
#include "sql/dialect/parameters.h"
#include "sql/dialect/query_text.h"

namespace lechwe {

// A function whose name starts with this is ours, though DuckDB's parser would treat the bare name as syntax.
inline constexpr char kVerbatimMark = '$';

// A query respelled for DuckDB's parser.
//
// What DuckDB cannot spell is written as a stand-in of the same precedence: `!x` and `~x` as `+x`, REGEXP as
// LIKE, RIGHT SEMI JOIN as SEMI JOIN, and a variable, a binary literal or a string that holds NUL as ''. The
// tree rewriter tells a stand-in by the token that it came from.
struct TranslatedTokens {
  std::vector<Token> tokens;        // Of the query; the last is kEnd.
  std::vector<size_t> sql_offsets;  // Where each token's translation starts in `sql`.
  std::string sql;
  // The names in each PARTITION clause, by the index of the first token of its table's name.
  std::map<size_t, std::vector<std::string>> partitions;
  // The properties of each FILES(), by the index of that word. In `sql` it has none.
  std::map<size_t, FileProperties> files;
  // The value of each `?`, by the index of its token. That index plus one is its number in `sql`.
  std::map<size_t, const Parameter*> parameters;

  size_t IndexAtSqlOffset(size_t offset) const;
  size_t IndexAtQueryOffset(size_t offset) const;
};

// Whether no query takes the token for anything but a name. False for some that are names in most places.
bool IsAlwaysName(const Token& token);

// Both must outlive the result.
Result<TranslatedTokens> TranslateTokens(const QueryText& query, const Parameters* parameters);

}  // namespace lechwe
