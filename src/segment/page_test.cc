#include "segment/page.h"

#include <hwy/targets.h>

#include <numeric>
#include <set>

#include "base/testing.h"
#include "schema/testing.h"
#include "segment/page_writer.h"

namespace lechwe {
namespace {

// A page of given values, beside them.
class ModelPage {
 public:
  ModelPage(Layout layout, std::vector<Value> values) : layout_(layout), values_(std::move(values)) {
    const Column column = ToColumn(layout, values_);
    std::vector<uint32_t> rows(values_.size());
    std::ranges::iota(rows, 0);
    Buffer written;
    zone_ = PageWriter(column, Access::kScans).Write(rows, written);
    bytes_ = Buffer(written.view());  // With no more than its slack, for the sanitizers to see overruns.
  }

  Page page() const { return {bytes_.data(), values_.size(), zone_, column_}; }
  const std::vector<Value>& values() const { return values_; }
  const Buffer& bytes() const { return bytes_; }

  void ExpectReads(const Selection& selection) const {
    Column read(layout_);
    page().Read(selection, read);
    ASSERT_EQ(read.size(), selection.count());
    size_t i = 0;
    for (const uint32_t row : selection.rows()) {
      ASSERT_TRUE(IsIdentical(read.ValueAt(i++), values_[row])) << "row " << row;
    }
    if (!page().IsWorthCoding(selection)) return;
    Column entries = ToColumn(layout_, {"left by an earlier page"});
    PageArray<uint32_t> codes;
    page().ReadCoded(selection, entries, codes.data());
    i = 0;
    for (const uint32_t row : selection.rows()) {
      ASSERT_TRUE(entries.ValueAt(codes[i++]) == values_[row]) << "row " << row;
    }
  }

  void ExpectFilters(const ModelPredicate& model, Selection& selection) const {
    std::vector<uint32_t> expected;
    for (const uint32_t row : selection.rows()) {
      if (model.passes(values_[row])) expected.push_back(row);
    }
    const Coverage coverage = model.predicate.Covers(zone_);
    ASSERT_TRUE(coverage == Coverage::kSome ||
                expected.size() == (coverage == Coverage::kAll ? selection.count() : 0));
    page().Filter(model.predicate, selection);
    ASSERT_TRUE(std::ranges::equal(selection.rows(), expected));
  }

 private:
  Layout layout_;
  std::vector<Value> values_;
  StoredColumn column_{.type = kTypeOfEachLayout[std::to_underlying(layout_)]};
  Zone zone_;
  Buffer bytes_;
};

void SelectAtRandom(Rng& rng, size_t rows, Selection& selection) {
  const uint64_t one_in = std::array{1, 2, 10, 40, 700}[rng() % 5];
  PageBits bits;
  FillBits(rows, bits.data(), [&](size_t /*row*/) { return rng() % one_in == 0; });
  SetBit(bits.data(), rng() % rows);
  selection.SelectAll(rows);
  selection.Intersect(bits.data());
}

class PageTest : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

TEST_P(PageTest, EveryEncodingReadsAndFiltersAsTheValuesDo) {
  std::set<Encoding> met;
  Selection selection;
  for (uint64_t seed = 0; seed < 320 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Rng rng(seed + GetParam());
    const Layout layout = kTypeOfEachLayout[seed % kTypeOfEachLayout.size()].layout();
    const size_t rows = std::array<size_t, 4>{1 + (rng() % 70), 1 + (rng() % 2000), 1 + (rng() % 2000),
                                              kMaxPageRows}[rng() % 4];
    const ModelPage model(layout, RandomValues(rng, layout, rows, true));
    if (const std::optional<Block> block = model.page().block()) met.insert(block->encoding());
    selection.SelectAll(rows);
    model.ExpectReads(selection);
    for (int round = 0; round < 5; ++round) {
      SelectAtRandom(rng, rows, selection);
      model.ExpectReads(selection);
      model.ExpectFilters(RandomPredicate(rng, 1, layout, model.values()), selection);
    }
  }
  EXPECT_EQ(met.size(), std::to_underlying(Encoding::kZstd) + 1) << "some encoding was never chosen";
}

TEST_P(PageTest, PacksEveryWidthAlikeOnEveryTarget) {
  Rng rng(1);
  Selection selection;
  for (size_t width = 0; width <= 128; ++width) {
    SCOPED_TRACE(width);
    const Layout layout = width <= 32 ? Layout::kInt32 : width <= 64 ? Layout::kInt64 : Layout::kInt128;
    const ValueMaker make(rng, layout);
    std::vector<Value> values(500 + width);
    for (Value& value : values) {
      value = make(width == 0 ? 0 : ((UInt128{rng()} << 64) | rng()) >> (128 - width));
    }
    const ModelPage model(layout, values);
    SelectAtRandom(rng, values.size(), selection);
    model.ExpectReads(selection);
    model.ExpectFilters(RandomPredicate(rng, 1, layout, values), selection);

    hwy::SetSupportedTargetsForTest(0);
    EXPECT_EQ(ModelPage(layout, values).bytes().view(), model.bytes().view());
    hwy::SetSupportedTargetsForTest(GetParam());
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, PageTest, testing::ValuesIn(kernels::RunnableTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

double BitsPerValue(Layout layout, const std::function<Value(int)>& value_of) {
  std::vector<Value> values;
  for (size_t row = 0; row < kMaxPageRows; ++row) values.push_back(value_of(static_cast<int>(row)));
  return 8.0 * static_cast<double>(ModelPage(layout, values).bytes().size()) / kMaxPageRows;
}

TEST(FloatPageTest, SingleRowsAreFoundAmongManyExceptions) {
  std::vector<Value> values;
  for (size_t row = 0; row < kMaxPageRows; ++row)
    values.emplace_back(static_cast<double>(row) / (row % 10 == 1 ? 7 : 1));
  const ModelPage model(Layout::kDouble, values);
  ASSERT_EQ(model.page().block().transform(&Block::encoding), Encoding::kAlp);
  for (uint32_t row = 0; row < kMaxPageRows; ++row) {
    Column read(Layout::kDouble);
    model.page().Read(Picks({&row, 1}), read);
    ASSERT_TRUE(read.ValueAt(0) == values[row]) << row;
  }
}

TEST(PageSizeTest, CommonPatternsStaySmall) {
  Rng rng(1);
  EXPECT_LT(BitsPerValue(Layout::kDouble, [](int row) { return row / 8.0; }), 1);
  EXPECT_LT(BitsPerValue(Layout::kInt64, [](int row) { return Int128{1'700'000'000'000} + (row * 60'000); }),
            0.5);
  EXPECT_LT(BitsPerValue(Layout::kInt32, [&](int /*row*/) { return Int128{100} * (rng() % 50); }), 6.1);
  EXPECT_LT(BitsPerValue(Layout::kInt64, [](int row) { return Int128{Hash(int64_t{row / 1000}) / 2}; }), 0.7);
  EXPECT_LT(
      BitsPerValue(Layout::kDouble, [&](int /*row*/) { return static_cast<double>(rng() % 100'000) / 100; }),
      17.1);
  EXPECT_LT(BitsPerValue(Layout::kBytes,
                         [&](int /*row*/) { return std::string(20, static_cast<char>(rng() % 4)); }),
            2.3);
  EXPECT_LT(
      BitsPerValue(Layout::kBytes, [](int row) { return std::format("https://example.com/item/{}", row); }),
      70);
}

}  // namespace
}  // namespace lechwe
