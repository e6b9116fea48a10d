#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <thread>

#include "base/seeded_random.h"
#include "schema/parse_value.h"
#include "sql/statements/quote.h"
#include "sql/statements/store_rows.h"
#include "sql/statements/test_session.h"

namespace lechwe {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kEndless = "SELECT * FROM range(1000000000000000) AS r(i)";

class CallbackSink : public ResultSink {
 public:
  explicit CallbackSink(std::function<Status(const RowBatch&)> write) : write_(std::move(write)) {}
  Status Begin(std::span<const ResultColumn> /*columns*/) override { return {}; }
  Status Write(const RowBatch& rows) override { return write_(rows); }

 private:
  std::function<Status(const RowBatch&)> write_;
};

TEST(SessionTest, StreamsMoreThanItHoldsInOrder) {
  TestSession session;
  session.Run("CREATE TABLE t DUPLICATE KEY (i) AS SELECT i FROM range(600000) AS r(i)");
  for (const char* query : {"SELECT i, repeat('x', 400) FROM t", "SELECT i FROM t ORDER BY i",
                            "SELECT i FROM t WHERE i < 9 UNION ALL SELECT i FROM t WHERE i >= 9"}) {
    int64_t next = 0;
    CallbackSink sink([&](const RowBatch& rows) -> Status {
      for (const int64_t value : rows.front().values<int64_t>()) {
        if (value != next++) return Fail(ErrorKind::kInvalid, "{} is out of order", value);
      }
      return {};
    });
    Must(session->Execute(query, sink));
    EXPECT_EQ(next, 600000) << query;
  }
}

TEST(SessionTest, AnErrorFromTheSinkEndsTheQuery) {
  TestSession session;
  CallbackSink sink([](const RowBatch&) -> Status { return Fail(ErrorKind::kIo, "the pipe closed"); });
  EXPECT_THAT(session->Execute(kEndless, sink), FailsWith(ErrorKind::kIo, "the pipe closed"));
  EXPECT_EQ(session.Answer("SELECT 1 AS a;"), "a\n1\n");
}

TEST(SessionTest, ALateErrorKeepsItsMessage) {
  TestSession session;
  session.Run("CREATE TABLE t AS SELECT i FROM range(300000) AS r(i)");
  CallbackSink sink([](const RowBatch&) { return Status(); });
  EXPECT_THAT(session->Execute("SELECT CASE WHEN i = 299999 THEN error('too far') ELSE i END FROM t", sink),
              FailsWith(ErrorKind::kInvalid, "too far"));
}

TEST(SessionTest, CancelStopsEveryLongStatementAndOnlyThat) {
  TestSession session;
  session.Run("CREATE TABLE t (i BIGINT)");
  const std::string slow = std::format("SELECT sum(i) AS i FROM ({}) AS e", kEndless);
  for (const std::string& statement :
       {slow, "EXPLAIN ANALYZE " + slow, "INSERT INTO t " + slow, "INSERT INTO t VALUES ((" + slow + "))",
        "CREATE TABLE u AS " + slow}) {
    {
      const std::jthread user([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) session->Cancel();
      });
      Listing rows;
      EXPECT_THAT(session->Execute(statement, rows), FailsWith(ErrorKind::kCancelled, "")) << statement;
    }
    EXPECT_EQ(session.Answer("SELECT count(*) AS n FROM t"), "n\n0\n");
  }
  EXPECT_EQ(session.Answer("SHOW TABLES"), "Tables_in_default\nt\n");
}

TEST(SessionTest, SessionsShareTablesButNotTheirDatabase) {
  TestSession first;
  first.Run("CREATE DATABASE other");
  first.Run("USE other");
  first.Run("CREATE TABLE t AS SELECT 7 AS a");
  Session second(first.engine());
  Listing rows;
  EXPECT_THAT(second.Execute("SELECT a FROM t", rows), FailsWith(ErrorKind::kNotFound, "line 1, column 15"));
  Must(second.Execute("SELECT a FROM other.t", rows));
  EXPECT_EQ(TestSession::Text(rows), "a\n7\n");
}

