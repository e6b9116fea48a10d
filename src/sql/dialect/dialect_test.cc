#include "sql/dialect/dialect.h"

#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <duckdb/parser/tableref/basetableref.hpp>
#include <fstream>

#include "base/seeded_random.h"
#include "base/testing.h"
#include "base/text.h"
#include "schema/value.h"
#include "sql/dialect/call.h"
#include "sql/dialect/kernels.h"
#include "sql/dialect/query_limits.h"

namespace lechwe {
namespace {

using testing::HasSubstr;

class DialectTest : public testing::Test {
 protected:
  DialectTest() { RegisterDialect(connection_); }

  void RunInDuckDb(const std::string& statement) {
    const auto result = connection_.Query(statement);
    ASSERT_FALSE(result->HasError()) << result->GetError();
  }

  Result<duckdb::unique_ptr<duckdb::MaterializedQueryResult>> Run(const std::string& query,
                                                                  bool explain = false) {
    duckdb::unique_ptr<duckdb::SQLStatement> statement = TRY(TranslateQuery(query, {"shop"}));
    if (explain) {
      statement = duckdb::make_uniq<duckdb::ExplainStatement>(
          std::move(statement), duckdb::ExplainType::EXPLAIN_STANDARD, duckdb::ExplainFormat::JSON);
    }
    auto result = connection_.Query(std::move(statement));
    if (result->HasError()) return std::unexpected(ExplainQueryError(result->GetErrorObject(), query));
    return result;
  }

  // The rows, apart by " / ", with " | " between columns; or the error.
  std::string Answer(const std::string& query) {
    const auto result = Run(query);
    if (!result) return "error: " + result.error().message;
    std::string text;
    for (size_t row = 0; row < (*result)->RowCount(); ++row) {
      for (size_t column = 0; column < (*result)->ColumnCount(); ++column) {
        text += (column > 0 ? " | " : row > 0 ? " / " : "") + Show((*result)->GetValue(column, row));
      }
    }
    return (*result)->RowCount() == 0 ? "no rows" : text;
  }

  // A script is queries, each followed by what to expect of it:
  //   > rows             names: a | b        plan: text that the plan holds
  //   invalid: text      types: int | date   not in plan: text
  //   unsupported: text
  // A line that starts with `duckdb:` sets up tables, and one that starts with `##` is a comment.
  void RunScript(const std::string& name) {
    const std::string path = "dialect/testdata/" + name + ".txt";
    std::ifstream script(path);
    ASSERT_TRUE(script) << path;
    std::string query;
    bool is_checked = false;
    int number = 0;
    for (std::string line; std::getline(script, line);) {
      const testing::ScopedTrace trace(path.c_str(), ++number, query);
      if (line.empty() || line.starts_with("##")) continue;
      if (line.starts_with("duckdb:")) {
        RunInDuckDb(line.substr(7));
      } else if (Check(query, line)) {
        is_checked = true;
      } else {
        query = std::exchange(is_checked, false) || query.empty() ? line : query + "\n" + line;
      }
    }
    EXPECT_TRUE(is_checked);
  }

  std::string Show(const duckdb::Value& value) {
    if (value.IsNull()) return "NULL";
    switch (value.type().id()) {
      case duckdb::LogicalTypeId::BOOLEAN: return value.GetValue<bool>() ? "1" : "0";
      case duckdb::LogicalTypeId::DOUBLE: return FormatValue({TypeKind::kDouble}, value.GetValue<double>());
      default: {
        const std::string text = value.CastAs(*connection_.context, duckdb::LogicalType::VARCHAR).ToString();
        return text.empty() ? "''" : text;
      }
    }
  }

  // Returns whether `line` is an expectation.
  bool Check(const std::string& query, std::string_view line) {
    const auto take = [&](std::string_view prefix) {
      const bool found = line.starts_with(prefix);
      if (found) line.remove_prefix(prefix.size());
      return found;
    };
    if (take("> ")) {
      EXPECT_EQ(Answer(query), line);
    } else if (take("invalid: ")) {
      EXPECT_THAT(Run(query), FailsWith(ErrorKind::kInvalid, line));
    } else if (take("unsupported: ")) {
      EXPECT_THAT(Run(query), FailsWith(ErrorKind::kUnsupported, line));
    } else if (take("names: ")) {
      EXPECT_EQ(duckdb::StringUtil::Join(Must(Run(query))->names, " | "), line);
    } else if (take("types: ")) {
      const auto types = Must(Run(query))->types;
      EXPECT_EQ(duckdb::StringUtil::Join(types, types.size(), " | ", NameOf), line);
    } else if (take("plan: ")) {
      EXPECT_THAT(Must(Run(query, true))->GetValue(1, 0).ToString(), HasSubstr(std::string(line)));
    } else if (take("not in plan: ")) {
      EXPECT_THAT(Must(Run(query, true))->GetValue(1, 0).ToString(), Not(HasSubstr(std::string(line))));
    } else {
      return false;
    }
    return true;
  }

