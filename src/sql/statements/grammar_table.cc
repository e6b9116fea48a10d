#include <array>
#include <limits>
#include <utility>

#include "catalog/table_definition.h"
#include "catalog/table_properties.h"
#include "sql/statements/grammar.h"

namespace lechwe::grammar {
namespace {

using syntax::TableClauses;

constexpr uint32_t kMaxNumber = std::numeric_limits<int32_t>::max();

Status Key(TokenCursor& tokens, TableClauses& clauses) {
  TRY(KeyModelWords(tokens, clauses));
  clauses.key = TRY(tokens.NameList("a key column"));
  return {};
}

Status Engine(TokenCursor& tokens) {
  tokens.Accept("=");
  if (tokens.Accept("OLAP")) return {};
  if (!tokens.Peek().IsName()) return tokens.Expected("OLAP");
  return tokens.Unsupported("ENGINE=" + tokens.Peek().value);
}

// ("a", "b"), or no values for MAXVALUE.
Result<std::vector<Located>> Bound(TokenCursor& tokens) {
  std::vector<Located> values;
  if (tokens.Accept("MAXVALUE")) return values;
  TRY(tokens.Expect("("));
  const bool open = tokens.Sees("MAXVALUE");
  do {
    if (open) {
      TRY(tokens.Expect("MAXVALUE"));
    } else {
      if (tokens.Sees("MAXVALUE")) return tokens.Unsupported("MAXVALUE after a value");
      values.push_back(TRY(tokens.Literal("a partition bound")));
    }
  } while (tokens.Accept(","));
  TRY(tokens.Expect(")"));
  return values;
}

Result<syntax::Partitions> RangePartition(TokenCursor& tokens) {
  syntax::RangePartition partition{.name = TRY(tokens.Name("a partition name"))};
  TRY(tokens.Expect("VALUES"));
  if (tokens.Accept("LESS THAN")) {
    partition.upper = TRY(Bound(tokens));
  } else {
    if (!tokens.Accept("[")) return tokens.Expected("LESS THAN or '['");
    if (tokens.Sees("MAXVALUE") || tokens.Sees("( MAXVALUE")) return tokens.Expected("a lower bound");
    partition.lower = TRY(Bound(tokens));
    TRY(tokens.Expect(","));
    partition.upper = TRY(Bound(tokens));
    TRY(tokens.Expect(")"));
  }
  if (tokens.Sees("(")) return tokens.Unsupported("a property of one partition");
  return partition;
}

Result<TimeUnit> Unit(TokenCursor& tokens) {
  const std::optional<TimeUnit> unit = FindTimeUnit(tokens.Peek().text);
  if (!unit) return tokens.Expected("HOUR, DAY, WEEK, MONTH or YEAR");
  tokens.Next();
  return *unit;
}

Result<syntax::Partitions> PartitionSeries(TokenCursor& tokens) {
  syntax::PartitionSeries series;
  if (!tokens.Accept("START (")) return tokens.Expected("PARTITION or START");
  series.start = TRY(tokens.Literal("the first value"));
  TRY(tokens.Expect(")"));
  TRY(tokens.Expect("END ("));
  series.end = TRY(tokens.Literal("the end value"));
  TRY(tokens.Expect(")"));
  TRY(tokens.Expect("EVERY ("));
  const bool is_interval = tokens.Accept("INTERVAL");
  series.step = TRY(tokens.Number("a step", 1, kMaxNumber));
  if (is_interval) series.unit = TRY(Unit(tokens));
  TRY(tokens.Expect(")"));
  return series;
}

Status Partitioning(TokenCursor& tokens, TableClauses& clauses) {
  TRY(tokens.Refuse({"LIST", "HASH"}, "PARTITION BY "));
  if (!tokens.Accept("RANGE")) return tokens.Unsupported("expression partitioning");
  Result<std::vector<Located>> columns = tokens.NameList("a partition column");
  if (!columns && tokens.Sees("(")) return tokens.Unsupported("expression partitioning");
  clauses.partition_columns = TRY(std::move(columns));
  TRY(tokens.Expect("("));
  // Nothing could add one later.
  if (tokens.Sees(")")) return tokens.Unsupported("a partitioned table with no partitions");
  do {
    clauses.partitions.push_back(
        TRY(tokens.Accept("PARTITION") ? RangePartition(tokens) : PartitionSeries(tokens)));
  } while (tokens.Accept(","));
  return tokens.Expect(")");
}

Status Distribution(TokenCursor& tokens, TableClauses& clauses) {
  const size_t offset = tokens.Peek().offset;
  if (tokens.Accept("RANDOM")) {
    clauses.random_offset = offset;
  } else {
    if (!tokens.Accept("HASH")) return tokens.Expected("HASH or RANDOM");
    clauses.hash_columns = TRY(tokens.NameList("a bucket column"));
  }
  if (tokens.Accept("BUCKETS")) clauses.buckets = TRY(tokens.Number("a number of buckets", 1, kMaxTablets));
  return {};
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

Status TableProperties(TokenCursor& tokens, TableClauses& clauses) {
  const std::vector<syntax::Property> properties = TRY(Properties(tokens));
  for (const auto& [name, value] : properties) {
    const std::string key = LowerAscii(name.text);
    if (const Status kept = CheckTableProperty(key, value.text); !kept) {
      return FailAtOffset(kept.error().kind, tokens.source(), name.offset, kept.error().message);
    }
    if (!clauses.properties.emplace(key, value.text).second) {
      return FailAtOffset(ErrorKind::kInvalid, tokens.source(), name.offset,
                          std::format("the property '{}' is given twice", key));
    }
  }
  return {};
}

// StarRocks fixes the order of the clauses. Any order has one meaning, so any is taken.
Status Clauses(TokenCursor& tokens, TableClauses& clauses) {
  while (true) {
    const bool distributed = clauses.random_offset || !clauses.hash_columns.empty();
    if (tokens.Accept("ENGINE")) {
      TRY(Engine(tokens));
    } else if (tokens.Sees("PRIMARY KEY") || tokens.Sees("DUPLICATE KEY")) {
      TRY(Key(tokens, clauses));
    } else if (clauses.comment.empty() && tokens.AcceptAny({"COMMENT =", "COMMENT"})) {
      clauses.comment = TRY(tokens.String("a comment in quotes")).text;
    } else if (clauses.partition_columns.empty() && tokens.Accept("PARTITION BY")) {
      TRY(Partitioning(tokens, clauses));
    } else if (!distributed && tokens.Accept("DISTRIBUTED BY")) {
      TRY(Distribution(tokens, clauses));
    } else if (clauses.order_by.empty() && tokens.Accept("ORDER BY")) {
      TRY(SortOrder(tokens, clauses));
    } else if (tokens.Accept("PROPERTIES")) {
      TRY(TableProperties(tokens, clauses));
    } else {
      return tokens.Refuse({"UNIQUE KEY", "AGGREGATE KEY", "ROLLUP", "BROKER PROPERTIES", "DEFAULT CHARSET",
                            "CHARSET", "CHARACTER SET", "COLLATE", "AUTO_INCREMENT"});
    }
  }
}

// Whether the brackets ahead hold bare names, as before AS, and not column definitions.
bool SeesNameList(TokenCursor ahead) { return ahead.NameList("").has_value(); }

Status ColumnList(TokenCursor& tokens, syntax::CreateTable& create) {
  TRY(tokens.Expect("("));
  do {
    if (tokens.Accept("CONSTRAINT")) TRY(tokens.Name("the constraint's name"));
    TRY(tokens.Refuse({"INDEX", "UNIQUE", "FOREIGN KEY", "CHECK"}));
    TRY(tokens.Sees("PRIMARY KEY") ? Key(tokens, create.clauses) : Column(tokens, create));
  } while (tokens.Accept(","));
  if (!tokens.Accept(")")) return tokens.Expected("',' or ')'");
  return {};
}

}  // namespace

Status KeyModelWords(TokenCursor& tokens, TableClauses& clauses) {
  if (!clauses.key.empty()) {
    return tokens.Invalid(
        "the table has a key already: write a key of several columns as PRIMARY KEY (a, b)");
  }
  clauses.model = tokens.Next().Is("PRIMARY") ? KeyModel::kPrimary : KeyModel::kDuplicate;
  return tokens.Expect("KEY");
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
