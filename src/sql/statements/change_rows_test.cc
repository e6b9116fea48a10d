#include <algorithm>
#include <array>
#include <functional>
#include <thread>

#include "sql/statements/test_session.h"

namespace lechwe {
namespace {

constexpr int kThreads = 4;

// Runs each thread's statement `times` times, in a session of its own.
void Race(TestSession& session, int times, const std::function<std::string(int thread)>& statement) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, text = statement(thread)] {
      Session own(session.engine());
      Listing unused;
      for (int time = 0; time < times; ++time) Must(own.Execute(text, unused));
    });
  }
}

TEST(ChangeRowsTest, LosesNoUpdateOfAKey) {
  TestSession session;
  session.Run("CREATE TABLE t (k INT, n INT, m INT) PRIMARY KEY (k) DISTRIBUTED BY HASH(k) BUCKETS 2");
  session.Run("CREATE VIEW v AS SELECT * FROM t");
  session.Run("INSERT INTO t VALUES (1, 0, 0), (2, 0, 0)");
  Race(session, 40, [](int thread) {
    return std::array{"UPDATE t SET n = n + 1 WHERE k = 1", "UPDATE t SET n = n + 1, m = m + 1",
                      "INSERT INTO t (k, n) SELECT k, n + 1 FROM v",
                      "INSERT INTO t (k, n) VALUES (1, (SELECT n + 1 FROM t WHERE k = 1))"}[thread];
  });
  EXPECT_EQ(session.Answer("SELECT * FROM t ORDER BY k"), "k|n|m\n1|160|40\n2|80|40\n");
}

TEST(ChangeRowsTest, LosesNoUpdateOfDuplicatesBesideUpkeep) {
  TestSession session;
  session.Run("CREATE TABLE t DISTRIBUTED BY HASH(n) BUCKETS 2 AS SELECT 0 AS n FROM range(50)");
  Race(session, 30, [](int thread) {
    return std::array{"UPDATE t SET n = n + 1", "UPDATE t SET n = n + 1 WHERE n >= 0",
                      "ALTER TABLE t COMPACT", "INSERT OVERWRITE t SELECT n + 1 FROM t"}[thread];
  });
  EXPECT_EQ(session.Answer("SELECT n, count(*) c FROM t GROUP BY n"), "n|c\n90|50\n");
}

TEST(ChangeRowsTest, ShowsAllTabletsAtOnce) {
  TestSession session;
  session.Run(
      "CREATE TABLE t PRIMARY KEY (k) DISTRIBUTED BY HASH(k) BUCKETS 5 AS "
      "SELECT k, 0 AS n FROM range(100) r(k)");
  Race(session, 30, [](int thread) {
    return thread < 2 ? "UPDATE t SET n = n + 1"
                      : "SELECT if(count(*) = 100 AND min(n) = max(n), 1, error('torn')) FROM t";
  });
  EXPECT_EQ(session.Answer("SELECT sum(n) n FROM t"), "n\n6000\n");
}

TEST(ChangeRowsTest, DeletesEachRowOnce) {
  TestSession session;
  session.Run("CREATE TABLE t PRIMARY KEY (k) AS SELECT k FROM range(100) r(k)");
  Race(session, 20, [](int /*thread*/) { return "DELETE FROM t WHERE k = (SELECT min(k) FROM t)"; });
  EXPECT_EQ(session.Answer("SELECT count(*) n, min(k) k FROM t"), "n|k\n20|80\n");
}

// A condition in brackets always goes to the planner, so each statement can be run both ways.
class ByKeyTest : public testing::Test {
 protected:
  void Both(std::string_view statement) {
    for (TestSession* session : {&by_key_, &planned_}) session->Run(statement);
  }

  void ExpectAlike(std::string_view head, std::string_view condition,
                   const std::vector<Parameter>& values = {}) {
    const std::string statement = std::format("{} WHERE  {}", head, condition);
    EXPECT_EQ(by_key_.Answer(statement, values),
              planned_.Answer(std::format("{} WHERE ({})", head, condition), values))
        << statement;
    EXPECT_EQ(by_key_.Answer("FROM t ORDER BY ALL"), planned_.Answer("FROM t ORDER BY ALL")) << statement;
  }

  TestSession by_key_;
  TestSession planned_;
};

