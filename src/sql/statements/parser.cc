#include "sql/statements/parser.h"

#include <algorithm>
#include <array>
#include <utility>

#include "schema/parse_value.h"
#include "sql/statements/grammar.h"

namespace lechwe {
namespace {

using syntax::Statement;
using syntax::ViewMode;

// How the statements of StarRocks, MySQL and DuckDB that are not built begin. Longer phrases come first.
// clang-format off
constexpr auto kUnbuiltStatements = std::to_array<std::string_view>({
    "ABORT", "ADD", "ADMIN", "ALTER DATABASE", "ALTER MATERIALIZED VIEW", "ALTER USER", "ALTER", "ANALYZE",
    "ATTACH", "BACKUP", "BEGIN", "CALL", "CANCEL", "CHECKPOINT", "CLEAN", "COMMENT ON", "COMMIT",
    "DEALLOCATE", "DETACH", "DISABLE", "ENABLE", "END", "EXECUTE", "EXPORT", "FLUSH", "FORCE CHECKPOINT",
    "FORCE INSTALL", "GRANT", "HELP", "IMPORT", "INSTALL", "KILL", "LOAD", "LOCK", "MERGE", "PAUSE", "PIVOT",
    "PRAGMA", "PREPARE", "REFRESH", "RELEASE", "RENAME", "REPLACE", "RESET", "RESTORE", "RESUME",
    "REVOKE", "ROLLBACK", "SAVEPOINT", "START TRANSACTION", "STOP", "SUBMIT TASK", "SUMMARIZE", "SYNC", "TABLE",
    "TRACE", "TRANSLATE", "UNINSTALL", "UNLOCK", "UNPIVOT", "UPSERT"});

// What else CREATE and DROP apply to.
constexpr auto kUnbuiltObjects = std::to_array<std::string_view>({
    "AGGREGATE FUNCTION", "ANALYZE", "CATALOG", "DATACACHE RULE", "DICTIONARY", "EXTERNAL CATALOG",
    "EXTERNAL RESOURCE", "EXTERNAL TABLE", "FILE", "FUNCTION", "GLOBAL", "GROUP PROVIDER", "INDEX", "MACRO",
    "MATERIALIZED VIEW", "OR REPLACE TABLE", "OR REPLACE", "PERSISTENT SECRET", "PIPE", "PREPARE",
    "REPOSITORY", "RESOURCE GROUP", "RESOURCE", "ROLE", "ROUTINE LOAD", "SECRET", "SECURITY INTEGRATION",
    "SEQUENCE", "STATS", "TASK", "TEMP TABLE", "TEMP", "TEMPORARY TABLE", "TEMPORARY", "TRIGGER",
    "TYPE", "UNIQUE INDEX", "USER", "WAREHOUSE"});
// clang-format on

constexpr std::string_view kObjectKinds = "TABLE, VIEW, DATABASE or STORAGE VOLUME";

// The other variables that SET knows, each with the spellings of the one value that it can have.
struct FixedVariable {
  std::string_view name;
  std::array<std::string_view, 3> values;
};
constexpr auto kFixedVariables = std::to_array<FixedVariable>({{"names", {"utf8mb4", "utf8", "utf8mb3"}},
                                                               {"autocommit", {"1", "on", "true"}},
                                                               {"time_zone", {"UTC", "+00:00", "Etc/UTC"}}});

// Passes over common table expressions if they lead to a statement that is no query.
syntax::Span WithBeforeChange(TokenCursor& tokens) {
  if (!tokens.Sees("WITH")) return {};
  for (TokenCursor ahead = tokens; !ahead.AtEnd() && !ahead.Sees("SELECT");) {
    if (!ahead.Next().Is("(")) continue;
    grammar::SkipBalanced(ahead, ")");
    ahead.Next();
    if (ahead.Sees("UPDATE") || ahead.Sees("DELETE") || ahead.Sees("INSERT") || ahead.Sees("MERGE")) {
      return {std::exchange(tokens, ahead).Peek().offset, ahead.previous_end()};
    }
  }
  return {};
}

Result<Statement> Query(TokenCursor& tokens) {
  const syntax::Span query = grammar::SkipBalanced(tokens, "INTO");
  if (tokens.Accept("INTO OUTFILE")) return grammar::IntoOutfile(tokens, query);
  TRY(tokens.Refuse({"INTO"}, "SELECT "));
  return syntax::Query{query};
}

// After EXPLAIN, DESCRIBE or DESC, which StarRocks treats alike.
Result<Statement> Explain(TokenCursor& tokens, std::string_view database) {
  TokenCursor ahead = tokens;
  ahead.Next();
  // A lone word is a table, even one named like a keyword.
  if (!ahead.AtEnd() && !ahead.Sees(".")) {
    const bool analyze = tokens.Accept("ANALYZE");
    // The one form of plan holds what these two add.
    const bool detailed = !analyze && tokens.AcceptAny({"VERBOSE", "COSTS"});
    TRY(tokens.Refuse({"LOGICAL", "SCHEDULER", "INSERT", "UPDATE", "DELETE", "CREATE", "COPY"}, "EXPLAIN "));
    if (analyze || detailed || grammar::SeesQuery(tokens)) {
      return syntax::Explain{TRY(grammar::FinalQuery(tokens)), analyze};
    }
    if (tokens.Accept("STORAGE VOLUME")) {
      return syntax::Show{.subject = syntax::Subject::kVolume, .volume = TRY(grammar::VolumeName(tokens))};
    }
    if (const auto call = grammar::AcceptFilesCall(tokens)) return syntax::DescribeFiles{*call};
    TRY(tokens.Refuse({"PIPE"}, "DESC "));
  }
  syntax::Show show{.subject = syntax::Subject::kDescribe, .name = TRY(grammar::TableName(tokens, database))};
  TRY(tokens.Refuse({"ALL"}, "DESC ... "));
  return show;
}

// After `durability`.
Result<bool> DurabilityIsBucket(TokenCursor& tokens) {
  TRY(tokens.Expect("="));
  const bool waits = EqualsIgnoreCase(tokens.Peek().value, "bucket");
  if (!waits && !EqualsIgnoreCase(tokens.Peek().value, "log") && !tokens.Sees("DEFAULT")) {
    return tokens.Expected("'log' or 'bucket'");
  }
  tokens.Next();
  return waits;
}

Status Assignment(TokenCursor& tokens, syntax::Set& set) {
  bool is_global = tokens.Sees("GLOBAL");
  tokens.AcceptAny({"SESSION", "LOCAL", "GLOBAL"});
  if (!tokens.Peek().IsName() && tokens.Peek().kind != TokenKind::kVariable) {
    return tokens.Expected("a variable");
  }
  std::string name = LowerAscii(tokens.Peek().value);
  is_global = is_global || name.starts_with("@@global.");
  for (const std::string_view prefix : {"@@session.", "@@local.", "@@global.", "@@"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  if (name == "durability") {
    if (is_global) return tokens.Unsupported("SET GLOBAL durability");
    tokens.Next();
    set.waits_for_bucket = TRY(DurabilityIsBucket(tokens));
    return {};
  }
  const auto* variable = std::ranges::find(kFixedVariables, name, &FixedVariable::name);
  if (variable == kFixedVariables.end()) return tokens.Unsupported("SET " + name);
  tokens.Next();
  if (name != "names") TRY(tokens.Expect("="));
  if (tokens.AtEnd()) return tokens.Expected("a value");
  const auto is_given = [&](std::string_view value) { return EqualsIgnoreCase(value, tokens.Peek().value); };
  if (!tokens.Sees("DEFAULT") && std::ranges::none_of(variable->values, is_given)) {
    return tokens.Unsupported(std::format("SET {} to anything but {}", name, variable->values.front()));
  }
  tokens.Next();
  return tokens.Refuse({"COLLATE"}, "SET NAMES ... ");
}

Result<Statement> Set(TokenCursor& tokens) {
  TokenCursor ahead = tokens;
  if (const Result<std::string> volume = grammar::VolumeName(ahead); volume && ahead.Accept("AS")) {
    tokens = ahead;
    TRY(tokens.Expect("DEFAULT STORAGE VOLUME"));
    return syntax::SetDefaultVolume{*volume};
  }
  syntax::Set set;
  do {
    TRY(Assignment(tokens, set));
  } while (tokens.Accept(","));
  return set;
}

// After PROPERTIES. A database has only the one.
Result<std::string> DatabaseVolume(TokenCursor& tokens) {
  const std::vector<syntax::Property> written = TRY(grammar::Properties(tokens));
  std::map<std::string, std::string> properties;
  for (const syntax::Property& property : written) {
    if (!EqualsIgnoreCase(property.name.text, "storage_volume")) {
      return FailAtOffset(
          ErrorKind::kUnsupported, tokens.source(), property.name.offset,
          std::format("the property {} of a database is not supported", QuoteForMessage(property.name.text)));
    }
    TRY(grammar::AddProperty(tokens, property, properties));
  }
  const Located& volume = written.front().value;
  if (!volume.text.empty()) return volume.text;
  return FailAtOffset(ErrorKind::kInvalid, tokens.source(), volume.offset, "the volume's name is empty");
}

Result<Statement> Create(TokenCursor& tokens, std::string_view database) {
  if (tokens.Accept("TABLE")) return grammar::CreateTable(tokens, database);
  if (tokens.Accept("VIEW")) return grammar::CreateView(tokens, database, ViewMode::kNew);
  if (tokens.Accept("OR REPLACE VIEW")) return grammar::CreateView(tokens, database, ViewMode::kNewOrReplace);
  if (tokens.Accept("STORAGE VOLUME")) return grammar::CreateVolume(tokens);
  TRY(tokens.Refuse(kUnbuiltObjects, "CREATE "));
  if (!tokens.AcceptAny({"DATABASE", "SCHEMA"})) return tokens.Expected(kObjectKinds);
  syntax::CreateDatabase create;
  create.if_not_exists = tokens.Accept("IF NOT EXISTS");
  create.name = TRY(grammar::DatabaseName(tokens));
  if (tokens.Accept("PROPERTIES")) create.volume = TRY(DatabaseVolume(tokens));
  TRY(tokens.Refuse({"COMMENT", "CHARSET", "CHARACTER SET", "COLLATE", "DEFAULT"}, "CREATE DATABASE ... "));
  return create;
}

Result<Statement> Vacuum(const TokenCursor& tokens) {
  if (!tokens.AtEnd()) return tokens.Unsupported("VACUUM with a table or an option");
  return syntax::Vacuum{};
}

Result<Statement> Drop(TokenCursor& tokens, std::string_view database) {
  TRY(tokens.Refuse(kUnbuiltObjects, "DROP "));
  if (tokens.Accept("STORAGE VOLUME")) {
    const bool if_exists = tokens.Accept("IF EXISTS");
    return syntax::DropVolume{TRY(grammar::VolumeName(tokens)), if_exists};
  }
  const bool is_table = tokens.Accept("TABLE");
  const bool is_view = !is_table && tokens.Accept("VIEW");
  if (!is_table && !is_view && !tokens.AcceptAny({"DATABASE", "SCHEMA"})) {
    return tokens.Expected(kObjectKinds);
  }
  const bool if_exists = tokens.Accept("IF EXISTS");
  if (!is_table && !is_view) {
    const std::string name = TRY(grammar::DatabaseName(tokens));
    return syntax::DropDatabase{name, if_exists, tokens.Accept("FORCE")};
  }
  const syntax::TableName name = TRY(grammar::TableName(tokens, database));
  const bool force = tokens.Accept("FORCE");
  if (is_view) return syntax::DropView{name, if_exists};  // It is final either way.
  return syntax::DropTable{name, if_exists, force};
}

Result<Statement> Truncate(TokenCursor& tokens, std::string_view database) {
  tokens.Accept("TABLE");
  syntax::TruncateTable truncate{.name = TRY(grammar::TableName(tokens, database))};
  truncate.partitions = TRY(grammar::PartitionNames(tokens));
  return truncate;
}

Result<Statement> AnyStatement(TokenCursor& tokens, std::string_view database) {
  const syntax::Span with = WithBeforeChange(tokens);
  if (tokens.Accept("UPDATE")) return grammar::Update(tokens, database, with);
  if (tokens.Accept("DELETE")) return grammar::Delete(tokens, database, with);
  if (!with.empty()) TRY(tokens.Refuse({"INSERT", "MERGE"}, "WITH ... "));
  if (grammar::SeesQuery(tokens)) return Query(tokens);
  if (tokens.Accept("INSERT")) return grammar::Insert(tokens, database);
  if (tokens.Accept("CREATE")) return Create(tokens, database);
  if (tokens.Accept("DROP")) return Drop(tokens, database);
  if (tokens.Accept("TRUNCATE")) return Truncate(tokens, database);
  if (tokens.Accept("ALTER TABLE")) return grammar::AlterTable(tokens, database);
  if (tokens.Accept("ALTER VIEW")) return grammar::CreateView(tokens, database, ViewMode::kReplace);
  if (tokens.Accept("ALTER STORAGE VOLUME")) return grammar::AlterVolume(tokens);
  if (tokens.Accept("RECOVER")) return grammar::Recover(tokens, database);
  if (tokens.Accept("CACHE")) return grammar::CacheSelect(tokens, database);
  if (tokens.Accept("VACUUM")) return Vacuum(tokens);
  if (tokens.Accept("SHOW")) return grammar::Show(tokens, database);
  if (tokens.AcceptAny({"EXPLAIN", "DESCRIBE", "DESC"})) return Explain(tokens, database);
  if (tokens.Accept("COPY")) return grammar::Copy(tokens, database);
  if (tokens.Accept("USE")) return syntax::Use{TRY(grammar::DatabaseName(tokens))};
  if (tokens.Accept("SET")) return Set(tokens);
  TRY(tokens.Refuse(kUnbuiltStatements));
  return tokens.Expected("a statement");
}

}  // namespace

Result<Statement> ParseStatement(std::string_view source, std::string_view database) {
  TokenCursor tokens(source);
  Statement statement = TRY(AnyStatement(tokens, database));
  if (!std::holds_alternative<syntax::InsertValues>(statement)) TRY(tokens.ExpectEnd());
  return statement;
}

}  // namespace lechwe
