#include <atomic>
#include <thread>

#include "api/testing.h"

namespace lechwe::v1 {
namespace {

using namespace std::chrono_literals;

using DatabaseTest = LibraryTest;

constexpr std::string_view kEndlessQuery = "SELECT * FROM range(1000000000000)";

void Fill(const Table& table, int rows, int value) {
  WriteBatch batch = table.NewBatch();
  for (int key = 0; key < rows; ++key) batch.Upsert().SetAll({key, value});
  table.Write(batch).Check();
}

// Returns when all have ended.
void OnThreads(int count, const auto& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int thread = 0; thread < count; ++thread) threads.emplace_back(work, thread);
}

TEST_F(DatabaseTest, SqlAndRowCallsSeeEachOther) {
  const Table t = Create("(k INT PRIMARY KEY, text STRING, day DATE)");
  const std::string text = "it's a ? \\ \"text\"";
  EXPECT_EQ(
      db_.Sql("INSERT INTO t VALUES (?, ?, ?), (2, NULL, NULL)", {1, text, 2024y / 1 / 31}).affected_rows(),
      2);
  EXPECT_EQ(Text(t.Get(1)), "1," + text + ",2024-01-31");
  t.Delete(2);
  EXPECT_EQ(Query("SELECT count(*), max(k) + ? FROM t WHERE text = ?", {Decimal{5, 1}, text}),
            Lines{"1,1.5"});
  const Rows none = db_.Sql("SELECT k AS number FROM t WHERE k < 0");
  ASSERT_EQ(none.columns().size(), 1);
  EXPECT_EQ(none.columns()[0].name, "number");
}

TEST_F(DatabaseTest, ErrorsHaveKinds) {
  const Table t = Create("(k INT PRIMARY KEY)");
  EXPECT_ERROR(kInvalid, "line 1", db_.Sql("CREATE TABLE ("));
  EXPECT_ERROR(kInvalid, "", db_.Sql("SELECT ?, ?", 1));
  EXPECT_ERROR(kInvalid, "", db_.Sql("INSERT INTO t VALUES (1); SELECT 2"));
  EXPECT_ERROR(kAlreadyExists, "t", Create("(k INT)"));
  EXPECT_ERROR(kUnsupported, "GRANT", db_.Sql("GRANT ALL ON t TO ada"));
  EXPECT_ERROR(kNotFound, "default.u", db_.OpenTable("u"));
  EXPECT_ERROR(kNotFound, "does not exist", db_.Sql("SELECT * FROM u"));
  EXPECT_ERROR(kNotFound, "shop", db_.NewSession("shop").Sql("SHOW TABLES"));
  EXPECT_ERROR(kBusy, "", Database::Open(folder_.path()));
  EXPECT_ERROR(kInvalid, "read-only", Database::Open("s3://bucket/prefix"));
  EXPECT_ERROR(kInvalid, "empty", Database::Open(""));
  EXPECT_ERROR(kInvalid, "at least 256", Database::Open(folder_.path(), {.memory_bytes = 1}));
  EXPECT_EQ(ReadAll(t), Lines{});
  db_.Sql("DROP TABLE t");
  EXPECT_ERROR(kNotFound, "default.t", t.Get(1));
}

TEST_F(DatabaseTest, SessionsHaveTheirOwnDatabases) {
  db_.Sql("CREATE DATABASE shop");
  const Session session = db_.NewSession();
  session.Sql("USE shop");
  session.Sql("CREATE TABLE t (k INT)");
  EXPECT_EQ(session.database(), "shop");
  EXPECT_EQ(Query("SHOW TABLES"), Lines{});
  EXPECT_EQ(db_.OpenTable("t", "shop").schema().model, KeyModel::kDuplicate);
}

TEST_F(DatabaseTest, ATableIsWhicheverHasItsName) {
  const Table t = Create("(k INT PRIMARY KEY, v INT)");
  Fill(t, 1, 5);
  Row row;
  ASSERT_TRUE(t.Get(0, row));
  WriteBatch batch = t.NewBatch();
  batch.Upsert().SetAll({1, 6});
  db_.Sql("DROP TABLE t");
  Create("(k BIGINT PRIMARY KEY, note STRING DEFAULT 'new', v INT)");
  t.Write(batch).Check();
  ASSERT_TRUE(t.Get(1, row));
  EXPECT_EQ(Text(row), "1,new,6");
}

TEST_F(DatabaseTest, BatchesAndResultsLastThroughAlter) {
  const Table t = Create("(k INT PRIMARY KEY, v INT)");
  const Timestamp first = t.Insert({{"k", 0}, {"v", 1}});
  Rows scan = t.Scan();
  WriteBatch batch = t.NewBatch();
  batch.Upsert().SetAll({0, 2});
  db_.Sql("ALTER TABLE t ADD COLUMN note STRING DEFAULT 'new' AFTER k");
  db_.Sql("ALTER TABLE t MODIFY COLUMN v BIGINT");
  db_.Sql("ALTER TABLE t RENAME COLUMN v TO w");
  t.Write(batch).Check();
  EXPECT_EQ(Read(std::move(scan)), Lines{"0,1"});
  EXPECT_EQ(Text(t.Get(0, first)), "0,new,1");
  EXPECT_EQ(Read(t.Diff(first, db_.Now(), {.where = {Col("w") == 2}})), Lines{"0,new,2,updated"});
  db_.Sql("ALTER TABLE t DROP COLUMN w");
  EXPECT_ERROR(kInvalid, "no longer has a column 'v'", t.Write(batch.Upsert().SetAll({0, 3})));
  EXPECT_EQ(ReadAll(t), Lines{"0,new"});
}

TEST_F(DatabaseTest, AReaderSeesWhatCameBeforeIt) {
  const Table t = Create("(k INT PRIMARY KEY, v INT)");
  const Timestamp first = t.Insert({{"k", 0}, {"v", 1}});
  Fill(t, 2, 2);
  const Database reader = Database::Open(folder_.path(), {.read_only = true});
  Fill(t, 3, 3);
  const Table seen = reader.OpenTable("t");
  EXPECT_EQ(ReadAll(seen), (Lines{"0,2", "1,2"}));
  EXPECT_EQ(Read(reader.Sql("SELECT sum(v) FROM t")), Lines{"4"});
  EXPECT_EQ(Read(seen.Diff(first, reader.Now(), {.ordered = true})), (Lines{"0,2,updated", "1,2,inserted"}));
  EXPECT_ERROR(kInvalid, "for reading only", seen.Delete(0));
  EXPECT_ERROR(kInvalid, "for reading only", seen.Flush());
}

TEST_F(DatabaseTest, ARunningScanKeepsItsSnapshot) {
  constexpr int kRows = 30'000;
  const Table t = Create("(k INT PRIMARY KEY, v INT) PROPERTIES ('history_max_age_sec' = '0')");
  Fill(t, kRows, 1);
  t.Flush();
  Fill(t, kRows / 2, 1);
  std::array results = {t.Scan(), t.Scan({.ordered = true}), db_.Sql("SELECT * FROM t")};
  Row row;
  for (Rows& rows : results) ASSERT_TRUE(rows.Next(row));
  Fill(t, 2 * kRows, 2);
  t.Compact();
  db_.Sql("VACUUM");
  db_.Sql("DROP TABLE t");
  for (Rows& rows : results) {
    int sum = 1;
    while (rows.Next(row)) sum += row.Get<int>("v");
    EXPECT_EQ(sum, kRows);
  }
}

TEST_F(DatabaseTest, ReadersNeverSeeHalfABatch) {
  constexpr int kRows = 40;
  const Table t = Create("(k INT PRIMARY KEY, v INT) DISTRIBUTED BY HASH(k) BUCKETS 4");
  Fill(t, kRows, 0);
  std::atomic<int> writers = 3;
  const auto expect_alike = [](Rows rows, size_t count) {
    std::vector<int> values;
    for (const Row& row : rows) values.push_back(row.Get<int>("v"));
    ASSERT_EQ(values.size(), count);
    EXPECT_THAT(values, testing::Each(values[0]));
  };
  OnThreads(7, [&](int thread) {
    if (thread < 3) {
      for (int round = 0; round < 50; ++round) Fill(t, kRows, (thread * 100) + round);
      --writers;
    }
    while (thread >= 3 && writers > 0) {
      if (thread == 3) expect_alike(t.Scan(), kRows);
      if (thread == 4) expect_alike(t.MultiGet({0, 1, 2, 3, 4, 5}).rows, 6);
      if (thread == 5) expect_alike(db_.Sql("SELECT v FROM t"), kRows);
      if (thread == 6) t.Compact();
    }
  });
}

TEST_F(DatabaseTest, OneOfManyInsertsWins) {
  constexpr int kKeys = 100;
  const Table t = Create("(k INT PRIMARY KEY, v INT)");
  std::atomic<int> wins = 0;
  OnThreads(8, [&](int thread) {
    for (int key = 0; key < kKeys; ++key) {
      const bool won = t.InsertIgnore({{"k", key}, {"v", thread}});
      wins += won ? 1 : 0;
      const std::optional<Row> row = t.Get(key);
      ASSERT_TRUE(row);
      EXPECT_EQ(row->Get<int>("v") == thread, won);
    }
  });
  EXPECT_EQ(wins, kKeys);
}

TEST_F(DatabaseTest, ClosingEndsCallsAndLosesNothing) {
  const Table t = Create("(k INT PRIMARY KEY)");
  Rows scan = t.Scan();
  Rows query = db_.Sql(kEndlessQuery);
  std::atomic<int> next = 0;
  std::atomic<int> acknowledged = 0;
  OnThreads(5, [&](int thread) {
    if (thread == 0) {
      for (int seen = 0; seen < 100; seen = acknowledged) acknowledged.wait(seen);
      db_.Close();
      return;
    }
    ExpectError(ErrorKind::kInvalid, "closed", [&] {
      for (;; ++acknowledged, acknowledged.notify_all()) t.Insert({{"k", next++}});
    });
  });
  EXPECT_ERROR(kInvalid, "closed", scan.NextBatch());
  EXPECT_ERROR(kInvalid, "closed", query.NextBatch());
  EXPECT_ERROR(kInvalid, "closed", t.Get(0));
  EXPECT_ERROR(kInvalid, "closed", db_.Sql("SELECT 1"));
  Reopen();
  EXPECT_EQ(Query("SELECT count(*) FROM t"), Lines{std::to_string(acknowledged)});
}

TEST_F(DatabaseTest, StatementsAreCancelledBySession) {
  const Session other = db_.NewSession();
  Rows spared = other.Sql(kEndlessQuery);
  Rows rows = db_.Sql(kEndlessQuery);
  db_.Cancel();
  EXPECT_ERROR(kCancelled, "cancelled", rows.NextBatch());
  EXPECT_TRUE(spared.NextBatch());
  spared.Cancel();
  EXPECT_ERROR(kCancelled, "cancelled", spared.NextBatch());

  const std::jthread canceller([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(5ms)) other.Cancel();
  });
  EXPECT_ERROR(kCancelled, "cancelled", other.Sql("SELECT sum(range % 7) FROM range(1000000000000)"));
  EXPECT_EQ(Query("SELECT 1"), Lines{"1"});
}

}  // namespace
}  // namespace lechwe::v1
