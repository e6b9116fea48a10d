#include <format>
#include <thread>

#include "sql/statements/test_session.h"

namespace lechwe {
namespace {

using testing::HasSubstr;

TEST(DefinitionsTest, ShowCreateMakesEachKindOfTableAndViewAgain) {
  TestSession session;
  session.Run("CREATE TABLE base (k INT, `odd ``name` STRING)");
  for (const char* create : {
           "TABLE x (k INT, v STRING) UNIQUE KEY (k) DISTRIBUTED BY HASH(k) BUCKETS 3",
           "TABLE x (k INT, a DECIMAL(9, 2) SUM NOT NULL DEFAULT '0.5', b DATE MIN, c STRING REPLACE)",
           "TABLE x (k BIGINT AUTO_INCREMENT PRIMARY KEY, s STRING) "
           "PROPERTIES ('bloom_filter_columns' = 'S,k', 'history_max_age_sec' = '0')",
           "TABLE x (a STRING, b BOOLEAN) PARTITION BY LIST (a, b) "
           "(PARTITION p VALUES IN (('it''s \"so\"', true), (NULL, false)), PARTITION q VALUES IN (('NULL', "
           "NULL)))",
           "TABLE x (a INT) PARTITION BY LIST (a) ()",
           "TABLE x (a DATE, b STRING) PARTITION BY a, b PROPERTIES ('partition_live_number' = '3')",
           "TABLE x (t DATETIME) PARTITION BY date_trunc('HOUR', t) PROPERTIES ('partition_ttl' = '1 DAY')",
           "TABLE x (d DATE) PARTITION BY RANGE (d) () PROPERTIES ('dynamic_partition.time_unit' = 'week', "
           "'dynamic_partition.end' = '2', 'dynamic_partition.prefix' = 'w', 'dynamic_partition.buckets' = "
           "'2')",
           "VIEW x COMMENT 'a \"view\"' AS SELECT *, k + 1, (SELECT max(k) FROM base) FROM base",
       }) {
    SCOPED_TRACE(create);
    const std::string drop = std::string_view(create).starts_with("VIEW") ? "DROP VIEW x" : "DROP TABLE x";
    const auto describe = [&] { return session.Answer("SHOW CREATE TABLE x") + session.Answer("DESC x"); };
    session.Run(std::format("CREATE {}", create));
    const std::string described = describe();
    session.Restart();
    EXPECT_EQ(describe(), described);
    const Value shown = session.Run("SHOW CREATE TABLE x").rows.at(0).at(1);
    session.Run(drop);
    session.Run(std::get<std::string>(shown));
    EXPECT_EQ(describe(), described);
    session.Run(drop);
  }
}

TEST(DefinitionsTest, WritesAndQueriesGoOnWhileColumnsChange) {
  constexpr int kRounds = 60;
  for (const char* key : {"PRIMARY KEY", "DUPLICATE KEY"}) {
    TestSession session;
    session.Run(std::format("CREATE TABLE t (k INT, n INT) {} (k) PARTITION BY (k)", key));
    const std::jthread altering([&](const std::stop_token& stop) {
      Session other(session.engine());
      Listing none;
      while (!stop.stop_requested()) {
        for (const char* change : {"ADD COLUMN x TINYINT NOT NULL DEFAULT 1 FIRST", "MODIFY x BIGINT AFTER k",
                                   "RENAME COLUMN x TO y", "COMPACT", "DROP COLUMN y"}) {
          Must(other.Execute(std::format("ALTER TABLE t {}", change), none));
        }
      }
    });
    for (int round = 1; round <= kRounds; ++round) {
      ASSERT_EQ(session.Answer(round % 2 == 0 ? std::format("INSERT INTO t (k, n) SELECT {}, 2", round)
                                              : std::format("INSERT INTO t (k, n) VALUES ({}, 2)", round)),
                "wrote 1\n");
      ASSERT_EQ(session.Answer("SELECT sum(n) AS n FROM t"), std::format("n\n{}\n", 2 * round));
    }
  }
}

TEST(DefinitionsTest, FiltersReachTheTablesOfAView) {
  TestSession session;
  session.Run("CREATE TABLE t PARTITION BY (k) AS SELECT k FROM range(5) AS r(k)");
  session.Run("CREATE VIEW v (id) AS SELECT * FROM t");
  EXPECT_THAT(session.Answer("EXPLAIN SELECT * FROM v WHERE id = 3"), HasSubstr("1 of 5 partitions"));
}

TEST(DefinitionsTest, ViewsNestOnlySoDeep) {
  TestSession session;
  session.Run("CREATE VIEW v1 AS SELECT 1 AS n");
  for (int level = 2; level <= 32; ++level) {
    session.Run(std::format("CREATE VIEW v{} AS SELECT n + 1 AS n FROM v{}", level, level - 1));
  }
  EXPECT_EQ(session.Answer("SELECT n FROM v32"), "n\n32\n");
  EXPECT_THAT(session.Answer("CREATE VIEW v33 AS SELECT n FROM v32"), HasSubstr("more than 32 views deep"));
  // A chain can also grow at its far end.
  session.Run("CREATE VIEW v0 AS SELECT 1 AS n");
  session.Run("ALTER VIEW v1 AS SELECT n FROM v0");
  EXPECT_THAT(session.Answer("SELECT n FROM v32"), HasSubstr("more than 32 views deep"));
}

TEST(DefinitionsTest, ViewsThatDoubleAtEachLevelAreStopped) {
  TestSession session;
  session.Run("CREATE VIEW v0 AS SELECT 1 AS n");
  const auto doubled = [&](int level) {
    return session.Answer(
        std::format("CREATE VIEW v{0} AS SELECT n FROM v{1} UNION ALL SELECT n FROM v{1}", level, level - 1));
  };
  for (int level = 1; level < 10; ++level) ASSERT_EQ(doubled(level), "");
  EXPECT_EQ(session.Answer("SELECT sum(n) AS n FROM v9"), "n\n512\n");
  EXPECT_THAT(doubled(10), HasSubstr("more than 2000 tables and views"));
}

TEST(DefinitionsTest, AViewHoldsNoParameter) {
  TestSession session;
  EXPECT_THAT(session.Answer("CREATE VIEW v AS SELECT ?", {{{TypeKind::kInt}, Int128{1}}}),
              HasSubstr("a view cannot hold a parameter"));
}

}  // namespace
}  // namespace lechwe
