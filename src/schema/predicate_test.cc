#include "schema/predicate.h"

#include "base/testing.h"
#include "schema/testing.h"

namespace lechwe {
namespace {

std::vector<bool> Verdicts(const Predicate& predicate, const Column& values) {
  std::vector<uint64_t> words(WordsFor(values.size()));
  predicate.Test(values, words.data());
  std::vector<bool> verdicts;
  for (size_t row = 0; row < values.size(); ++row) verdicts.push_back(TestBit(words.data(), row));
  return verdicts;
}

TEST(PredicateTest, AbsorbingIsConjunction) {
  size_t absorbed = 0;
  for (uint64_t seed = 0; seed < 600; ++seed) {
    Rng rng(seed);
    const Layout layout = kTypeOfEachLayout[seed % kTypeOfEachLayout.size()].layout();
    const std::vector<Value> values = RandomValues(rng, layout, 200, false);
    ModelPredicate first = RandomPredicate(rng, 1, layout, values);
    const ModelPredicate second = RandomPredicate(rng, 1, layout, values);
    if (!first.predicate.Absorb(second.predicate)) continue;
    ++absorbed;
    std::vector<bool> expected;
    for (const Value& value : values) expected.push_back(first.passes(value) && second.passes(value));
    ASSERT_EQ(Verdicts(first.predicate, ToColumn(layout, values)), expected) << "seed " << seed;
    ASSERT_EQ(first.predicate.matches_null(), first.passes({}) && second.passes({})) << "seed " << seed;
  }
  EXPECT_GT(absorbed, 200);
}

// Keys are every `spacing`-th number, and the values between them are not.
double ShareOfStrangersPassing(int64_t count, int64_t spacing) {
  std::vector<std::vector<int64_t>> keys(2);
  Column members(Layout::kInt64);
  Column strangers(Layout::kInt64);
  for (int64_t i = 0; i < count; ++i) {
    keys[i % 2].push_back((i - 5) * spacing);
    members.Append((i - 5) * spacing);
    strangers.Append(((i - 5) * spacing) + 1);
  }
  const Predicate predicate = Predicate::AmongKeys(1, keys);
  EXPECT_THAT(Verdicts(predicate, members), testing::Each(true));
  return static_cast<double>(std::ranges::count(Verdicts(predicate, strangers), true)) /
         static_cast<double>(count);
}

TEST(PredicateTest, JoinKeysAreExactWhenDenseOrFewAndCloseOtherwise) {
  EXPECT_EQ(ShareOfStrangersPassing(10'000, 3), 0);
  EXPECT_EQ(ShareOfStrangersPassing(10, int64_t{1} << 59), 0);
  EXPECT_LT(ShareOfStrangersPassing(10'000, int64_t{1} << 40), 0.015);
}

TEST(PredicateTest, NoJoinKeysPruneEverything) {
  EXPECT_EQ(Predicate::AmongKeys(1, {}).Covers({Int128{0}, Int128{9}, 1}), Coverage::kNone);
}

}  // namespace
}  // namespace lechwe