TEST_F(ByKeyTest, FindsTheSameRows) {
  for (const char* type : {"TINYINT", "BIGINT", "LARGEINT", "DECIMAL(5, 2)", "BOOLEAN", "CHAR(10)",
                           "VARBINARY", "DATE", "DATETIME"}) {
    Both(std::format("CREATE TABLE t (k {} NOT NULL, v INT) PRIMARY KEY (k)", type));
    const std::array constants = {"1",
                                  "-1",
                                  "01",
                                  "1.0",
                                  "1.5",
                                  "1.504",
                                  "1e0",
                                  "300",
                                  "'1'",
                                  "'01'",
                                  "' 1'",
                                  "'1.5'",
                                  "TRUE",
                                  "NULL",
                                  "x'31'",
                                  "''",
                                  "20240102",
                                  "'2024-01-02'",
                                  "'2024-1-2'",
                                  "'2024-01-02 00:00:00'",
                                  "'2024-01-02 03:04:05.600000'",
                                  "9007199254740993",
                                  "'9007199254740993'"};
    for (const char* constant : constants) {
      for (TestSession* session : {&by_key_, &planned_}) {
        session->Answer(std::format("INSERT INTO t VALUES ({}, 1)", constant));
      }
    }
    for (const char* constant : constants) ExpectAlike("SELECT * FROM t", std::format("k = {}", constant));
    for (const Parameter& value :
         {Parameter{{TypeKind::kBigInt}, Int128{1}}, Parameter{kTextType, "1"},
          Parameter{{TypeKind::kDouble}, 1.5}, Parameter{{TypeKind::kDate}, Int128{19724}},
          Parameter{{TypeKind::kDecimal, 2, 1}, Int128{15}}, Parameter{}}) {
      ExpectAlike("DELETE FROM t", "k = ?", {value});
    }
    Both("DROP TABLE t");
  }
}

TEST_F(ByKeyTest, GivesTheSameColumns) {
  Both(
      "CREATE TABLE t (a INT, b CHAR(3), Name VARBINARY(4), `true` FLOAT, `current_date` INT) PRIMARY KEY "
      "(a, b)");
  Both("INSERT INTO t VALUES (1, 'x', 'n', 0.1, NULL)");
  for (const char* list : {"*", "NAME, a, *", "t.a, `B`, t.name AS a", "true", "`true`", "current_date > 0",
                           "a b", "u.a", "nothing", "DISTINCT a"}) {
    for (const char* condition : {"a = 1 AND b = 'x'", "t.b = 'y' AND a = 1", "a = 1 AND a = 1", "a = 1",
                                  "a = 1 AND b = 'x' AND name = 'm'", "a = 1 AND b = 'y' OR a = 1"}) {
      ExpectAlike(std::format("SELECT {} FROM t", list), condition);
    }
  }
  EXPECT_TRUE(std::ranges::equal(by_key_.Run("SELECT * FROM t WHERE a = 1 AND b = 'x' LIMIT 1").columns,
                                 planned_.Run("SELECT * FROM t").columns, {}, &ResultColumn::type,
                                 &ResultColumn::type));
}

TEST_F(ByKeyTest, StoresTheSameValues) {
  for (const char* type :
       {"TINYINT", "BIGINT", "DECIMAL(5, 2)", "FLOAT", "DOUBLE", "BOOLEAN", "VARCHAR(4)", "DATE"}) {
    Both(std::format("CREATE TABLE t (k INT PRIMARY KEY, v {} DEFAULT NULL)", type));
    Both("INSERT INTO t VALUES (1, NULL)");
    for (const char* value : {"v + 1",     "1",
                              "v + 126",   "v + 1",
                              "v - 0.5",   "v - -2",
                              "v + 0.005", "k",
                              "007",       "1.50",
                              "-0.0",      "0.1",
                              "'x'",       "'12'",
                              "TRUE",      "20240102",
                              "v + 1",     "'2024-01-02'",
                              "x'31'",     "9223372036854775807",
                              "v + 1",     "NULL",
                              "DEFAULT",   "k + 2147483647"}) {
      ExpectAlike(std::format("UPDATE t SET v = {}", value), "k = 1");
    }
    ExpectAlike("UPDATE t SET v = 'x'", "k = 2");
    Both("DROP TABLE t");
  }
}

}  // namespace
}  // namespace lechwe
