#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "sql/statements/syntax.h"
#include "sql/statements/token_cursor.h"

// The rules that the parser's files share. `database` is where unqualified tables are.
namespace lechwe::grammar {

// [catalog.]database
Result<std::string> DatabaseName(TokenCursor& tokens);
// [[catalog.]database.]table
Result<syntax::TableName> TableName(TokenCursor& tokens, std::string_view database);
// ("name" = "value", ...)
Result<std::vector<syntax::Property>> Properties(TokenCursor& tokens);
// Under its name in lower case, which must be new.
Status AddProperty(const TokenCursor& tokens, const syntax::Property& property,
                   std::map<std::string, std::string>& properties);
// A name, or a string.
Result<std::string> VolumeName(TokenCursor& tokens);
// [PARTITION p | PARTITION (p, q)]
Result<std::vector<std::string>> PartitionNames(TokenCursor& tokens);

// StarRocks spells unprintable separators with a backslash, or in hexadecimal: \t, \r\n, \x01.
std::string DecodeSeparator(std::string_view text);

// Passes over FILES(...) if it comes next. The dialect reads its properties.
std::optional<syntax::Span> AcceptFilesCall(TokenCursor& tokens);

bool SeesQuery(const TokenCursor& tokens);
// Passes over tokens up to the statement's end or, outside brackets, a closing bracket or the phrase `until`.
syntax::Span SkipBalanced(TokenCursor& tokens, std::string_view until);
// A query that ends the statement.
Result<syntax::Span> FinalQuery(TokenCursor& tokens);

// Each of these starts after the words that name it.
Result<syntax::Statement> CreateTable(TokenCursor& tokens, std::string_view database);
Result<syntax::Statement> Insert(TokenCursor& tokens, std::string_view database);
Result<syntax::Statement> Update(TokenCursor& tokens, std::string_view database, syntax::Span with);
Result<syntax::Statement> Delete(TokenCursor& tokens, std::string_view database, syntax::Span with);
Result<syntax::Statement> CreateVolume(TokenCursor& tokens);
Result<syntax::Statement> AlterVolume(TokenCursor& tokens);
Result<syntax::Statement> Recover(TokenCursor& tokens, std::string_view database);
Result<syntax::Statement> CacheSelect(TokenCursor& tokens, std::string_view database);
Result<syntax::Statement> Show(TokenCursor& tokens, std::string_view database);
Result<syntax::Statement> Copy(TokenCursor& tokens, std::string_view database);
Result<syntax::Statement> IntoOutfile(TokenCursor& tokens, syntax::Span query);
Result<syntax::Statement> AlterTable(TokenCursor& tokens, std::string_view database);
Result<syntax::Statement> CreateView(TokenCursor& tokens, std::string_view database, syntax::ViewMode mode);

}  // namespace lechwe::grammar
