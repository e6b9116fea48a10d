#include <cerrno>

#include "arrow/export.h"
#include "arrow/import.h"
#include "arrow/owned.h"
#include "base/testing.h"
#include "schema/testing.h"

// tests/test_python_types.py checks every format against pyarrow, pandas and Polars.
namespace lechwe {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr Type kInt{TypeKind::kInt};
constexpr Type kBigInt{TypeKind::kBigInt};
constexpr Type kDouble{TypeKind::kDouble};
constexpr Type kText{.kind = TypeKind::kVarchar, .length = kMaxVarcharLength};

ArrowOwned<ArrowArrayStream> StreamOf(const Type& type, std::vector<std::vector<Value>> batches) {
  ArrowOwned<ArrowArrayStream> stream;
  auto next = [type, batches = std::move(batches), done = size_t{0}](RowBatch& rows) mutable -> Result<bool> {
    if (done == batches.size()) return false;
    rows.push_back(ToColumn(type.layout(), batches[done++]));
    return true;
  };
  ExportStream({{"v", type}}, std::move(next), stream.get());
  return stream;
}

struct Imported {
  std::vector<Value> values;
  std::vector<size_t> batch_sizes;
  std::vector<std::string> faults;
};

Imported Import(ArrowOwned<ArrowArrayStream> stream, const Type& type) {
  ArrowReader reader = Must(ArrowReader::Open(stream.get()));
  Imported imported;
  RowBatch rows;
  std::vector<BadCell> bad;
  while (Must(reader.Next({&type, 1}, rows, bad))) {
    for (const BadCell& cell : bad) imported.faults.push_back(std::format("{}: {}", cell.row, cell.reason));
    for (size_t row = 0; row < rows[0].size(); ++row) imported.values.push_back(rows[0].ValueAt(row));
    imported.batch_sizes.push_back(rows[0].size());
  }
  return imported;
}

std::vector<Value> ExportableValues(Rng& rng, const Type& type) {
  const auto [least, greatest] = Type{TypeKind::kDecimal, kMaxDecimalPrecision}.Limits();
  std::vector<Value> values = RandomValues(rng, type.layout(), rng() % 300, true);
  for (Value& value : values) {
    if (auto* number = std::get_if<Int128>(&value)) *number = std::clamp(*number, least, greatest);
  }
  return values;
}

TEST(ArrowTest, EveryLayoutComesBackAsItLeft) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    Rng rng(seed);
    const Type& type = kTypeOfEachLayout[seed % kTypeOfEachLayout.size()];
    const std::vector<Value> first = ExportableValues(rng, type);
    std::vector<Value> all = ExportableValues(rng, type);
    const Imported imported = Import(StreamOf(type, {first, {}, all}), type);
    all.insert(all.begin(), first.begin(), first.end());
    EXPECT_TRUE(std::ranges::equal(imported.values, all, IsIdentical)) << seed;
    EXPECT_THAT(imported.faults, ElementsAre()) << seed;
  }
}

TEST(ArrowTest, ALargeIntOfMoreDigitsThanADecimalIsRefused) {
  constexpr Type kLargeInt{TypeKind::kLargeInt};
  EXPECT_THAT([&] { Import(StreamOf(kLargeInt, {{kLargeInt.Limits().second}}), kLargeInt); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("at most 38 digits")));
}

TEST(ArrowTest, BooleansAndNarrowDecimalsAreRecoded) {
  const std::vector<Value> values = {Int128{1}, {}, Int128{0}, Int128{1}};
  for (const Type& type : {Type{TypeKind::kBoolean}, Type{TypeKind::kDecimal, 5, 2}}) {
    EXPECT_EQ(Import(StreamOf(type, {values}), type).values, values);
  }
}

TEST(ArrowTest, ValuesThatDoNotFitAreListed) {
  const Imported imported = Import(StreamOf(kDouble, {{2.0, 2.5}, {{}, 1e10, -7.0}}), kInt);
  EXPECT_EQ(imported.values, (std::vector<Value>{Int128{2}, {}, {}, {}, Int128{-7}}));
  EXPECT_THAT(imported.faults, ElementsAre(HasSubstr("1: '2.5' is not a valid int"), HasSubstr("3: ")));
}

TEST(ArrowTest, NumbersAndTextConvertBothWays) {
  EXPECT_EQ(Import(StreamOf(kText, {{"12", {}}}), kInt).values, (std::vector<Value>{Int128{12}, {}}));
  EXPECT_EQ(Import(StreamOf(kInt, {{Int128{12}, {}}}), kText).values, (std::vector<Value>{"12", {}}));
}

TEST(ArrowTest, BatchesAreSplitAndJoined) {
  const std::vector<Value> many(ArrowReader::kBatchRows + 5, Int128{1});
  EXPECT_THAT(Import(StreamOf(kBigInt, {many, {Int128{2}}}), kBigInt).batch_sizes,
              ElementsAre(ArrowReader::kBatchRows, 6));
  const std::vector<Value> wide(40, std::string(kMaxVarcharLength, 'x'));
  EXPECT_THAT(Import(StreamOf(kText, {wide}), kText).batch_sizes,
              testing::Each(testing::Le(ArrowReader::kBatchBytes / kMaxVarcharLength)));
}

TEST(ArrowTest, AFailureIsRepeatedAndReachesTheReader) {
  ArrowOwned<ArrowArrayStream> stream;
  ExportStream(
      {{"v", kInt}}, [](RowBatch&) -> Result<bool> { return Fail(ErrorKind::kCorrupt, "a bad page"); },
      stream.get());
  ArrowOwned<ArrowArray> batch;
  EXPECT_EQ(stream->get_next(stream.get(), batch.get()), EIO);
  ArrowReader reader = Must(ArrowReader::Open(stream.get()));
  RowBatch rows;
  std::vector<BadCell> bad;
  EXPECT_THAT(reader.Next({&kInt, 1}, rows, bad), FailsWith(ErrorKind::kInvalid, "a bad page"));
  EXPECT_THAT(ArrowReader::Open(stream.get()), FailsWith(ErrorKind::kInvalid, "already read"));
}

TEST(ArrowTest, AChildOutlivesItsBatch) {
  ArrowOwned<ArrowArrayStream> stream = StreamOf(kInt, {{Int128{7}}});
  ArrowOwned<ArrowArray> batch;
  ASSERT_EQ(stream->get_next(stream.get(), batch.get()), 0);
  ArrowOwned child(batch->children[0]);
  batch = {};
  stream = {};
  EXPECT_EQ(*static_cast<const int32_t*>(child->buffers[1]), 7);
}

TEST(ArrowTest, NestedTypesAreRefusedByName) {
  ArrowOwned<ArrowSchema> schema;
  ExportSchema(std::vector<ArrowField>{{"tags", kInt}}, schema.get());
  schema->children[0]->format = "+l";
  EXPECT_THAT(ImportSchema(*schema.get()), FailsWith(ErrorKind::kUnsupported, "'tags': the Arrow type list"));
}

}  // namespace
}  // namespace lechwe
