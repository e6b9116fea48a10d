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

TEST(MemoryCacheTest, KeepsTheFirstBlockUntilItsObjectGoes) {
  MemoryCache cache(1 << 20);
  const auto block = Block(100);
  {
    const MemoryCache::Object object(cache, 9);
    object.Insert(7, block);
    const uint64_t bytes = cache.bytes();
    object.Insert(7, Block(200));
    EXPECT_EQ(cache.bytes(), bytes);
    EXPECT_EQ(object.Find(7), block);
    EXPECT_EQ(object.Find(8), nullptr);
    EXPECT_EQ(MemoryCache::Object(cache, 9).Find(7), nullptr);
  }
  EXPECT_EQ(cache.bytes(), 0);
  EXPECT_EQ(block.use_count(), 1);
}

TEST(MemoryCacheTest, ABlockInUseOutlivesAScan) {
  MemoryCache cache(100'000);
  const MemoryCache::Object hot(cache, 1);
  const MemoryCache::Object scanned(cache, 100);
  hot.Insert(0, Block(10'000));
  for (size_t block = 0; block < 100; ++block) {
    ASSERT_NE(hot.Find(0), nullptr);
    scanned.Insert(block, Block(10'000));
  }
  EXPECT_EQ(scanned.Find(0), nullptr);
  EXPECT_NE(scanned.Find(99), nullptr);
}

TEST(MemoryCacheTest, AnOversizedBlockEvictsNothing) {
  MemoryCache cache(1000);
  const MemoryCache::Object object(cache, 2);
  object.Insert(0, Block(100));
  object.Insert(1, Block(1000));
  EXPECT_NE(object.Find(0), nullptr);
  EXPECT_EQ(object.Find(1), nullptr);
}

TEST(MemoryCacheTest, AnEvictedBlockIsFreedOnlyAfterThoseWhoSawIt) {
  MemoryCache cache(1000);
  const MemoryCache::Object object(cache, 10);
  auto block = Block(600);
  const std::weak_ptr<const Buffer> watched = block;
  object.Insert(0, std::move(block));
  {
    const MemoryCache::Reading reading(cache);
    for (size_t other = 1; other < 9; ++other) object.Insert(other, Block(600));
    EXPECT_EQ(object.Peek(0), nullptr);
    EXPECT_FALSE(watched.expired());
  }
  object.Insert(9, Block(600));
  EXPECT_TRUE(watched.expired());
}

TEST(MemoryCacheTest, ThreadsGetTheRightBlocksWithinTheCapacity) {
  constexpr uint64_t kCapacity = 200'000;
  MemoryCache cache(kCapacity);
  const MemoryCache::Object object(cache, 300);
  std::vector<std::jthread> threads(4);
  for (uint64_t seed = 0; std::jthread& thread : threads) {
    thread = std::jthread([&, seed = seed++] {
      SeededRandom random(seed);
      for (int i = 0; i < 20'000; ++i) {
        const uint64_t key = random.Next() % 300;
        const auto block = object.Find(key);
        ASSERT_TRUE(!block || LoadUnaligned<uint64_t>(block->data()) == key);
        const MemoryCache::Reading reading(cache);
        const char* bytes = object.Peek(key);
        object.Insert((key + 1) % 300, Block(8 + (key * 10), (key + 1) % 300));
        ASSERT_TRUE(bytes == nullptr || LoadUnaligned<uint64_t>(bytes) == key);
        ASSERT_LE(cache.bytes(), kCapacity);
      }
    });
  }
}

TEST(MemoryCacheTest, BlocksOfALargeCacheOutliveEvictionAndTheCache) {
  constexpr size_t kBlocks = 100;
  const auto text_of = [](size_t block) { return std::string(400'000 + block, static_cast<char>(block)); };
  std::vector<std::shared_ptr<const Buffer>> held;
  {
    MemoryCache cache(20 << 20);
    const MemoryCache::Object object(cache, kBlocks);
    for (size_t block = 0; block < kBlocks; ++block) {
      object.Insert(block, held.emplace_back(cache.MakeBlock(Buffer(text_of(block)))));
    }
    EXPECT_LE(cache.bytes(), 20 << 20);
  }
  for (size_t block = 0; block < kBlocks; ++block) EXPECT_TRUE(held[block]->view() == text_of(block));
}

}  // namespace
}  // namespace lechwe