TEST(SessionTest, RunsOneStatementAtATime) {
  TestSession session;
  EXPECT_THAT(session.Answer("SELECT 1; DROP DATABASE `default`"), HasSubstr("expected the end"));
  EXPECT_THAT(session.Answer(" -- nothing"), HasSubstr("expected a statement"));
}

TEST(SessionTest, ALongValuesListSpansBatchesAndSharesOneMoment) {
  TestSession session;
  session.Run("CREATE TABLE t (id INT PRIMARY KEY, v BIGINT, made DATETIME)");
  std::string insert = "INSERT INTO t VALUES (0, 0, NULL)";
  for (int row = 1; row < 50000; ++row) {
    insert += row % 100 == 0 ? std::format(",({}, {} + 0, now())", row, row)
                             : std::format(",({0}, {0}, NULL)", row);
  }
  EXPECT_THAT(session.Answer(insert + ",(NULL, 1, NULL)"), HasSubstr("row 50001, column 'id'"));
  EXPECT_EQ(session.Answer(insert), "wrote 50000\n");
  EXPECT_EQ(session.Answer("SELECT count(*) AS n, count(DISTINCT made) AS m FROM t WHERE id = v"),
            "n|m\n50000|1\n");
}

TEST(SessionTest, ExplainShowsDetailsWhole) {
  TestSession session;
  const std::string name(150, 'c');
  session.Run(std::format("CREATE TABLE t AS SELECT i AS {} FROM range(100) AS r(i)", name));
  const std::string query = std::format("SELECT * FROM t AS a JOIN t AS b USING ({0}) WHERE a.{0} < 7", name);
  const std::string plan = session.Answer("EXPLAIN " + query);
  EXPECT_THAT(plan, testing::AllOf(HasSubstr("HASH_JOIN"), HasSubstr("1 of 1 partitions"), HasSubstr(name),
                                   Not(HasSubstr("time:"))));
  EXPECT_THAT(session.Answer("EXPLAIN ANALYZE " + query),
              testing::AllOf(HasSubstr("(rows: 7,"), HasSubstr(name)));
  EXPECT_THAT(session.Answer("EXPLAIN ANALYZE VALUES (1)"), HasSubstr("(rows: 1,"));
  // Plain EXPLAIN runs nothing.
  EXPECT_THAT(session.Answer(std::format("EXPLAIN {}", kEndless)), HasSubstr("RANGE"));
  EXPECT_THAT(session.Answer("EXPLAIN\n  SELECT nothing"), HasSubstr("line 2, column 10"));
}

TEST(SessionTest, ShowCreateTableMakesTheSameTable) {
  TestSession session;
  const std::string odd = "a `b` \"c\" 'd' \\ \\% \n é";
  session.Run(std::format(
      "CREATE TABLE t (k LARGEINT, {0} STRING DEFAULT {1} COMMENT {1}, f FLOAT DEFAULT '1e-30') PRIMARY KEY "
      "(k) "
      "COMMENT {1} PARTITION BY RANGE (k) (PARTITION a VALUES LESS THAN (-5), START (-5) END (5) EVERY (5)) "
      "PROPERTIES ('colocate_with' = {1})",
      QuoteName("a `b` \"c\""), QuoteString(odd)));
  const Value shown = session.Run("SHOW CREATE TABLE t").rows.at(0).at(1);
  session.Run("DROP TABLE t");
  session.Run(std::get<std::string>(shown));
  EXPECT_EQ(session.Run("SHOW CREATE TABLE t").rows.at(0).at(1), shown);
  EXPECT_EQ(session.Run("DESC t").rows.at(1).at(4), Value(odd));
}

