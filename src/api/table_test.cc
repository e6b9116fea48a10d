#include <cmath>

#include "api/testing.h"

namespace lechwe::v1 {
namespace {

using namespace std::chrono_literals;

class TableTest : public LibraryTest {
 protected:
  Table People() {
    return Create("(id INT, name VARCHAR(5) NOT NULL, age TINYINT DEFAULT '18') PRIMARY KEY (id)");
  }
};

TEST_F(TableTest, SingleWritesHaveKudusOutcomes) {
  const Table t = People();
  t.Insert({{"id", 1}, {"name", "Ada"}});
  EXPECT_ERROR(kAlreadyExists, "already has this key", t.Insert({{"id", 1}, {"name", "Bo"}}));
  EXPECT_FALSE(t.InsertIgnore({{"id", 1}, {"name", "Bo"}}));
  EXPECT_TRUE(t.InsertIgnore({{"ID", 2}, {"name", "Bo"}, {"age", nullptr}}));
  EXPECT_ERROR(kNotFound, "No row", t.Update({{"id", 3}, {"age", 1}}));
  EXPECT_FALSE(t.UpdateIgnore({{"id", 3}, {"age", 1}}));
  EXPECT_ERROR(kNotFound, "No row", t.Delete(3));
  EXPECT_FALSE(t.DeleteIgnore(3));
  EXPECT_EQ(ReadAll(t), (Lines{"1,Ada,18", "2,Bo,NULL"}));

  t.Upsert({{"id", 1}, {"age", 36}});
  EXPECT_ERROR(kInvalid, "Column 'name': it is NOT NULL", t.Upsert({{"id", 3}, {"age", 1}}));
  EXPECT_ERROR(kInvalid, "Column 'id'", t.Update({{"age", 1}}));
  EXPECT_TRUE(t.DeleteIgnore(2));
  Reopen();
  EXPECT_EQ(ReadAll(db_.OpenTable("t")), Lines{"1,Ada,36"});
}

TEST_F(TableTest, BadRowsOfABatchFailAlone) {
  const Table t = People();
  WriteBatch batch = t.NewBatch();
  batch.Insert().SetAll({1, "Ada", 36});
  batch.Insert().SetAll({2, "Bo", 300});
  batch.Insert().SetAll({1, "Again", 1});
  batch.Insert().SetAll({3, "Too long", 1});
  batch.Insert().SetAll({4, nullptr, 1});
  batch.Insert().SetAll({5, "\xff", 1});
  batch.Insert().SetAll({6, "Cy", 2.5});
  EXPECT_ERROR(kInvalid, "no column 'nmae'", batch.Insert().SetKey(7).Set("name", "Di").Set("nmae", "Di"));
  EXPECT_ERROR(kInvalid, "has 3 columns", batch.Insert().SetAll({8, "Ed"}));
  batch.DeleteIgnore(9);
  batch.Insert().SetKey("10").Set("name", "first").Set("name", 77);
  const WriteResult result = t.Write(batch);

  EXPECT_EQ(std::tuple(result.applied, result.ignored, result.failed), std::tuple(2, 1, 8));
  const Lines causes = {"'age'", "already", "'name'", "'name'", "'name'", "'age'", "'nmae'", "3 columns"};
  ASSERT_EQ(result.errors.size(), causes.size());
  for (size_t at = 0; at < causes.size(); ++at) {
    EXPECT_EQ(result.errors[at].row, at + 1);
    EXPECT_EQ(result.errors[at].kind, at == 1 ? ErrorKind::kAlreadyExists : ErrorKind::kInvalid);
    EXPECT_THAT(result.errors[at].message, testing::HasSubstr(causes[at]));
  }
  EXPECT_ERROR(kInvalid, "(8 rows failed)", result.Check());
  EXPECT_EQ(Read(t.Scan({.ordered = true, .as_of = result.time})), (Lines{"1,Ada,36", "10,77,18"}));
  EXPECT_EQ(batch.size(), 0);
}

TEST_F(TableTest, ABatchMayApplyNothing) {
  const Table t = People();
  const Timestamp inserted = t.Insert({{"id", 1}, {"name", "Ada"}});
  WriteBatch batch = t.NewBatch();
  const WriteResult empty = t.Write(batch);
  EXPECT_EQ(empty.applied + empty.ignored + empty.failed, 0);
  EXPECT_GE(empty.time, inserted);
  EXPECT_EQ(t.Write(batch.Insert().SetKey("x")).failed, 1);
  EXPECT_EQ(t.Write(batch.Insert()).failed, 1);
  EXPECT_ERROR(kInvalid, "has no row yet", batch.Set("id", 1));
  EXPECT_ERROR(kInvalid, "another table", Create("(id INT PRIMARY KEY)", "u").Write(batch.Delete(1)));
  EXPECT_ERROR(kInvalid, "at most 64 MiB", batch.Upsert().Set("name", std::string(65 << 20, 'x')));
  EXPECT_EQ(ReadAll(t), Lines{"1,Ada,18"});
}

TEST_F(TableTest, EveryTypeComesBack) {
  const Table t = Create(R"((k LARGEINT, b BOOLEAN, t TINYINT, s SMALLINT, i INT, l BIGINT, f FLOAT, d DOUBLE,
      small DECIMAL(4, 1), wide DECIMAL(38, 2), day DATE, time DATETIME, c CHAR(3), v STRING, bin VARBINARY)
      PRIMARY KEY (k))");
  const Int128 key = Int128{1} << 100;
  const Date day = 2024y / 2 / 29;
  const std::string_view bytes("\0\xff", 2);
  WriteBatch batch = t.NewBatch();
  batch.Insert().SetAll({key, true, -128, 32'767, -7, INT64_MIN, 1.5F, NAN, Decimal{125, 1}, Decimal{key, 2},
                         day, day + 1us, "abc", "žluť", Binary{bytes}});
  batch.Insert().SetKey(0);
  t.Write(batch).Check();

