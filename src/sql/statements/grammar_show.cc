#include "sql/statements/grammar.h"

namespace lechwe::grammar {
namespace {

using syntax::Subject;

Status OptionalDatabase(TokenCursor& tokens, syntax::Show& show) {
  if (tokens.AcceptAny({"FROM", "IN"})) show.name.database = TRY(DatabaseName(tokens));
  return {};
}

Status OptionalPattern(TokenCursor& tokens, syntax::Show& show) {
  if (!tokens.Accept("LIKE")) return {};
  const size_t begin = TRY(tokens.String("a pattern in quotes")).offset;
  show.like = {begin, tokens.previous_end()};
  return {};
}

// Names a SHOW that is not built by its first words.
std::unexpected<Error> RefuseSubject(const TokenCursor& tokens, bool full) {
  if (tokens.Peek().kind != TokenKind::kWord) return tokens.Expected("what to show");
  TokenCursor ahead = tokens;
  std::string name = (full ? "SHOW FULL " : "SHOW ") + UpperAscii(ahead.Next().text);
  if (ahead.Peek().kind == TokenKind::kWord &&
      !ahead.AcceptAny({"FROM", "IN", "FOR", "LIKE", "WHERE", "ON"})) {
    name += " " + UpperAscii(ahead.Peek().text);
  }
  return tokens.Unsupported(name);
}

// Everything up to WHERE.
Status ListedSubject(TokenCursor& tokens, syntax::Show& show) {
  show.full = tokens.Accept("FULL");
  if (tokens.Accept("TABLES")) {
    show.subject = Subject::kTables;
    TRY(OptionalDatabase(tokens, show));
    return OptionalPattern(tokens, show);
  }
  if (tokens.AcceptAny({"COLUMNS", "FIELDS"})) {
    show.subject = Subject::kColumns;
    if (!tokens.Accept("IN")) TRY(tokens.Expect("FROM"));
    show.name = TRY(TableName(tokens, show.name.database));
    TRY(OptionalDatabase(tokens, show));
    return OptionalPattern(tokens, show);
  }
  if (show.full) return RefuseSubject(tokens, true);
  if (tokens.AcceptAny({"DATABASES", "SCHEMAS"})) {
    show.subject = Subject::kDatabases;
    tokens.AcceptAny({"FROM default_catalog", "IN default_catalog"});
    return OptionalPattern(tokens, show);
  }
  if (tokens.Accept("PARTITIONS")) {
    show.subject = Subject::kPartitions;
    TRY(tokens.Expect("FROM"));
    show.name = TRY(TableName(tokens, show.name.database));
    return {};
  }
  if (tokens.Accept("STORAGE VOLUMES")) {
    show.subject = Subject::kVolumes;
    return OptionalPattern(tokens, show);
  }
  if (tokens.Accept("STORAGE USAGE")) {
    show = {.subject = Subject::kUsage};
    return OptionalDatabase(tokens, show);
  }
  if (tokens.Accept("STORAGE REQUESTS")) {
    show.subject = Subject::kRequests;
    return {};
  }
  if (tokens.Accept("RECYCLE BIN")) {
    show.subject = Subject::kRecoverable;
    return {};
  }
  if (tokens.Accept("ALTER TABLE COLUMN")) {
    show.subject = Subject::kColumnChanges;
    return OptionalDatabase(tokens, show);
  }
  TRY(tokens.Refuse({"ALTER TABLE OPTIMIZE", "ALTER TABLE ROLLUP"}, "SHOW "));
  if (!tokens.Accept("PROC")) return RefuseSubject(tokens, false);
  show.subject = Subject::kProc;
  show.path = TRY(tokens.String("a path in quotes"));
  return {};
}

}  // namespace

Result<syntax::Statement> Show(TokenCursor& tokens, std::string_view database) {
  syntax::Show show{.name = {.database = std::string(database)}};
  if (tokens.Sees("CREATE TABLE") || tokens.Sees("CREATE VIEW")) {
    tokens.Next();
    show.subject = tokens.Next().Is("VIEW") ? Subject::kCreateView : Subject::kCreateTable;
    show.name = TRY(TableName(tokens, database));
  } else if (tokens.AcceptAny({"CREATE DATABASE", "CREATE SCHEMA"})) {
    show.subject = Subject::kCreateDatabase;
    show.name.database = TRY(DatabaseName(tokens));
  } else {
    TRY(ListedSubject(tokens, show));
    if (tokens.Sees("WHERE") || tokens.Sees("ORDER BY") || tokens.Sees("LIMIT")) {
      show.clauses = SkipBalanced(tokens, "INTO");
    }
  }
  return show;
}

}  // namespace lechwe::grammar