// The shortcuts of ConvertColumn must agree with its model: parsing each value's text.
TEST(ConvertColumnTest, AgreesWithParsingText) {
  std::vector<Type> types = {{TypeKind::kDecimal, 4, 2},  {TypeKind::kDecimal, 9, 0},
                             {TypeKind::kDecimal, 18, 9}, {TypeKind::kDecimal, 38, 38},
                             {TypeKind::kDecimal, 38, 3}, {TypeKind::kDate},
                             {TypeKind::kDateTime},       {TypeKind::kBoolean},
                             {TypeKind::kTinyInt},        {TypeKind::kInt},
                             {TypeKind::kBigInt},         {TypeKind::kLargeInt}};
  const std::vector<Type> sources = types;
  types.insert(types.end(), {{TypeKind::kFloat}, {TypeKind::kDouble}, kTextType});
  SeededRandom random(1);
  for (const Type& from : sources) {
    const auto [least, greatest] = from.Limits();
    Column values(from.layout());
    for (const Value& edge : {Value(), Value(least), Value(greatest), Value(Int128{0})}) {
      values.AppendValue(edge);
    }
    for (int row = 0; row < 300; ++row) {
      const auto bits = static_cast<Int128>(UInt128{random.Next()} << 64 | random.Next());
      const Int128 value = std::clamp(bits >> (random.Next() % 128), least, greatest);
      values.AppendValue(row % 2 == 0 ? value : value - value % 500);
    }
    for (const Type& to : types) {
      // The text 1.00 is no boolean, but the number is.
      if (from.scale > 0 && to.kind == TypeKind::kBoolean) continue;
      std::vector<BadValue> bad;
      const Column converted = ConvertColumn(values, from, to, bad);
      EXPECT_TRUE(converted.IsNull(0));
      for (size_t row = 1; row < values.size(); ++row) {
        const std::string text = FormatValue(from, values.ValueAt(row));
        const Result<Value> expected = ParseValue(to, text);
        const bool is_bad = std::ranges::contains(bad, row, &BadValue::row);
        ASSERT_TRUE(expected ? !is_bad && *expected == converted.ValueAt(row) : is_bad)
            << text << " from " << from.ToString() << " to " << to.ToString();
      }
    }
  }
}

class ExportTest : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = fs::temp_directory_path() / "lechwe-export-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder_ = pattern;
    session_.Run(
        "CREATE TABLE t (id INT PRIMARY KEY, s STRING, b VARBINARY, big LARGEINT, d DATETIME, f FLOAT)");
    session_.Run(
        R"(INSERT INTO t VALUES (1, 'a,"b"\nc', x'00ff5c41', 9007199254740993, '0000-01-01 00:00:00.5', 0.1),
                                         (2, '', x'', NULL, NULL, 'nan'), (3, NULL, NULL, -1, NULL, NULL),
                                         (4, '\\N', NULL, NULL, NULL, NULL))");
  }
  void TearDown() override { fs::remove_all(folder_); }

  // Runs a statement in which @ stands for the folder.
  std::string Export(std::string statement) {
    return session_.Answer(statement.replace(statement.find('@'), 1, folder_));
  }
  std::string Read(const char* name) const {
    std::ifstream file(folder_ / name);
    return {std::istreambuf_iterator<char>(file), {}};
  }
  Listing ReadParquet(const char* name) {
    Listing rows;
    Must(session_->ReadParquet(folder_ / name, rows));
    return rows;
  }
  auto CountFiles() const { return std::distance(fs::directory_iterator(folder_), {}); }

  fs::path folder_;
  TestSession session_;
};

TEST_F(ExportTest, CsvKeepsNullApartFromText) {
  EXPECT_EQ(Export("COPY t TO '@/t.csv'"), "wrote 4\n");
  EXPECT_EQ(Read("t.csv"),
            "id,s,b,big,d,f\n"
            "1,\"a,\"\"b\"\"\nc\",\\x00\\xFF\\x5CA,9007199254740993,0000-01-01 00:00:00.500000,0.1\n"
            "2,\"\",\"\",,,nan\n3,,,-1,,\n4,\"\\N\",,,,\n");
  Export("COPY (SELECT s, d FROM t WHERE id = 3) TO '@/t.tsv'");
  EXPECT_EQ(Read("t.tsv"), "s\td\n\\N\t\n");
  Export("COPY t (id, big) TO '@/t.csv' (DELIMITER '-', HEADER false, NULL 'NA')");
  EXPECT_EQ(Read("t.csv"), "1-9007199254740993\n2-NA\n3-\"-1\"\n4-NA\n");
}