  const auto check = [&](const Row& row) {
    EXPECT_TRUE(row.Get<Int128>("k") == key);
    EXPECT_TRUE(row.Get<bool>("b"));
    EXPECT_EQ(row.Get<int8_t>("t"), -128);
    EXPECT_EQ(row.Get<int>("s") + row.Get<int>("i"), 32'760);
    EXPECT_EQ(row.Get<int64_t>("l"), INT64_MIN);
    EXPECT_EQ(row.Get<float>("f"), 1.5);
    EXPECT_TRUE(std::isnan(row.Get<double>("d")));
    EXPECT_EQ(row.Get<double>("small"), 12.5);
    EXPECT_EQ(row.Get<Decimal>("wide"), (Decimal{key, 2}));
    EXPECT_EQ(row.Get<Date>("day"), day);
    EXPECT_EQ(row.Get<DateTime>("time"), day + 1us);
    EXPECT_EQ(row.Get<std::string>("c") + row.Get<std::string>("v"), "abcžluť");
    EXPECT_EQ(row.Get<std::string_view>("bin"), bytes);
    EXPECT_ERROR(kInvalid, "32767", row.Get<int8_t>("s"));
    EXPECT_ERROR(kInvalid, "-7", row.Get<uint64_t>("i"));
    EXPECT_ERROR(kInvalid, "12.5", row.Get<int>("small"));
    EXPECT_ERROR(kInvalid, "no column", row[15]);
  };
  for (int pass = 0; pass < 2; ++pass, t.Flush()) {
    check(t.Get(key).value());
    check(*t.MultiGet(key).rows.begin());
    check(*t.Scan({.prefix = {key}}).begin());
    check(*db_.Sql("SELECT * FROM t WHERE k = ?", key).begin());
    const Row nulls = t.Get(0).value();
    for (size_t column = 1; column < nulls.size(); ++column) EXPECT_TRUE(nulls[column].is_null());
    EXPECT_EQ(nulls.Get<std::optional<int>>("i"), std::nullopt);
    EXPECT_ERROR(kInvalid, "NULL", nulls.Get<int>("i"));
  }
}

TEST_F(TableTest, KeysAndConditionsCompareByValue) {
  const Table t = People();
  t.Insert({{"id", 2}, {"name", "Bo"}, {"age", 127}});
  EXPECT_EQ(Text(t.Get("2")), "2,Bo,127");
  EXPECT_EQ(Text(t.Get(2.0)), "2,Bo,127");
  EXPECT_EQ(t.MultiGet({2.5, nullptr, (int64_t{1} << 32) + 2, 2}).found,
            (std::vector{false, false, false, true}));
  for (const Condition& passing : {Col("age") < 1000, Col("age") > 126.5, Col("age") != 127.5}) {
    EXPECT_EQ(Read(t.Scan({.where = {passing}})).size(), 1);
  }
  for (const Condition& failing : {Col("age") >= 1000, Col("age") == 126.5, Col("age") != nullptr}) {
    EXPECT_EQ(Read(t.Scan({.where = {failing}})).size(), 0);
  }
  EXPECT_EQ(Read(t.Scan({.lower = {1.5}, .upper = {2.5}})).size(), 1);
  EXPECT_ERROR(kInvalid, "Column 'id'", t.Get("two"));
  EXPECT_ERROR(kInvalid, "has 1 column, but 2 values", t.Get({1, 2}));
  EXPECT_ERROR(kInvalid, "has 1 column, but 2 values", t.Scan({.prefix = {1, 2}}));
  EXPECT_ERROR(kInvalid, "no column 'x'", t.Scan({.columns = {"x"}}));
  EXPECT_ERROR(kInvalid, "takes one value", t.Scan({.where = {{"age", Comparison::kLess}}}));
}

TEST_F(TableTest, ARowIsReusedAndOutlivesItsDatabase) {
  const Table links = Create("(name STRING, next STRING) PRIMARY KEY (name)", "links");
  const Table t = People();
  links.Insert({{"name", "a"}, {"next", "b"}});
  links.Insert({{"name", "b"}, {"next", "c"}});
  t.Insert({{"id", 1}, {"name", "Ada"}});
  Row row;
  ASSERT_TRUE(links.Get("a", row) && links.Get(row["next"], row));
  EXPECT_EQ(Text(row), "b,c");
  EXPECT_FALSE(links.Get(row["next"], row));
  EXPECT_ERROR(kInvalid, "holds no row", row[0]);
  ASSERT_TRUE(t.Scan().Next(row) && t.Get(1, row));
  db_.Close();
  EXPECT_EQ(Text(row), "1,Ada,18");
}

TEST_F(TableTest, ADuplicateKeyTableOnlyAdds) {
  const Table t = Create("(k INT, v INT) DUPLICATE KEY (k)");
  const Timestamp start = t.Insert({{"k", 2}, {"v", 1}});
  t.Upsert({{"k", 2}, {"v", 1}});
  t.Insert({{"v", 3}});
  for (int pass = 0; pass < 2; ++pass, t.Compact()) {
    EXPECT_EQ(ReadAll(t), (Lines{"NULL,3", "2,1", "2,1"}));
    EXPECT_EQ(Read(t.Scan({.prefix = {nullptr}})), Lines{"NULL,3"});
    EXPECT_EQ(Read(t.Diff(start, db_.Now(), {.ordered = true})), (Lines{"NULL,3,inserted", "2,1,inserted"}));
  }
  EXPECT_ERROR(kInvalid, "DUPLICATE KEY", t.Get(2));
  EXPECT_ERROR(kInvalid, "DUPLICATE KEY", t.Delete(2));
  EXPECT_ERROR(kInvalid, "no key to order by", Create("(v INT)", "heap").Scan({.ordered = true}));
}

TEST_F(TableTest, UpsertsAggregateAndUpdatesReplace) {
  const Table t = Create("(k INT, total BIGINT SUM, least INT MIN) AGGREGATE KEY (k)");
  for (const int value : {5, 3, 4}) t.Upsert({{"k", nullptr}, {"total", value}, {"least", value}});
  EXPECT_EQ(Text(t.Get(nullptr)), "NULL,12,3");
  t.Flush();
  t.Update({{"k", nullptr}, {"least", 9}});
  t.Upsert({{"k", nullptr}, {"total", 1}});
  EXPECT_EQ(ReadAll(t), Lines{"NULL,13,9"});
}

TEST_F(TableTest, GeneratedKeysAreReported) {
  const Table t = Create("(id BIGINT NOT NULL AUTO_INCREMENT, v INT) PRIMARY KEY (id)");
  t.Insert({{"v", 0}});
  WriteBatch batch = t.NewBatch();
  batch.Insert().Set("v", 1).Insert().Set("v", 2);
  const int64_t first = t.Write(batch).first_generated.value();
  EXPECT_EQ(Read(t.Scan({.columns = {"v"}, .lower = {first}, .upper = {first + 2}, .ordered = true})),
            (Lines{"1", "2"}));
}

TEST_F(TableTest, ATimeOutsideTheHistoryIsAnError) {
  const Table t = People();
  const Timestamp now = db_.Now();
  const Timestamp old = Timestamp::At(now.time() - 24h);
  EXPECT_ERROR(kInvalid, "history begins", t.Get(1, old));
  EXPECT_ERROR(kInvalid, "history begins", t.Diff(old, now));
  EXPECT_ERROR(kInvalid, "future", t.Scan({.as_of = Timestamp::At(now.time() + 24h)}));
  EXPECT_ERROR(kInvalid, "must not be after", t.Diff(db_.Now(), old));
  EXPECT_ERROR(kInvalid, "takes no as_of", t.Diff(now, now, {.as_of = now}));
}

TEST_F(TableTest, BatchesAreColumns) {
  const Table t = People();
  WriteBatch batch = t.NewBatch();
  for (int id = 0; id < 3; ++id) batch.Insert().SetAll({id, "x", id == 2 ? std::nullopt : std::optional(id)});
  t.Write(batch).Check();
  Rows rows = t.Scan({.columns = {"age", "id"}, .ordered = true});
  Row first;
  ASSERT_TRUE(rows.Next(first));
  const Batch rest = rows.NextBatch().value();
  EXPECT_THAT(rest.values<int32_t>(1), testing::ElementsAre(1, 2));
  EXPECT_THAT(rest.nulls(0), testing::ElementsAre(0, 1));
  EXPECT_ERROR(kInvalid, "not 64-bit integers", rest.values<int64_t>(1));
  EXPECT_FALSE(rows.NextBatch());
  EXPECT_EQ(t.schema().key, std::vector<size_t>{0});
  EXPECT_EQ(t.schema().columns[1], (ColumnInfo{"name", {.kind = TypeKind::kVarchar, .length = 5}, false}));
}

}  // namespace
}  // namespace lechwe::v1
