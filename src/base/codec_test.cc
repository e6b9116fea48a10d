#include "base/codec.h"

#include <limits>

#include "base/distinct_sketch.h"
#include "base/hash.h"
#include "base/testing.h"

namespace lechwe {
namespace {

using namespace std::string_view_literals;

struct Early {
  static constexpr std::string_view kMagic = "TEST";
  uint32_t count = 0;
  std::vector<std::variant<std::monostate, Int128, double, std::string>> values;

  auto Fields(this auto& self) { return std::tie(self.count, self.values); }
};

struct Later : Early {
  std::optional<std::map<std::string, int8_t>> added;

  auto Fields(this auto& self) { return std::tie(self.count, self.values, self.added); }
};

TEST(CodecTest, BytesAreAsDocumented) {
  EXPECT_EQ(Encode(Early{300, {{}, Int128{-2}, "hi"}}).view(), "\2\xac\2\3\0\1\3\3\2hi"sv);
}

TEST(CodecTest, RoundTripsLimits) {
  using Limits = std::numeric_limits<Int128>;
  const Later written{{UINT32_MAX, {Limits::min(), Limits::max(), 0.1, std::string(200, '\0')}},
                      {{{"a", -128}}}};
  const auto read = Must(Unseal<Later>(Seal(written).view()));
  EXPECT_TRUE(read.Fields() == written.Fields());
}

TEST(CodecTest, AllByteStringsAreStoredAlike) {
  const Buffer bytes = Encode(Buffer("a\0b"sv));
  EXPECT_EQ(bytes.view(), Encode("a\0b"sv).view());
  EXPECT_EQ(Must(Decode<std::string>(bytes.view())), "a\0b"sv);
  EXPECT_EQ(Must(Decode<Buffer>(bytes.view())).view(), "a\0b"sv);
  EXPECT_EQ(Must(Decode<std::string_view>(bytes.view())).data(), bytes.data() + 1);
}

TEST(CodecTest, ANumberIsStoredAlikeInEveryWidth) {
  for (const int64_t value : {INT64_MIN, int64_t{-65}, int64_t{0}, int64_t{64}, INT64_MAX}) {
    EXPECT_EQ(Encode(value).view(), Encode(Int128{value}).view());
    EXPECT_EQ(Must(Decode<int64_t>(Encode(value).view())), value);
  }
}

TEST(CodecTest, ReadsWhatAnEarlierReleaseWroteAndRefusesALaterOne) {
  const auto read = Must(Decode<Later>(Encode(Early{7}).view()));
  EXPECT_EQ(read.count, 7);
  EXPECT_FALSE(read.added.has_value());
  EXPECT_THAT(Decode<Early>(Encode(Later{}).view()), FailsWith(ErrorKind::kCorrupt, "later release"));
}

TEST(CodecTest, RefusesEveryPrefixAndAnotherObject) {
  const Buffer bytes = Encode(Early{1, {1.5, "text"}});
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(Decode<Early>(bytes.view().substr(0, size))) << size;
  }
  EXPECT_THAT(Unseal<Early>(Seal(Early{1}).view(), ChecksumOfSealed(Seal(Early{2}).view())),
              FailsWith(ErrorKind::kCorrupt, "not the one"));
}

TEST(DistinctSketchTest, EstimatesAMergeOfOverlappingHalves) {
  for (const int64_t count : {0, 1, 10, 300, 5'000, 200'000}) {
    DistinctSketch low;
    DistinctSketch high;
    for (int64_t value = 0; value < count; ++value) {
      if (value < count * 2 / 3) low.Add(Hash(value));
      if (value >= count / 3) high.Add(Hash(value));
    }
    low.Merge(high);
    EXPECT_NEAR(low.Estimate(), count, 0.2 * count);
  }
}

}  // namespace
}  // namespace lechwe