TEST_F(ExportTest, OutfileHasStarRocksDefaultsAndReplacesNothing) {
  EXPECT_EQ(Export("SELECT id, s FROM t WHERE id = 3 INTO OUTFILE 'file://@/part_'"), "wrote 1\n");
  EXPECT_THAT(Export("SELECT 1 INTO OUTFILE '@/part_0.csv'"), HasSubstr("the file exists"));
  EXPECT_EQ(Read("part_0.csv"), "3\t\\N\n");
  Export(R"(SELECT 1, 2 INTO OUTFILE '@/a.txt' FORMAT AS CSV PROPERTIES ("column_separator" = "\\x01"))");
  EXPECT_EQ(Read("a.txt"), "1\0012\n");
  Export("SELECT 5 AS a INTO OUTFILE '@/p' FORMAT AS PARQUET PROPERTIES ('compression_type' = 'zstd')");
  EXPECT_EQ(TestSession::Text(ReadParquet("p0.parquet")), "a\n5\n");
  EXPECT_EQ(CountFiles(), 3);
}

TEST_F(ExportTest, ParquetKeepsEveryValue) {
  // Neither a wildcard nor a folder that looks like a partition may change what is read.
  fs::create_directory(folder_ / "year=1");
  Export("COPY (SELECT 1) TO '@/year=1/ta.parquet'");
  EXPECT_EQ(Export("COPY t TO '@/year=1/t[a]*.parquet'"), "wrote 4\n");
  const Listing read = ReadParquet("year=1/t[a]*.parquet");
  EXPECT_EQ(TestSession::Text(read), session_.Answer("SELECT * FROM t"));
  EXPECT_EQ(read.columns.at(3).type.ToString(), "decimal(38,0)");

  session_.Run("INSERT INTO t (id, big) VALUES (5, 170141183460469231731687303715884105727)");
  Export("COPY t TO '@/t.parquet'");
  EXPECT_EQ(TestSession::Text(ReadParquet("t.parquet")), session_.Answer("SELECT * FROM t"));
}

TEST_F(ExportTest, AFailureLeavesTheOldFileAndNothingElse) {
  for (const char* name : {"old.csv", "old.parquet"}) {
    std::ofstream(folder_ / name) << "old";
    EXPECT_THAT(Export(std::format("COPY (SELECT CASE WHEN i = 299999 THEN error('too far') ELSE i END "
                                   "FROM range(300000) AS r(i)) TO '@/{}'",
                                   name)),
                HasSubstr("too far"));
    EXPECT_EQ(Read(name), "old");
  }
  EXPECT_THAT(Export("COPY t TO '@'"), HasSubstr("not a regular file"));
  EXPECT_THAT(Export("COPY t TO '@/missing/t.csv'"), HasSubstr("there is no folder"));
  EXPECT_THAT(Export("COPY u TO '@/u.csv'"), HasSubstr("Unknown table 'default.u'"));
  EXPECT_THAT(Export("COPY t (id, x) TO '@/u.csv'"), HasSubstr("no column 'x' (line 1, column 13)"));
  EXPECT_EQ(CountFiles(), 2);
}

TEST_F(ExportTest, ReplacingKeepsLinksAndPermissions) {
  std::ofstream(folder_ / "private") << "old";
  fs::permissions(folder_ / "private", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("private", folder_ / "link.csv");
  Export("COPY (SELECT 1 AS a) TO '@/link.csv'");
  EXPECT_EQ(Read("private"), "a\n1\n");
  EXPECT_EQ(fs::status(folder_ / "private").permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

}  // namespace
}  // namespace lechwe
