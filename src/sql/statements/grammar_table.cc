#include "sql/statements/grammar_table.h"

#include <utility>

#include "catalog/table_properties.h"
#include "sql/statements/grammar.h"

namespace lechwe::grammar {
namespace {

using syntax::TableClauses;

std::optional<KeyModel> SeenModel(const TokenCursor& tokens) {
  for (const KeyModel model :
       {KeyModel::kPrimary, KeyModel::kDuplicate, KeyModel::kUnique, KeyModel::kAggregate}) {
    if (tokens.Sees(NameOf(model))) return model;
  }
  return std::nullopt;
}

Status CheckHasNoKey(const TokenCursor& tokens, const TableClauses& clauses) {
  if (clauses.key.empty()) return {};
  return tokens.Invalid("the table has a key already: write a key of several columns as PRIMARY KEY (a, b)");
}

Status Key(TokenCursor& tokens, KeyModel model, TableClauses& clauses) {
  TRY(CheckHasNoKey(tokens, clauses));
  TRY(tokens.Expect(NameOf(model)));
  clauses.model = model;
  clauses.key = TRY(tokens.NameList("a key column"));
  return {};
}

Status Engine(TokenCursor& tokens) {
  tokens.Accept("=");
  if (tokens.Accept("OLAP")) return {};
  if (!tokens.Peek().IsName()) return tokens.Expected("OLAP");
  return tokens.Unsupported("ENGINE=" + tokens.Peek().value);
}

Status SortOrder(TokenCursor& tokens, TableClauses& clauses) {
  TRY(tokens.Expect("("));
  do {
    clauses.order_by.push_back(TRY(tokens.Name("a sort column")));
    tokens.Accept("ASC");
    TRY(tokens.Refuse({"DESC"}, "storing rows in ORDER BY ... "));
  } while (tokens.Accept(","));
  return tokens.Expect(")");
}

// StarRocks fixes the order of the clauses. Any order has one meaning, so any is taken.
Status Clauses(TokenCursor& tokens, TableClauses& clauses) {
  while (true) {
    if (tokens.Accept("ENGINE")) {
      TRY(Engine(tokens));
    } else if (const std::optional<KeyModel> model = SeenModel(tokens)) {
      TRY(Key(tokens, *model, clauses));
    } else if (clauses.comment.empty() && tokens.AcceptAny({"COMMENT =", "COMMENT"})) {
      clauses.comment = TRY(tokens.String("a comment in quotes")).text;
    } else if (clauses.partition_columns.empty() && tokens.Accept("PARTITION BY")) {
      TRY(PartitionBy(tokens, clauses));
    } else if (!clauses.distribution.is_given() && tokens.Accept("DISTRIBUTED BY")) {
      clauses.distribution = TRY(DistributedBy(tokens));
    } else if (clauses.order_by.empty() && tokens.Accept("ORDER BY")) {
      TRY(SortOrder(tokens, clauses));
    } else if (tokens.Accept("PROPERTIES")) {
      TRY(TableProperties(tokens, clauses.properties));
    } else {
      return tokens.Refuse({"ROLLUP", "BROKER PROPERTIES", "DEFAULT CHARSET", "CHARSET", "CHARACTER SET",
                            "COLLATE", "AUTO_INCREMENT"});
    }
  }
}

// Whether the brackets ahead hold bare names, as before AS, and not column definitions.
bool SeesNameList(TokenCursor ahead) { return ahead.NameList("").has_value(); }

Status NewColumn(TokenCursor& tokens, syntax::CreateTable& create) {
  const TokenCursor start = tokens;
  const syntax::ColumnDefinition& definition = create.columns.emplace_back(TRY(Column(tokens)));
  if (!definition.says_primary_key) return {};
  TRY(CheckHasNoKey(start, create.clauses));
  create.clauses.model = KeyModel::kPrimary;
  create.clauses.key = {{definition.column.name, definition.offset}};
  return {};
}

Status ColumnList(TokenCursor& tokens, syntax::CreateTable& create) {
  TRY(tokens.Expect("("));
  do {
    if (tokens.Accept("CONSTRAINT")) TRY(tokens.Name("the constraint's name"));
    TRY(tokens.Refuse({"INDEX", "UNIQUE", "FOREIGN KEY", "CHECK"}));
    TRY(tokens.Sees("PRIMARY KEY") ? Key(tokens, KeyModel::kPrimary, create.clauses)
                                   : NewColumn(tokens, create));
  } while (tokens.Accept(","));
  if (!tokens.Accept(")")) return tokens.Expected("',' or ')'");
  return {};
}

}  // namespace

Status TableProperties(TokenCursor& tokens, std::map<std::string, std::string>& properties) {
  const std::vector<syntax::Property> written = TRY(Properties(tokens));
  for (const syntax::Property& property : written) {
    const auto& [name, value] = property;
    if (const Status kept = CheckTableProperty(LowerAscii(name.text), value.text); !kept) {
      return FailAtOffset(kept.error().kind, tokens.source(), name.offset, kept.error().message);
    }
    TRY(AddProperty(tokens, property, properties));
  }
  return {};
}

Result<syntax::Distribution> DistributedBy(TokenCursor& tokens) {
  syntax::Distribution distribution;
  const size_t offset = tokens.Peek().offset;
  if (tokens.Accept("RANDOM")) {
    distribution.random_offset = offset;
  } else {
    if (!tokens.Accept("HASH")) return tokens.Expected("HASH or RANDOM");
    distribution.hash_columns = TRY(tokens.NameList("a bucket column"));
  }
  if (tokens.Accept("BUCKETS"))
    distribution.buckets = TRY(tokens.Number("a number of buckets", 1, kMaxTablets));
  return distribution;
}

Result<syntax::Statement> CreateTable(TokenCursor& tokens, std::string_view database) {
  syntax::NewTable table;
  table.if_not_exists = tokens.Accept("IF NOT EXISTS");
  table.name = TRY(TableName(tokens, database));
  if (tokens.Accept("LIKE")) return syntax::CreateTableLike{table, TRY(TableName(tokens, database))};

  if (tokens.Sees("(") && !SeesNameList(tokens)) {
    syntax::CreateTable create{.table = table};
    TRY(ColumnList(tokens, create));
    TRY(Clauses(tokens, create.clauses));
    if (tokens.Sees("AS")) return tokens.Unsupported("CREATE TABLE AS with column types");
    return create;
  }
  syntax::CreateTableAs create{.table = table};
  if (tokens.Sees("(")) create.column_names = TRY(tokens.NameList("a column name"));
  TRY(Clauses(tokens, create.clauses));
  if (tokens.Sees("LIKE")) return tokens.Unsupported("CREATE TABLE LIKE with clauses of its own");
  if (!tokens.Accept("AS")) return tokens.Expected("columns with their types, or AS and a query,");
  create.query = TRY(FinalQuery(tokens));
  return create;
}

}  // namespace lechwe::grammar
