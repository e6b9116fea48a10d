// Arrow streams, out of queries and into tables. The Python tests try those of other libraries.

#include "api/testing.h"
#include "arrow/c_data.h"
#include "arrow/owned.h"

namespace lechwe::v1 {
namespace {

class StreamTest : public LibraryTest {
 protected:
  ArrowArrayStream* Stream(std::string_view query) {
    EXPECT_FALSE(stream_) << "The last stream was not released";
    db_.Sql(query).ExportTo(stream_.get());
    return stream_.get();
  }

  ArrowOwned<ArrowArrayStream> stream_;
};

TEST_F(StreamTest, AScanIsExportedOnceAndItsArraysLast) {
  const Table t = Create("(k BIGINT PRIMARY KEY, v STRING)");
  db_.Sql("INSERT INTO t VALUES (1, 'a'), (2, NULL), (3, 'c')");
  Rows rows = t.Scan({.lower = {2}, .ordered = true});
  rows.ExportTo(stream_.get());
  EXPECT_FALSE(rows.NextBatch());
  EXPECT_ERROR(kInvalid, "already", rows.ExportTo(stream_.get()));
  ArrowOwned<ArrowSchema> schema;
  ArrowOwned<ArrowArray> array;
  ASSERT_EQ(stream_->get_schema(stream_.get(), schema.get()), 0);
  ASSERT_EQ(stream_->get_next(stream_.get(), array.get()), 0);
  EXPECT_EQ(db_.CreateTable("u", *schema.get(), {.key = {"k"}}).schema().model, KeyModel::kPrimary);
  EXPECT_ERROR(kInvalid, "released", db_.CreateTable("v", ArrowSchema{}));
  db_.Close();

  EXPECT_STREQ(schema->children[0]->format, "l");
  ASSERT_EQ(array->length, 2);
  EXPECT_EQ(static_cast<const int64_t*>(array->children[0]->buffers[1])[1], 3);
  EXPECT_EQ(array->children[1]->null_count, 1);
  ArrowOwned<ArrowArray> more;
  EXPECT_NE(stream_->get_next(stream_.get(), more.get()), 0);
  EXPECT_THAT(stream_->get_last_error(stream_.get()), testing::HasSubstr("closed"));
}

TEST_F(StreamTest, ATableIsMadeWithAllItsRowsOrNotAtAll) {
  const Table t = db_.CreateTable("t", Stream("SELECT range % 300000 AS k, range AS v FROM range(400000)"),
                                  {.key = {"k"}});
  EXPECT_EQ(Query("SELECT count(*), min(v) FROM t"), Lines{"300000,100000"});
  EXPECT_EQ(Text(t.Get(5)), "5,300005");
  EXPECT_ERROR(kInvalid, "Row 70000: Column 'k'",
               db_.CreateTable("u", Stream("SELECT nullif(range, 70000) AS k FROM range(80000)"), {{"k"}}));
  EXPECT_ERROR(kInvalid, "no column 'x'", db_.CreateTable("u", Stream("SELECT 1 AS k"), {{"x"}}));
  EXPECT_ERROR(kAlreadyExists, "t", db_.CreateTable("t", Stream("SELECT 1 AS k")));
  EXPECT_EQ(Query("SHOW TABLES"), Lines{"t"});
}

TEST_F(StreamTest, EachOperationHasOutcomesByRow) {
  using enum Operation;
  const Table t = Create("(k INT PRIMARY KEY, a TINYINT NOT NULL, b STRING DEFAULT 'new')");
  const auto write = [&](Operation operation, std::string_view query) {
    const WriteResult result = t.Write(operation, Stream(query));
    std::vector<uint64_t> outcome = {result.applied, result.ignored};
    for (const RowError& error : result.errors) outcome.push_back(error.row);
    EXPECT_EQ(Read(t.Scan({.ordered = true, .as_of = result.time})), ReadAll(t));
    return outcome;
  };
  using testing::ElementsAre;
  EXPECT_THAT(write(kInsert, "SELECT range AS k, 1 AS a, 'old' AS b FROM range(2)"), ElementsAre(2, 0));
  EXPECT_THAT(write(kInsert, "SELECT 2 AS a, range AS k FROM range(1, 3)"), ElementsAre(1, 0, 0));
  EXPECT_THAT(write(kInsertIgnore, "SELECT range AS k, 3 AS a FROM range(4)"), ElementsAre(1, 3));
  EXPECT_THAT(write(kUpsert, "SELECT range AS k, 126 + range AS a FROM range(3)"), ElementsAre(2, 0, 2));
  EXPECT_THAT(write(kUpsert, "SELECT range AS k, 'up' AS b FROM range(3, 5)"), ElementsAre(1, 0, 1));
  EXPECT_EQ(ReadAll(t), (Lines{"0,126,old", "1,127,old", "2,2,new", "3,3,up"}));
  EXPECT_THAT(write(kUpdate, "SELECT range AS k, 0 AS a FROM range(-1, 1)"), ElementsAre(1, 0, 0));
  EXPECT_THAT(write(kUpdateIgnore, "SELECT 9 AS k, 0 AS a"), ElementsAre(0, 1));
  EXPECT_THAT(write(kDelete, "SELECT range AS k FROM range(3, 5)"), ElementsAre(1, 0, 1));
  EXPECT_THAT(write(kDeleteIgnore, "SELECT k FROM t WHERE k > 0"), ElementsAre(2, 0));
  EXPECT_THAT(write(kUpsert, "SELECT * FROM t WHERE false"), ElementsAre(0, 0));
  EXPECT_EQ(ReadAll(t), Lines{"0,0,old"});

  EXPECT_ERROR(kInvalid, "'k' needs a value", write(kUpdate, "SELECT 1 AS a"));
  EXPECT_ERROR(kInvalid, "'a' needs a value", write(kInsert, "SELECT 1 AS k"));
  EXPECT_ERROR(kInvalid, "no column 'c'", write(kUpsert, "SELECT 1 AS k, 2 AS c"));
  EXPECT_ERROR(kInvalid, "stream", t.Write(kUpsert, static_cast<ArrowArrayStream*>(nullptr)));
}

TEST_F(StreamTest, ErrorsAreCountedAcrossBatches) {
  const Table t = Create("(k INT PRIMARY KEY, v INT NOT NULL)");
  for (const Operation operation : {Operation::kInsert, Operation::kUpsert}) {
    const WriteResult result =
        t.Write(operation, Stream("SELECT range AS k, if(range < 70000, 1, NULL) AS v FROM range(200000)"));
    EXPECT_EQ(std::pair(result.applied, result.failed), std::pair(70'000UL, 130'000UL));
    ASSERT_EQ(result.errors.size(), WriteResult::kMaxErrors);
    EXPECT_EQ(result.errors.back().row, 70'000 + WriteResult::kMaxErrors - 1);
  }
}

TEST_F(StreamTest, ALoadThatFailsLeavesNothing) {
  const Table t = Create("(k BIGINT PRIMARY KEY)");
  Rows rows = db_.Sql("SELECT range AS k FROM range(1000000000000)");
  rows.ExportTo(stream_.get());
  rows.Cancel();
  EXPECT_THAT([&] { std::ignore = t.Write(Operation::kUpsert, stream_.get()); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("cancelled")));
  EXPECT_EQ(ReadAll(t), Lines{});
}

}  // namespace
}  // namespace lechwe::v1
