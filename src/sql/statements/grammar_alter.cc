#include <utility>

#include "sql/statements/grammar.h"
#include "sql/statements/grammar_table.h"

namespace lechwe::grammar {
namespace {

using syntax::TableChange;

constexpr std::string_view kRefusal = "ALTER TABLE ... ";

// The word COLUMN may be left out where no other kind of thing is named.
Status OptionalColumnWord(TokenCursor& tokens, std::string_view verb) {
  if (tokens.Accept("COLUMN")) return {};
  return tokens.Refuse(
      {"TEMPORARY PARTITION", "TEMPORARY PARTITIONS", "PARTITION", "ROLLUP", "INDEX", "PERSISTENT INDEX",
       "PRIMARY KEY", "FOREIGN KEY", "KEY", "UNIQUE", "CONSTRAINT", "CHECK"},
      std::format("{}{} ", kRefusal, verb));
}

Status RefuseRollupAndProperties(const TokenCursor& tokens) {
  if (tokens.Sees("TO") || tokens.Sees("FROM")) return tokens.Unsupported("a column of a rollup");
  return tokens.Refuse({"PROPERTIES"}, "ALTER TABLE ... COLUMN ... ");
}

Result<syntax::ColumnPlace> Place(TokenCursor& tokens) {
  syntax::ColumnPlace place{.is_first = tokens.Accept("FIRST")};
  if (!place.is_first && tokens.Accept("AFTER")) place.after = TRY(tokens.Name("a column name"));
  return place;
}

Result<TableChange> AddColumns(TokenCursor& tokens) {
  TRY(OptionalColumnWord(tokens, "ADD"));
  syntax::AddColumns add{.if_not_exists = tokens.Accept("IF NOT EXISTS")};
  const bool is_list = tokens.Accept("(");
  do {
    add.columns.push_back(TRY(Column(tokens)));
  } while (is_list && tokens.Accept(","));
  if (is_list) {
    TRY(tokens.Expect(")"));
  } else {
    add.place = TRY(Place(tokens));
  }
  TRY(RefuseRollupAndProperties(tokens));
  return add;
}

Result<TableChange> DropColumn(TokenCursor& tokens) {
  TRY(OptionalColumnWord(tokens, "DROP"));
  syntax::DropColumn drop{.if_exists = tokens.Accept("IF EXISTS")};
  drop.name = TRY(tokens.Name("a column name"));
  TRY(RefuseRollupAndProperties(tokens));
  return drop;
}

Result<TableChange> ModifyColumn(TokenCursor& tokens) {
  TRY(OptionalColumnWord(tokens, "MODIFY"));
  TokenCursor ahead = tokens;
  const Located name = TRY(ahead.Name("a column name"));
  TRY(ahead.Refuse({"ADD FIELD", "DROP FIELD"}));
  if (ahead.Accept("COMMENT")) {
    tokens = ahead;
    return syntax::SetColumnComment{name, TRY(tokens.String("a comment in quotes")).text};
  }
  syntax::ModifyColumn modify{TRY(Column(tokens))};
  modify.place = TRY(Place(tokens));
  TRY(RefuseRollupAndProperties(tokens));
  return modify;
}

// MySQL's spelling: StarRocks cannot change a default.
Result<TableChange> AlterColumn(TokenCursor& tokens) {
  TRY(OptionalColumnWord(tokens, "ALTER"));
  syntax::SetColumnDefault change{TRY(tokens.Name("a column name"))};
  if (tokens.Accept("DROP DEFAULT")) return change;
  if (!tokens.Accept("SET DEFAULT")) {
    return tokens.Expected("SET DEFAULT or DROP DEFAULT (MODIFY COLUMN changes the rest)");
  }
  change.clause = TRY(Default(tokens));
  return change;
}

template <class Rename>
Result<TableChange> RenamePart(TokenCursor& tokens, std::string_view what) {
  Rename rename{TRY(tokens.Name(what))};
  tokens.Accept("TO");
  rename.new_name = TRY(tokens.Name("the new name"));
  return rename;
}

Result<TableChange> AddPartitions(TokenCursor& tokens, bool is_series) {
  syntax::AddPartitions add{.offset = tokens.Peek().offset, .if_not_exists = tokens.Accept("IF NOT EXISTS")};
  if (is_series) {
    add.partitions = TRY(PartitionSeries(tokens));
  } else {
    add.partitions = TRY(Partition(tokens));
  }
  if (tokens.Accept("DISTRIBUTED BY")) add.distribution = TRY(DistributedBy(tokens));
  if (tokens.Sees("(")) return tokens.Unsupported("a property of one partition");
  return add;
}

// p, or (p, q)
Result<std::vector<Located>> NameOrList(TokenCursor& tokens) {
  if (tokens.Sees("(")) return tokens.NameList("a partition name");
  return std::vector{TRY(tokens.Name("a partition name"))};
}

Result<TableChange> DropPartitions(TokenCursor& tokens) {
  syntax::DropPartitions drop{.offset = tokens.Peek().offset, .if_exists = tokens.Accept("IF EXISTS")};
  TRY(tokens.Refuse({"WHERE"}, "DROP PARTITIONS "));
  if (tokens.Sees("START (")) {
    drop.series = TRY(PartitionSeries(tokens));
  } else {
    drop.names = TRY(NameOrList(tokens));
  }
  return drop;
}

Result<TableChange> Change(TokenCursor& tokens) {
  if (tokens.Accept("ADD PARTITION")) return AddPartitions(tokens, false);
  if (tokens.Accept("ADD PARTITIONS")) return AddPartitions(tokens, true);
  if (tokens.AcceptAny({"DROP PARTITION", "DROP PARTITIONS"})) return DropPartitions(tokens);
  if (tokens.Accept("RENAME PARTITION"))
    return RenamePart<syntax::RenamePartition>(tokens, "a partition name");
  if (tokens.Accept("RENAME COLUMN")) return RenamePart<syntax::RenameColumn>(tokens, "a column name");
  if (tokens.Accept("ADD")) return AddColumns(tokens);
  if (tokens.Accept("DROP")) return DropColumn(tokens);
  if (tokens.Accept("MODIFY")) return ModifyColumn(tokens);
  if (tokens.Accept("ALTER")) return AlterColumn(tokens);
  if (tokens.AcceptAny({"COMMENT =", "COMMENT"})) {
    return syntax::SetComment{TRY(tokens.String("a comment in quotes")).text};
  }
  if (tokens.Accept("SET")) {
    syntax::SetProperties set;
    TRY(TableProperties(tokens, set.properties));
    return set;
  }
  TRY(tokens.Refuse(
      {"ORDER BY", "DISTRIBUTED BY", "PARTITION BY", "PARTITION", "PARTITIONS", "REPLACE PARTITION",
       "RENAME ROLLUP", "CHANGE", "AUTO_INCREMENT", "PRIMARY KEY", "DUPLICATE KEY", "SPLIT", "MERGE"},
      kRefusal));
  if (tokens.Sees("RENAME") || tokens.Sees("SWAP") || tokens.Sees("COMPACT") || tokens.Sees("FLUSH")) {
    return tokens.Invalid(UpperAscii(tokens.Peek().text) + " needs an ALTER TABLE of its own");
  }
  return tokens.Expected("ADD, DROP, MODIFY, RENAME, SWAP WITH, SET, COMMENT, FLUSH or COMPACT");
}

// A second table, which stays in the first one's database.
Result<std::string> Neighbour(TokenCursor& tokens, const syntax::TableName& table) {
  const TokenCursor start = tokens;
  syntax::TableName name = TRY(TableName(tokens, table.database));
  if (name.database != table.database) return start.Unsupported("moving a table to another database");
  return std::move(name.table);
}

Result<syntax::Statement> Compact(TokenCursor& tokens, const syntax::TableName& table) {
  syntax::CompactTable compact{table};
  if (tokens.AtEnd()) return compact;
  const std::vector<Located> names = TRY(NameOrList(tokens));
  for (const Located& name : names) compact.partitions.push_back(name.text);
  return compact;
}

}  // namespace

Result<syntax::Statement> AlterTable(TokenCursor& tokens, std::string_view database) {
  const syntax::TableName name = TRY(TableName(tokens, database));
  if (tokens.Accept("FLUSH")) return syntax::FlushTable{name};
  // Merging everything does the work of both kinds.
  if (tokens.AcceptAny({"COMPACT", "BASE COMPACT", "CUMULATIVE COMPACT"})) return Compact(tokens, name);
  if (tokens.Accept("SWAP WITH")) return syntax::SwapTables{name, TRY(Neighbour(tokens, name))};
  if (!tokens.Sees("RENAME COLUMN") && !tokens.Sees("RENAME PARTITION") && !tokens.Sees("RENAME ROLLUP") &&
      tokens.AcceptAny({"RENAME TO", "RENAME"})) {
    return syntax::RenameTable{name, TRY(Neighbour(tokens, name))};
  }
  syntax::AlterTable alter{name};
  std::optional<bool> force;
  do {
    alter.changes.push_back(TRY(Change(tokens)));
    if (!std::holds_alternative<syntax::DropPartitions>(alter.changes.back())) continue;
    if (force && *force != tokens.Sees("FORCE")) {
      return tokens.Unsupported("dropping partitions both with and without FORCE in one statement");
    }
    force = alter.force = tokens.Accept("FORCE");
  } while (tokens.Accept(","));
  return alter;
}

}  // namespace lechwe::grammar
