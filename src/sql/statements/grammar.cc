#include "sql/statements/grammar.h"

#include <algorithm>
#include <utility>

#include "schema/parse_value.h"
#include "sql/bridge/attach.h"

namespace lechwe::grammar {
namespace {

// At most `most` names joined by dots, after the catalog's if that is given.
Result<std::vector<std::string>> DottedNames(TokenCursor& tokens, std::string_view what, size_t most) {
  const size_t offset = tokens.Peek().offset;
  std::vector<std::string> names;
  do {
    Located name = TRY(tokens.Name(what));
    names.push_back(std::move(name.text));
  } while (names.size() <= most && tokens.Accept("."));
  if (names.size() <= most) return names;
  if (!EqualsIgnoreCase(names.front(), kCatalogName)) {
    return FailAtOffset(ErrorKind::kNotFound, tokens.source(), offset,
                        "Unknown catalog " + QuoteForMessage(names.front()));
  }
  names.erase(names.begin());
  return names;
}

}  // namespace

Result<std::string> DatabaseName(TokenCursor& tokens) {
  return TRY(DottedNames(tokens, "a database name", 1)).front();
}

Result<syntax::TableName> TableName(TokenCursor& tokens, std::string_view database) {
  const std::vector<std::string> names = TRY(DottedNames(tokens, "a table name", 2));
  return syntax::TableName{std::string(names.size() == 2 ? names.front() : database), names.back()};
}

Result<std::vector<syntax::Property>> Properties(TokenCursor& tokens) {
  TRY(tokens.Expect("("));
  std::vector<syntax::Property> properties;
  do {
    syntax::Property& property = properties.emplace_back();
    property.name = TRY(tokens.String("a property name in quotes"));
    TRY(tokens.Expect("="));
    property.value = TRY(tokens.String("a property value in quotes"));
  } while (tokens.Accept(","));
  TRY(tokens.Expect(")"));
  return properties;
}

Status AddProperty(const TokenCursor& tokens, const syntax::Property& property,
                   std::map<std::string, std::string>& properties) {
  const std::string name = LowerAscii(property.name.text);
  if (properties.emplace(name, property.value.text).second) return {};
  return FailAtOffset(ErrorKind::kInvalid, tokens.source(), property.name.offset,
                      std::format("the property {} is given twice", QuoteForMessage(name)));
}

Result<std::vector<std::string>> PartitionNames(TokenCursor& tokens) {
  TRY(tokens.Refuse({"TEMPORARY PARTITION", "TEMPORARY PARTITIONS"}));
  std::vector<std::string> names;
  if (!tokens.AcceptAny({"PARTITION", "PARTITIONS"})) return names;
  const bool listed = tokens.Accept("(");
  do {
    names.push_back(TRY(tokens.Name("a partition name")).text);
  } while (listed && tokens.Accept(","));
  if (listed) TRY(tokens.Expect(")"));
  return names;
}

std::optional<syntax::Span> AcceptFilesCall(TokenCursor& tokens) {
  TokenCursor ahead = tokens;
  // A table may be named files.
  if (!ahead.Accept("FILES (") || (ahead.Peek().kind != TokenKind::kString && !ahead.Sees(")")))
    return std::nullopt;
  SkipBalanced(ahead, ")");
  ahead.Accept(")");
  return syntax::Span{std::exchange(tokens, ahead).Peek().offset, ahead.previous_end()};
}

bool SeesQuery(const TokenCursor& tokens) {
  TokenCursor ahead = tokens;
  while (ahead.Sees("(")) ahead.Next();
  return ahead.AcceptAny({"SELECT", "WITH", "VALUES", "FROM"});
}

syntax::Span SkipBalanced(TokenCursor& tokens, std::string_view until) {
  const size_t begin = tokens.Peek().offset;
  for (size_t depth = 0; !tokens.AtEnd(); tokens.Next()) {
    const Token& token = tokens.Peek();
    const bool closes = token.Is(")") || token.Is("]") || token.Is("}");
    if (depth == 0 && (closes || tokens.Sees(until))) break;
    if (closes) --depth;
    if (token.Is("(") || token.Is("[") || token.Is("{")) ++depth;
  }
  return {begin, std::max(begin, tokens.previous_end())};
}

Result<syntax::Span> FinalQuery(TokenCursor& tokens) {
  if (!SeesQuery(tokens)) return tokens.Expected("a query");
  const syntax::Span query = SkipBalanced(tokens, "INTO");
  TRY(tokens.ExpectEnd());
  return query;
}

}  // namespace lechwe::grammar
