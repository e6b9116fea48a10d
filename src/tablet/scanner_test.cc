#include "tablet/scanner.h"

#include "base/testing.h"
#include "schema/testing.h"
#include "segment/segment_writer.h"

namespace lechwe {
namespace {

// One column with Bloom filters, in load order.
class FilteredColumn {
 public:
  FilteredColumn(const Type& type, const std::vector<Value>& values) {
    schema_.bloom_columns = {schema_.AddColumn({.type = type})};
    std::vector<RowBatch> batches(1);
    batches.front().push_back(ToColumn(type.layout(), values));
    segment_ = LiveSegment::Whole(Must(SegmentFile::InMemory(EncodeSegment(schema_, std::move(batches)))));
  }

  ColumnId id() const { return schema_.columns.front().id; }
  void Widen(const Type& type) { schema_.columns.front().type = type; }
  void KeepRows(std::vector<uint64_t> bits) { segment_ = segment_.With(std::move(bits)); }

  ScanCounts Scan(Predicate predicate) const {
    Scanner scanner(schema_, {id()}, {std::move(predicate)});
    const SegmentReader* reader = Must(segment_.file->Open());
    Must(scanner.Start({&segment_, reader, 0, reader->footer().page_count()}));
    while (Must(scanner.Next())) {
    }
    return scanner.TakeCounts();
  }

 private:
  Schema schema_;
  LiveSegment segment_;
};

TEST(ScannerTest, BloomFiltersLoseNoRow) {
  for (uint64_t seed = 0; seed < 24; ++seed) {
    Rng rng(seed);
    const Type& type = kTypeOfEachLayout[seed % kTypeOfEachLayout.size()];
    const std::vector<Value> values = RandomValues(rng, type.layout(), 2 * kMaxPageRows, true);
    const FilteredColumn column(type, values);
    for (int round = 0; round < 10; ++round) {
      ModelPredicate model = RandomPredicate(rng, column.id(), type.layout(), values);
      const bool keeps_nulls = model.predicate.matches_null() || rng() % 3 == 0;
      model.predicate.set_matches_null(keeps_nulls);
      const auto passes = [&](const Value& value) {
        return IsNull(value) ? keeps_nulls : model.passes(value);
      };
      ASSERT_EQ(column.Scan(model.predicate).rows_returned, std::ranges::count_if(values, passes)) << seed;
    }
  }
}

TEST(ScannerTest, BloomFiltersRuleOutPagesThatZoneMapsCannot) {
  constexpr size_t kPages = 4;
  std::vector<Value> numbers;
  std::vector<Value> texts;
  for (size_t row = 0; row < kPages * kMaxPageRows; ++row) {
    numbers.emplace_back(Int128{row * 7'919 % 100'003});
    texts.emplace_back(std::to_string(row * 7'919 % 100'003));
  }
  const auto expect_pruning = [](const FilteredColumn& column, const std::vector<Value>& values) {
    const ScanCounts one = column.Scan(Predicate::Range(column.id(), {values[5]}, {values[5]}));
    EXPECT_EQ(one.rows_returned, 1);
    EXPECT_EQ(one.pages_pruned, kPages - 1);
    const ScanCounts two = column.Scan(Predicate::In(column.id(), {values[5], values.back()}));
    EXPECT_EQ(two.rows_returned, 2);
    EXPECT_EQ(two.pages_pruned, kPages - 2);
  };
  expect_pruning(FilteredColumn(kTypeOfEachLayout.back(), texts), texts);
  FilteredColumn column({TypeKind::kInt}, numbers);
  expect_pruning(column, numbers);
  column.Widen({TypeKind::kBigInt});
  expect_pruning(column, numbers);
}

TEST(ScannerTest, ACallbackSeesEachLiveValueOnceAndNoDeadOne) {
  std::vector<Value> values;
  std::vector<uint64_t> live(WordsFor(kMaxPageRows));
  for (size_t row = 0; row < kMaxPageRows; ++row) {
    values.emplace_back(std::array{"dead", "kept", "other", "kept"}[row % 4]);
    if (row % 4 != 0) SetBit(live.data(), row);
  }
  FilteredColumn column(kTypeOfEachLayout.back(), values);
  column.KeepRows(live);
  std::vector<std::string> seen;
  const auto is_kept = [&](const Column& shown, uint64_t* verdicts) {
    FillBits(shown.size(), verdicts,
             [&](size_t row) { return seen.emplace_back(shown.At<std::string_view>(row)) == "kept"; });
  };
  EXPECT_EQ(column.Scan(Predicate::Callback(column.id(), is_kept, false)).rows_returned, kMaxPageRows / 2);
  EXPECT_THAT(seen, testing::ElementsAre("kept", "other"));
}

}  // namespace
}  // namespace lechwe
