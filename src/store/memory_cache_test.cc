#include "store/memory_cache.h"

#include <gtest/gtest.h>

#include <thread>

#include "base/seeded_random.h"

namespace lechwe {
namespace {

std::shared_ptr<const Buffer> Block(size_t size, uint64_t tag = 0) {
  auto block = std::make_shared<Buffer>();
  StoreUnaligned(block->Extend(size), tag);
  return block;
}

TEST(MemoryCacheTest, FindsByObjectAndOffsetAndKeepsTheFirstBlock) {
  MemoryCache cache(1 << 20);
  const uint64_t object = cache.NewObjectId();
  const auto block = Block(100);
  cache.Insert(object, 7, block);
  const uint64_t bytes = cache.bytes();
  cache.Insert(object, 7, Block(200));
  EXPECT_EQ(cache.bytes(), bytes);
  EXPECT_EQ(cache.Find(object, 7), block);
  EXPECT_EQ(cache.Find(object, 8), nullptr);
  EXPECT_EQ(cache.Find(cache.NewObjectId(), 7), nullptr);
}

TEST(MemoryCacheTest, ABlockInUseOutlivesAScan) {
  MemoryCache cache(100'000);
  cache.Insert(1, 0, Block(10'000));
  for (uint64_t offset = 0; offset < 100; ++offset) {
    ASSERT_NE(cache.Find(1, 0), nullptr);
    cache.Insert(2, offset, Block(10'000));
  }
  EXPECT_EQ(cache.Find(2, 0), nullptr);
  EXPECT_NE(cache.Find(2, 99), nullptr);
}

TEST(MemoryCacheTest, AnOversizedBlockEvictsNothing) {
  MemoryCache cache(1000);
  cache.Insert(1, 0, Block(100));
  cache.Insert(1, 1, Block(1000));
  EXPECT_NE(cache.Find(1, 0), nullptr);
  EXPECT_EQ(cache.Find(1, 1), nullptr);
}

TEST(MemoryCacheTest, ShardsFillEvenly) {
  constexpr uint64_t kCapacity = uint64_t{1} << 30;
  constexpr uint64_t kPage = 16 << 10;
  MemoryCache cache(kCapacity);
  const auto block = Block(kPage);
  constexpr uint64_t kBlocks = kCapacity / kPage * 9 / 10;
  for (uint64_t i = 0; i < kBlocks; ++i) cache.Insert(i % 50, i / 50 * kPage, block);
  EXPECT_EQ(block.use_count(), kBlocks + 1);
}

TEST(MemoryCacheTest, ThreadsGetTheRightBlocksWithinTheCapacity) {
  constexpr uint64_t kCapacity = 200'000;
  MemoryCache cache(kCapacity);
  std::vector<std::jthread> threads(4);
  for (uint64_t seed = 0; std::jthread& thread : threads) {
    thread = std::jthread([&, seed = seed++] {
      SeededRandom random(seed);
      for (int i = 0; i < 20'000; ++i) {
        const uint64_t key = random.Next() % 300;
        if (const auto block = cache.Find(key % 7, key)) {
          ASSERT_EQ(LoadUnaligned<uint64_t>(block->data()), key);
        } else {
          cache.Insert(key % 7, key, Block(8 + (key * 10), key));
          ASSERT_LE(cache.bytes(), kCapacity);
        }
      }
    });
  }
}

}  // namespace
}  // namespace lechwe