  static duckdb::DuckDB Open() {
    duckdb::DBConfig config;
    config.SetOptionByName("autoload_known_extensions", duckdb::Value::BOOLEAN(false));
    return duckdb::DuckDB(nullptr, &config);
  }

  duckdb::DuckDB instance_ = Open();
  duckdb::Connection connection_{instance_};
};

TEST_F(DialectTest, Syntax) { RunScript("syntax"); }
TEST_F(DialectTest, NamesAndErrors) { RunScript("names_and_errors"); }
TEST_F(DialectTest, Operators) { RunScript("operators"); }
TEST_F(DialectTest, Casts) { RunScript("casts"); }
TEST_F(DialectTest, Functions) { RunScript("functions"); }
TEST_F(DialectTest, Dates) { RunScript("dates"); }
TEST_F(DialectTest, Aggregates) { RunScript("aggregates"); }
TEST_F(DialectTest, Plans) { RunScript("plans"); }
TEST_F(DialectTest, Properties) { RunScript("properties"); }

// Any function may refuse any arguments, but must not trip over them. A constant and a column of the same
// value take different paths to the same answer.
TEST_F(DialectTest, ConstantsAndColumnsAgreeInEveryFunction) {
  const std::vector<std::string> values = {"NULL",
                                           "true",
                                           "CAST(-128 AS TINYINT)",
                                           "CAST(2 AS INT)",
                                           "CAST(-9223372036854775808 AS BIGINT)",
                                           "170141183460469231731687303715884105727",
                                           "2.75",
                                           "-99999999999999999999999999999999999.999",
                                           "1e308",
                                           "''",
                                           "'é,b'",
                                           "'3'",
                                           "'month'",
                                           "'%Y %D'",
                                           "'2024-02-29 01:02:03'",
                                           "x'61'",
                                           "DATE '0000-01-01'",
                                           "DATETIME '9999-12-31 23:59:59.999999'",
                                           "INTERVAL 1 MONTH",
                                           "[1, NULL]",
                                           "map{1: 'a'}"};
  std::string columns;
  for (size_t i = 0; i < values.size(); ++i) {
    columns += std::format("{}{} AS c{}", i > 0 ? ", " : "", values[i], i);
  }
  std::vector<std::pair<std::string, size_t>> functions;
  for (const std::span<const Rule> rules : {OperatorRules(), FunctionRules()}) {
    for (const Rule& rule : rules) {
      for (const std::string& name : duckdb::StringUtil::Split(std::string(rule.names), ' ')) {
        if (name == LowerAscii(name) && rule.most_arguments > 0) {
          functions.emplace_back(name, std::min<size_t>(rule.most_arguments, 3));
        }
      }
    }
  }
  for (const Kernel& kernel : Kernels()) {
    if (!kernel.name.starts_with('_')) functions.emplace_back(kernel.name, kernel.arity);
  }
  SeededRandom random(1);
  int compared = 0;
  for (int round = 0; round < 1000; ++round) {
    const auto& [name, arity] = functions[random.Next() % functions.size()];
    std::string constants;
    std::string references;
    for (size_t i = 0; i < arity; ++i) {
      const size_t pick = random.Next() % values.size();
      constants += (i > 0 ? ", " : "") + values[pick];
      references += std::format("{}c{}", i > 0 ? ", " : "", pick);
    }
    SCOPED_TRACE(std::format("{}({})", name, constants));
    const std::string folded = Answer(std::format("SELECT `{}`({})", name, constants));
    const std::string computed =
        Answer(std::format("SELECT `{}`({}) FROM (SELECT {})", name, references, columns));
    ASSERT_FALSE(duckdb::ValidChecker::IsInvalidated(*connection_.context->db)) << folded << computed;
    if (folded.starts_with("error: ") || computed.starts_with("error: ")) continue;
    EXPECT_EQ(folded, computed);
    ++compared;
  }
  EXPECT_GT(compared, 600);
}

TEST_F(DialectTest, PartitionsBecomeTheAtClause) {
  for (const char* from :
       {"t PARTITION (p1, `P 2`)", "default.t PARTITIONS (p1, 'P 2') AS a", "`t` PARTITION p1, `P 2` a"}) {
    const auto statement = Must(TranslateQuery(std::string("SELECT * FROM ") + from, {}));
    const auto& table = statement->node->Cast<duckdb::SelectNode>().from_table->Cast<duckdb::BaseTableRef>();
    EXPECT_EQ(table.table_name, "t");
    ASSERT_TRUE(table.at_clause) << from;
    EXPECT_EQ(table.at_clause->ToString(), "AT (PARTITION => ['p1', 'P 2'])");
  }
}

TEST_F(DialectTest, AnAliasEndsTheTime) {
  for (const char* time :
       {"'2024-01-01'", "TIMESTAMP '2024-01-01'", "current_timestamp", "-(1) * 2", "'1'::DATE",
        "now() - INTERVAL 1 + 2 DAY - INTERVAL (3) hours", "CAST('1' AS DATE)"}) {
    for (const char* alias : {"day", "AS day", "PARTITION (p) `day`"}) {
      const auto statement =
          Must(TranslateQuery(std::format("FROM t FOR TIMESTAMP AS OF {} {} WHERE a", time, alias), {}));
      const auto& table =
          statement->node->Cast<duckdb::SelectNode>().from_table->Cast<duckdb::BaseTableRef>();
      EXPECT_EQ(table.alias, "day") << time;
      EXPECT_TRUE(table.at_clause) << time;
    }
  }
}

std::string Repeated(std::string_view text, size_t times) {
  std::string repeated;
  while (times-- > 0) repeated += text;
  return repeated;
}

std::string Nested(std::string_view before, std::string_view after, size_t depth) {
  return "SELECT " + Repeated(before, depth) + "1" + Repeated(after, depth);
}

TEST_F(DialectTest, RunsQueriesUpToTheLimits) {
  EXPECT_EQ(Answer(Nested("abs(", ")", kMaxNesting)), "1");
  EXPECT_EQ(Answer(Nested("(SELECT ", ")", kMaxSelectListNesting)), "1");
  EXPECT_EQ(Answer(Nested("* FROM (SELECT ", ")", kMaxNesting)), "1");
  EXPECT_EQ(Answer(Nested("", " + 1", kMaxTreeDepth - 10)), std::to_string(kMaxTreeDepth - 9));
  EXPECT_EQ(Answer("SELECT length(concat(" + Repeated("'a', ", 2000) + "'a'))"), "2001");
  EXPECT_EQ(Answer("SELECT 2 IN (" + Repeated("1, ", 20'000) + "2)"), "1");
}

TEST_F(DialectTest, RefusesQueriesPastTheLimits) {
  EXPECT_THAT(Answer(std::string(kMaxQueryBytes + 1, ' ')), HasSubstr("longer than 16 MiB"));
  EXPECT_THAT(Answer(Nested("(", ")", kMaxNesting + 1)), HasSubstr("nests more than 100 deep"));
  EXPECT_THAT(Answer("SELECT CAST(1 AS " + Repeated("ARRAY<", 100'000)),
              HasSubstr("nest more than 100 deep"));
  for (const char* link :
       {" + 1", "::INT", " IS NULL", "[1]", " FROM t", " UNION SELECT 1 EXCEPT SELECT 1"}) {
    EXPECT_THAT(Answer(Nested("", link, 20'000)), testing::StartsWith("error: ")) << link;
  }
  EXPECT_THAT(Answer(Nested("NOT ", "", 100'000)), HasSubstr("400 levels deep"));
  EXPECT_THAT(Answer(Nested("1 OR ", "", kMaxAndsAndOrs + 1)), HasSubstr("more than 5000 of AND and OR"));
  EXPECT_THAT(Answer(Nested("1 UNION ALL SELECT ", "", kMaxSelects)), HasSubstr("more than 2000 SELECTs"));
  EXPECT_THAT(Answer("SELECT 1 FROM t" + Repeated(", (FROM t, t)", kMaxJoinedTables / 2)),
              HasSubstr("joins more than 64 tables"));
}

TEST_F(DialectTest, RefusesQueriesThatGrowExponentially) {
  EXPECT_THAT(Answer(Nested("(SELECT ", ")", kMaxSelectListNesting + 1)), HasSubstr("more than 12 deep"));
  EXPECT_THAT(Answer(Nested("nullif(", ", 2)", 50)), HasSubstr("grows by more than"));
  EXPECT_THAT(Answer(Nested("greatest(", ", 2)", 50)), HasSubstr("grows by more than"));
  EXPECT_THAT(Answer(Nested("CASE ", " WHEN 1 THEN 1 WHEN 2 THEN 2 END", 50)),
              HasSubstr("grows by more than"));
  std::string aliases = "SELECT 1 AS a0";
  for (int i = 1; i < 50; ++i) aliases += std::format(", a{0} + a{0} AS a{1}", i - 1, i);
  EXPECT_THAT(Answer(aliases), HasSubstr("grows by more than"));
  EXPECT_EQ(Answer(Nested("(", " BETWEEN 0 AND 1)", 50)), "1");
}

TEST_F(DialectTest, RefusesTextThatIsNotUtf8) {
  EXPECT_EQ(Answer("SELECT '\xff'"), "error: the query is not UTF-8");
}

}  // namespace
}  // namespace lechwe
