#include "store/huge_page_pool.h"

#include <algorithm>
#include <cstring>
#include <random>
#include <span>
#include <vector>

#include "base/testing.h"

namespace lechwe {
namespace {

TEST(HugePagePoolTest, StretchesKeepTheirBytesAndJoinAgain) {
  constexpr size_t kBytes = 4 * HugePagePool::kPageBytes;
  HugePagePool pool(kBytes);
  std::mt19937_64 rng(1);
  std::vector<std::span<char>> taken;
  const auto mark_of = [](std::span<char> stretch) { return static_cast<char>(stretch.size() | 1); };
  const auto give_one = [&] {
    std::swap(taken[rng() % taken.size()], taken.back());
    const std::span<char> stretch = taken.back();
    EXPECT_TRUE(std::string_view(stretch) == std::string(stretch.size(), mark_of(stretch)));
    pool.Give(stretch.data(), stretch.size());
    taken.pop_back();
  };
  for (int round = 0; round < 600; ++round) {
    const size_t size = 1 + (rng() % (round % 20 == 0 ? kBytes / 2 : 300'000));
    char* start = nullptr;
    while ((start = pool.Take(size)) == nullptr) give_one();
    std::memset(start, mark_of(taken.emplace_back(start, size)), size);
  }
  while (!taken.empty()) give_one();
  EXPECT_NE(pool.Take(kBytes), nullptr);
  EXPECT_EQ(pool.Take(1), nullptr);
}

}  // namespace
}  // namespace lechwe
