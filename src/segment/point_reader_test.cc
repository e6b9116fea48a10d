#include "segment/point_reader.h"

#include <ranges>
#include <thread>

#include "base/testing.h"
#include "schema/widening.h"
#include "segment/testing.h"

namespace lechwe {
namespace {

constexpr uint64_t kAmple = 1 << 30;

PointReader OpenPoints(const SegmentReader& segment, const Schema& schema) {
  return Must(PointReader::Open(segment, std::make_shared<RowLayout>(schema)));
}

void ExpectGets(const ModelSegment& model, const SegmentReader& segment, const PointReader& reader, Rng rng) {
  const auto& keys = model.rows_by_key();
  for (const auto& [key, row] : keys) {
    const bool is_edge = key == keys.begin()->first || key == keys.rbegin()->first ||
                         (row && (*row + 1) % segment.footer().page_rows <= 1);
    if (!is_edge && rng() % keys.size() >= 300) continue;
    ASSERT_TRUE(Must(model.GetsRightly(segment, reader, key))) << "row " << row.value_or(UINT32_MAX);
  }
}

TEST(PointReaderTest, FindsAndReadsRowsWhateverTheCacheHolds) {
  for (uint64_t seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Rng rng(seed);
    // More columns than are read together, or more rows than a page has.
    const bool is_wide = seed % 10 == 0;
    ModelSegment model(rng, 1 + (rng() % (seed % 2 == 0 ? 1'500 : 22'000)), is_wide ? 70 : 4);
    MemoryCache cache(std::array<uint64_t, 3>{kAmple, 60'000, 0}[seed % 3]);
    const SegmentReader segment = Must(model.Open(cache));
    ExpectGets(model, segment, OpenPoints(segment, model.schema()), rng);
    EXPECT_TRUE(segment.VerifyChunks());
  }
}

TEST(PointReaderTest, FindsJustTheIntegerKeysThatAreThere) {
  for (uint64_t seed = 0; seed < 24; ++seed) {
    Rng rng(seed);
    Schema schema{.model = KeyModel::kPrimary};
    const Type type{std::array{TypeKind::kSmallInt, TypeKind::kInt, TypeKind::kBigInt}[seed % 3]};
    schema.key = {schema.AddColumn({.type = type, .nullable = false})};
    const auto [least, greatest] = type.Limits();
    const Int128 widest_gap = std::min<Int128>(Int128{1} << (rng() % 40), (greatest / 4'000) + 1);
    const Int128 step = 1 + (seed % 2);
    std::vector<Value> keys;
    for (Int128 key = seed % 4 == 0 ? least : -5'000; key < greatest && keys.size() < 8'300;) {
      keys.emplace_back(key);
      key += seed % 8 == 0 && keys.size() == 100 ? greatest + 9 : step * (1 + (rng() % widest_gap));
    }
    std::vector<RowBatch> batches(1);
    batches.front().push_back(ToColumn(type.layout(), keys));
    EncodedSegment encoded = EncodeSegment(schema, std::move(batches));
    const SegmentReader segment = Must(SegmentReader::FromMemory(std::move(encoded.bytes), encoded.footer));
    const PointReader reader = OpenPoints(segment, schema);
    const auto encode = [encoder = KeyEncoder(schema, schema.key)](const Value& value) {
      std::string key;
      encoder.EncodeValues({&value, 1}, key);
      return key;
    };
    for (uint32_t row = 0; row < keys.size(); ++row) {
      const uint64_t hash = Hash(encode(keys[row]));
      ASSERT_EQ(Must(reader.Find(encode(keys[row]), hash)), row) << seed;
      // With its neighbour's hash, an absent key passes the Bloom filter.
      const Value next = std::get<Int128>(keys[row]) + 1;
      if (row + 1 == keys.size() || keys[row + 1] == next) continue;
      ASSERT_EQ(Must(reader.Find(encode(next), hash)), std::nullopt) << seed;
    }
  }
}

TEST(PointReaderTest, ThreadsShareAReaderWhileTheCacheEvicts) {
  Rng rng(3);
  ModelSegment model(rng, 20'000, 8);
  MemoryCache cache(model.footer().file_size / 2);
  const SegmentReader segment = Must(model.Open(cache));
  const PointReader reader = OpenPoints(segment, model.schema());
  std::vector<std::jthread> threads;
  for (uint64_t seed = 0; seed < 3; ++seed) {
    threads.emplace_back([&, seed] { ExpectGets(model, segment, reader, Rng(seed)); });
  }
  for (int round = 0; round < 50; ++round) {
    for (const StoredColumn& column : segment.footer().columns)
      Must(segment.ReadChunk(column.chunks.front()));
  }
}

TEST(PointReaderTest, ReadsUnderALaterSchema) {
  size_t widened = 0;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    Rng rng(seed);
    ModelSegment model(rng, 500, 6);
    Schema later = model.schema();
    for (ColumnSchema& column : later.columns | std::views::drop(later.key.size())) {
      for (const Type wider : {Type{TypeKind::kBigInt}, Type{TypeKind::kDouble}}) {
        if (column.type == wider || !CanWiden(column.type, wider)) continue;
        column.type = wider;
        ++widened;
        break;
      }
    }
    later.AddColumn({.type = {TypeKind::kInt}});
    later.AddColumn({.type = {TypeKind::kSmallInt}, .fill_value = Int128{-7}});
    later.AddColumn({.type = kTypeOfEachLayout.back(), .fill_value = "filled"});
    later.AddColumn({.type = {TypeKind::kDouble}, .fill_value = 0.5});
    MemoryCache cache(kAmple);
    const SegmentReader segment = Must(model.Open(cache));
    const PointReader reader = OpenPoints(segment, later);
    const RowLayout layout(later);
    for (uint32_t row = 0; row < segment.footer().rows; row += 7) {
      Buffer packed;
      ASSERT_TRUE(reader.ReadRow(row, packed));
      for (size_t at = 0; const ColumnSchema& column : later.columns) {
        const Value expected =
            at < model.rows().size()
                ? WidenValue(model.schema().columns[at].type, column.type, model.rows()[at].ValueAt(row))
                : column.fill_value;
        ASSERT_TRUE(IsIdentical(layout.ValueAt(packed.data(), at++), expected)) << seed << ", row " << row;
      }
    }
  }
  EXPECT_GT(widened, 10);
}

TEST(PointReaderTest, DamageGivesAnErrorAndNeverAWrongRow) {
  Rng rng(5);
  ModelSegment model(rng, 3'000, 4);
  size_t failures = 0;
  for (uint64_t round = 0; round < 20; ++round) {
    const uint64_t offset = rng() % (model.footer().file_size - model.footer().size - sizeof(uint32_t));
    MemoryCache cache(0);
    const SegmentReader segment = Must(model.Open(cache));
    const PointReader reader = OpenPoints(segment, model.schema());
    model.FlipByte(offset);
    EXPECT_THAT(segment.VerifyChunks(), FailsWith(ErrorKind::kCorrupt, ModelSegment::kName));
    for (const auto& [key, row] : model.rows_by_key()) {
      if (rng() % model.rows_by_key().size() >= 200) continue;
      const Result<bool> is_right = model.GetsRightly(segment, reader, key);
      if (is_right.value_or(false)) continue;
      ASSERT_THAT(is_right, FailsWith(ErrorKind::kCorrupt, ModelSegment::kName));
      ++failures;
    }
    model.FlipByte(offset);
  }
  EXPECT_GT(failures, 0);
}

}  // namespace
}  // namespace lechwe
