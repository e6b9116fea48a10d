#include "schema/key_encoding.h"

#include <numeric>

#include "base/testing.h"
#include "schema/testing.h"

namespace lechwe {
namespace {

using namespace std::string_literals;

std::string KeyOf(const std::vector<Type>& types, const std::vector<Value>& values, bool nullable = false) {
  Schema schema;
  RowBatch row;
  for (size_t i = 0; i < types.size(); ++i) {
    schema.key.push_back(schema.AddColumn({.type = types[i], .nullable = nullable}));
    row.push_back(ToColumn(types[i].layout(), {values[i]}));
  }
  return std::string(KeyEncoder(schema, schema.key).EncodeRows(row).At<std::string_view>(0));
}

TEST(KeyEncodingTest, BytesAreKudus) {
  const Type text{TypeKind::kVarchar, 0, 0, 10};
  EXPECT_EQ(KeyOf({{TypeKind::kInt}, {TypeKind::kTinyInt}}, {Int128{258}, Int128{-1}}),
            "\x80\0\x01\x02\x7f"s);
  EXPECT_EQ(KeyOf({{TypeKind::kDecimal, 3, 1}}, {Int128{-2}}), "\x7f\xff\xff\xfe"s);
  EXPECT_EQ(KeyOf({text, text}, {"a\0b"s, "c\0"s}), "a\0\1b\0\0c\0"s);
  EXPECT_EQ(KeyOf({text, text}, {{}, "c"s}, true), "\0\1c"s);
}

TEST(KeyEncodingTest, BucketHashIsKudus) {
  EXPECT_EQ(MurmurHash64("ab", 0), 7115271465109541368U);
  EXPECT_EQ(MurmurHash64("abcdefg", 0), 2601573339036254301U);
  EXPECT_EQ(MurmurHash64("quick brown fox", 42), 3575930248840144026U);
}

TEST(KeyEncodingTest, SortsAsTheValuesDoAndKeepsTiesInOrder) {
  constexpr size_t kRows = 700;
  for (uint64_t seed = 0; seed < 150; ++seed) {
    Rng rng(seed);
    Schema schema;
    RowBatch batch;
    std::vector<std::vector<Value>> rows(kRows);
    while (schema.key.size() <= seed % 3) {
      const Type type = kTypeOfEachLayout[rng() % kTypeOfEachLayout.size()];
      if (IsFloatLayout(type.layout())) continue;
      const bool nullable = rng() % 2 == 0;
      schema.key.push_back(schema.AddColumn({.type = type, .nullable = nullable}));
      const std::vector<Value> values = RandomValues(rng, type.layout(), kRows, nullable);
      batch.push_back(ToColumn(type.layout(), values));
      for (size_t row = 0; row < kRows; ++row) rows[row].push_back(values[row]);
    }
    std::vector<uint32_t> order(kRows);
    std::ranges::iota(order, 0);
    std::vector<uint32_t> expected = order;
    std::ranges::stable_sort(expected, [&](uint32_t a, uint32_t b) { return rows[a] < rows[b]; });
    SortByKey(KeyEncoder(schema, schema.key).EncodeRows(batch), order);
    ASSERT_EQ(order, expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace lechwe
