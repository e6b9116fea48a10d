// INSERT, UPDATE and DELETE.
#include <algorithm>
#include <array>
#include <utility>

#include "sql/statements/grammar.h"

namespace lechwe::grammar {
namespace {

using syntax::Statement;

// What could make more of a list of tables, a value or a condition once it stands in a query.
constexpr auto kQueryClauses =
    std::to_array<std::string_view>({"WHERE", "GROUP BY", "HAVING", "QUALIFY", "WINDOW", "ORDER BY", "LIMIT",
                                     "UNION", "EXCEPT", "INTERSECT", "MINUS", "RETURNING"});
constexpr auto kJoinStarts =
    std::to_array<std::string_view>({",", "JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "NATURAL"});

bool SeesAny(const TokenCursor& tokens, std::span<const std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return tokens.Sees(phrase); });
}

// Passes over text that the query dialect will parse, up to one of `ends` or of kQueryClauses.
Result<syntax::Span> Part(TokenCursor& tokens, std::string_view what,
                          std::initializer_list<std::string_view> ends = {}) {
  const size_t begin = tokens.Peek().offset;
  while (!tokens.AtEnd() && !SeesAny(tokens, ends) && !SeesAny(tokens, kQueryClauses)) {
    if (tokens.Accept("DISTINCT FROM")) continue;
    if (tokens.Sees(")") || tokens.Sees("]") || tokens.Sees("}")) break;
    const Token token = tokens.Next();
    if (token.Is(".") && tokens.Peek().IsName()) tokens.Next();
    if (token.Is("(") || token.Is("[") || token.Is("{")) {
      SkipBalanced(tokens, ")");
      TRY(tokens.Expect(token.Is("(") ? ")" : token.Is("[") ? "]" : "}"));
    }
  }
  if (tokens.previous_end() <= begin) return tokens.Expected(what);
  return syntax::Span{begin, tokens.previous_end()};
}

// table [PARTITION (p, q)] [[AS] alias]
Status Target(TokenCursor& tokens, std::string_view database, syntax::RowChoice& rows) {
  rows.table = TRY(TableName(tokens, database));
  if (tokens.Sees("FOR")) return tokens.Invalid("a table's past cannot be changed");
  rows.partitions = TRY(PartitionNames(tokens));
  if (tokens.Accept("AS") || (tokens.Peek().IsName() && !tokens.Sees("SET") && !tokens.Sees("USING") &&
                              !SeesAny(tokens, kJoinStarts) && !SeesAny(tokens, kQueryClauses))) {
    rows.alias = TRY(tokens.Name("an alias")).text;
  }
  if (rows.partitions.empty()) rows.partitions = TRY(PartitionNames(tokens));
  return {};
}

// [`word` tables] [WHERE condition]
Status TablesAndCondition(TokenCursor& tokens, std::string_view word, std::string_view statement,
                          syntax::RowChoice& rows) {
  if (tokens.Accept(word)) rows.other_tables = TRY(Part(tokens, "a table"));
  if (tokens.Accept("WHERE")) rows.condition = TRY(Part(tokens, "a condition"));
  return tokens.Refuse({"ORDER BY", "LIMIT", "RETURNING"}, std::format("{} ... ", statement));
}

// [table.]column = value
Result<syntax::Assignment> Assignment(TokenCursor& tokens, const syntax::RowChoice& rows) {
  if (tokens.Sees("(")) return tokens.Unsupported("SET (a, b) = ...");
  Located column = TRY(tokens.Name("a column name"));
  if (tokens.Accept(".")) {
    if (!EqualsIgnoreCase(column.text, rows.name())) {
      return FailAtOffset(ErrorKind::kInvalid, tokens.source(), column.offset,
                          std::format("this UPDATE can set only columns of '{}'", rows.name()));
    }
    column = TRY(tokens.Name("a column name"));
  }
  TRY(tokens.Expect("="));
  if (tokens.Accept("DEFAULT")) return syntax::Assignment{std::move(column)};
  return syntax::Assignment{std::move(column), TRY(Part(tokens, "a value", {",", "FROM"}))};
}

Result<syntax::InsertTarget> InsertTarget(TokenCursor& tokens, std::string_view database) {
  if (tokens.Sees("BLACKHOLE ( )")) return tokens.Unsupported("INSERT INTO BLACKHOLE()");
  syntax::InsertTarget target{.table = TRY(TableName(tokens, database))};
  if (TokenCursor ahead = tokens; ahead.Accept("PARTITION (") && ahead.Next().IsName() && ahead.Sees("=")) {
    return tokens.Unsupported("PARTITION (column = value)");
  }
  target.partitions = TRY(PartitionNames(tokens));
  if (tokens.Sees("(") && !SeesQuery(tokens)) target.columns = TRY(tokens.NameList("a column name"));
  return target;
}

// Skipped like other hints, this one would empty the partitions that it is meant to spare.
Status RefuseDynamicOverwrite(const TokenCursor& tokens, size_t hints_begin) {
  constexpr std::string_view kVariable = "dynamic_overwrite";
  std::string hints = LowerAscii(tokens.source().substr(hints_begin, tokens.Peek().offset - hints_begin));
  std::erase_if(hints, [](char c) { return IsSqlSpace(c) || c == '\'' || c == '"'; });
  const size_t place = hints.find(kVariable);
  if (place == std::string::npos || hints.substr(place + kVariable.size()).starts_with("=false")) return {};
  return tokens.Unsupported("the hint dynamic_overwrite");
}

Result<syntax::InsertMode> InsertMode(TokenCursor& tokens) {
  const size_t begin = tokens.previous_end();
  TRY(tokens.Refuse({"OR REPLACE", "OR IGNORE", "IGNORE OVERWRITE"}, "INSERT "));
  if (tokens.Accept("OVERWRITE")) {
    TRY(RefuseDynamicOverwrite(tokens, begin));
    tokens.Accept("TABLE");
    return syntax::InsertMode::kOverwrite;
  }
  const bool ignores = tokens.Accept("IGNORE");
  TRY(tokens.Expect("INTO"));
  return ignores ? syntax::InsertMode::kIgnore : syntax::InsertMode::kUpsert;
}

}  // namespace

Result<Statement> Insert(TokenCursor& tokens, std::string_view database) {
  const syntax::InsertMode mode = TRY(InsertMode(tokens));
  if (const TokenCursor start = tokens; const std::optional<syntax::Span> call = AcceptFilesCall(tokens)) {
    if (mode != syntax::InsertMode::kUpsert) {
      return start.Unsupported(mode == syntax::InsertMode::kIgnore ? "INSERT IGNORE INTO FILES()"
                                                                   : "INSERT OVERWRITE FILES()");
    }
    TRY(tokens.Refuse({"WITH LABEL", "PROPERTIES"}, "INSERT ... "));
    return syntax::InsertIntoFiles{*call, TRY(FinalQuery(tokens))};
  }
  syntax::InsertTarget target = TRY(InsertTarget(tokens, database));
  target.mode = mode;
  const bool by_name = target.columns.empty() && tokens.Accept("BY NAME");
  TRY(tokens.Refuse({"WITH LABEL", "PROPERTIES", "SET", "DEFAULT VALUES"}, "INSERT ... "));
  if (!by_name && tokens.Accept("VALUES")) return syntax::InsertValues{std::move(target), tokens};
  if (!SeesQuery(tokens)) return tokens.Expected("VALUES or a query");
  TokenCursor ahead = tokens;
  const bool copies_files = ahead.Accept("SELECT * FROM") && AcceptFilesCall(ahead) && ahead.AtEnd();
  const syntax::Span query = TRY(FinalQuery(tokens));
  return syntax::InsertQuery{std::move(target), by_name, query, copies_files};
}

Result<Statement> Update(TokenCursor& tokens, std::string_view database, syntax::Span with) {
  TRY(tokens.Refuse({"IGNORE"}, "UPDATE "));
  syntax::Update update{.rows = {.with = with}};
  TRY(Target(tokens, database, update.rows));
  if (SeesAny(tokens, kJoinStarts)) update.rows.joins = TRY(Part(tokens, "SET", {"SET"}));
  TRY(tokens.Expect("SET"));
  do {
    update.assignments.push_back(TRY(Assignment(tokens, update.rows)));
  } while (tokens.Accept(","));
  TRY(TablesAndCondition(tokens, "FROM", "UPDATE", update.rows));
  return update;
}

Result<Statement> Delete(TokenCursor& tokens, std::string_view database, syntax::Span with) {
  if (TokenCursor ahead = tokens; ahead.Next().IsName() && ahead.Sees("FROM")) {
    return tokens.Unsupported("DELETE table FROM (write DELETE FROM table USING)");
  }
  TRY(tokens.Expect("FROM"));
  syntax::Delete request{.rows = {.with = with}};
  TRY(Target(tokens, database, request.rows));
  TRY(TablesAndCondition(tokens, "USING", "DELETE", request.rows));
  return request;
}

}  // namespace lechwe::grammar
