#include <limits>
#include <utility>

#include "sql/statements/grammar_table.h"

namespace lechwe::grammar {
namespace {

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

Result<syntax::Partitions> RangePartition(TokenCursor& tokens, const Located& name) {
  syntax::RangePartition partition{name};
  if (tokens.Accept("LESS THAN")) {
    partition.upper = TRY(Bound(tokens));
  } else {
    if (!tokens.Accept("[")) return tokens.Expected("LESS THAN, IN or '['");
    if (tokens.Sees("MAXVALUE") || tokens.Sees("( MAXVALUE")) return tokens.Expected("a lower bound");
    partition.lower = TRY(Bound(tokens));
    TRY(tokens.Expect(","));
    partition.upper = TRY(Bound(tokens));
    TRY(tokens.Expect(")"));
  }
  return partition;
}

Result<std::optional<Located>> ListedValue(TokenCursor& tokens) {
  const size_t offset = tokens.Peek().offset;
  if (tokens.Accept("NULL")) return std::nullopt;
  if (tokens.Accept("TRUE")) return Located{"1", offset};
  if (tokens.Accept("FALSE")) return Located{"0", offset};
  return TRY(tokens.Literal("a value of the partition"));
}

Result<syntax::Partitions> ListPartition(TokenCursor& tokens, const Located& name) {
  syntax::ListPartition partition{name};
  TRY(tokens.Expect("("));
  do {
    auto& values = partition.values.emplace_back();
    const bool is_tuple = tokens.Accept("(");
    do {
      values.push_back(TRY(ListedValue(tokens)));
    } while (is_tuple && tokens.Accept(","));
    if (is_tuple) TRY(tokens.Expect(")"));
  } while (tokens.Accept(","));
  TRY(tokens.Expect(")"));
  return partition;
}

Result<TimeUnit> Unit(TokenCursor& tokens) {
  const std::optional<TimeUnit> unit = FindTimeUnit(tokens.Peek().text);
  if (!unit) return tokens.Expected("HOUR, DAY, WEEK, MONTH or YEAR");
  tokens.Next();
  return *unit;
}

// After `date_trunc(`.
Status DateTrunc(TokenCursor& tokens, syntax::TableClauses& clauses) {
  if (tokens.Peek().kind != TokenKind::kString) return tokens.Expected("a unit of time in quotes");
  const std::optional<TimeUnit> unit = FindTimeUnit(tokens.Peek().value);
  if (!unit) return tokens.Unsupported("partitioning by a unit other than hour, day, week, month or year");
  tokens.Next();
  TRY(tokens.Expect(","));
  clauses.partitioning = Partitioning::kByPeriod;
  clauses.partition_unit = *unit;
  clauses.partition_columns = {TRY(tokens.Name("a partition column"))};
  return tokens.Expect(")");
}

// Columns, or date_trunc of one, perhaps in brackets.
Status PartitionColumns(TokenCursor& tokens, syntax::TableClauses& clauses) {
  const bool bracketed = tokens.Accept("(");
  const bool is_on_demand = clauses.partitioning == Partitioning::kByValue;
  if (is_on_demand && tokens.Accept("date_trunc (")) {
    TRY(DateTrunc(tokens, clauses));
    if (tokens.Sees(",")) return tokens.Unsupported("partitioning by date_trunc and more columns");
  } else {
    do {
      const TokenCursor start = tokens;
      const Located name = TRY(tokens.Name("a partition column"));
      if (tokens.Sees("(")) {
        return start.Unsupported(
            std::format("partitioning by {}() {}", LowerAscii(name.text),
                        clauses.partition_columns.empty() ? "in this way" : "and more columns"));
      }
      clauses.partition_columns.push_back(name);
    } while (tokens.Accept(","));
  }
  return bracketed ? tokens.Expect(")") : Status();
}

}  // namespace

Result<syntax::Partitions> Partition(TokenCursor& tokens) {
  const Located name = TRY(tokens.Name("a partition name"));
  TRY(tokens.Expect("VALUES"));
  syntax::Partitions partition =
      TRY(tokens.Accept("IN") ? ListPartition(tokens, name) : RangePartition(tokens, name));
  if (tokens.Sees("(")) return tokens.Unsupported("a property of one partition");
  return partition;
}

Result<syntax::PartitionSeries> PartitionSeries(TokenCursor& tokens) {
  syntax::PartitionSeries series;
  if (!tokens.Accept("START (")) return tokens.Expected("PARTITION or START");
  series.start = TRY(tokens.Literal("the first value"));
  TRY(tokens.Expect(")"));
  TRY(tokens.Expect("END ("));
  series.end = TRY(tokens.Literal("the end value"));
  TRY(tokens.Expect(")"));
  TRY(tokens.Expect("EVERY ("));
  const bool is_interval = tokens.Accept("INTERVAL");
  series.step = TRY(tokens.Number("a step", 1, std::numeric_limits<int32_t>::max()));
  if (is_interval) series.unit = TRY(Unit(tokens));
  TRY(tokens.Expect(")"));
  return series;
}

Status PartitionBy(TokenCursor& tokens, syntax::TableClauses& clauses) {
  if (tokens.Sees("HASH (")) return tokens.Unsupported("PARTITION BY HASH");
  clauses.partitioning = Partitioning::kByValue;
  if (tokens.Sees("RANGE (") || tokens.Sees("LIST (")) {
    clauses.partitioning = tokens.Next().Is("RANGE") ? Partitioning::kRange : Partitioning::kList;
  }
  TRY(PartitionColumns(tokens, clauses));
  if (!tokens.Accept("(") || tokens.Accept(")")) return {};
  do {
    if (tokens.Accept("PARTITION")) {
      tokens.Accept("IF NOT EXISTS");  // None does, in a new table.
      clauses.partitions.push_back(TRY(Partition(tokens)));
    } else {
      clauses.partitions.emplace_back(TRY(PartitionSeries(tokens)));
    }
  } while (tokens.Accept(","));
  return tokens.Expect(")");
}

}  // namespace lechwe::grammar
