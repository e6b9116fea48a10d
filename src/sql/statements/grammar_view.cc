#include "sql/statements/grammar.h"

namespace lechwe::grammar {
namespace {

Result<std::string> OptionalComment(TokenCursor& tokens) {
  if (!tokens.Accept("COMMENT")) return "";
  return TRY(tokens.String("a comment in quotes")).text;
}

}  // namespace

Result<syntax::Statement> CreateView(TokenCursor& tokens, std::string_view database, syntax::ViewMode mode) {
  syntax::CreateView create{.mode = mode};
  if (mode != syntax::ViewMode::kNew && tokens.Sees("IF NOT EXISTS")) {
    return tokens.Invalid("a statement that replaces a view takes no IF NOT EXISTS");
  }
  create.view.if_not_exists = tokens.Accept("IF NOT EXISTS");
  create.view.name = TRY(TableName(tokens, database));
  if (tokens.Accept("(")) {
    do {
      ViewColumn& column = create.columns.emplace_back();
      column.name = TRY(tokens.Name("a column name")).text;
      column.comment = TRY(OptionalComment(tokens));
    } while (tokens.Accept(","));
    TRY(tokens.Expect(")"));
  }
  if (tokens.Sees("COMMENT")) create.comment = TRY(OptionalComment(tokens));
  tokens.Accept("SECURITY NONE");
  TRY(tokens.Refuse(
      {"SECURITY INVOKER", "SET SECURITY", "PROPERTIES", "ADD DIALECT", "MODIFY DIALECT", "RENAME"},
      "a view's "));
  TRY(tokens.Expect("AS"));
  const TokenCursor start = tokens;
  create.query = TRY(FinalQuery(tokens));
  for (TokenCursor ahead = start; !ahead.AtEnd(); ahead.Next()) {
    if (ahead.Sees("?")) return ahead.Invalid("a view cannot hold a parameter");
  }
  return create;
}

}  // namespace lechwe::grammar
