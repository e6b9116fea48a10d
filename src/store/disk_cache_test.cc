#include "store/disk_cache.h"

#include <random>

#include "base/simulated_environment.h"
#include "base/testing.h"

namespace lechwe {
namespace {

constexpr uint64_t kSize = 8192;

std::string BytesOf(std::string_view key) {
  std::string bytes(key);
  for (char mark = 'A'; bytes.size() < kSize; ++mark) bytes += mark + bytes;
  return bytes.substr(0, kSize);
}

class DiskCacheTest : public testing::Test {
 protected:
  void Open(uint64_t entries) { cache_ = DiskCache::Open(machine_->get(), "db/cache", entries * kSize); }
  void OpenOnNewMachine(uint64_t seed, uint64_t entries) {
    cache_.reset();
    machine_.emplace(seed);
    Open(entries);
  }
  SimulatedDisk& disk() { return machine_->disk(); }

  bool Put(const std::string& key, Worth worth = Worth::kData) {
    return cache_->Put(key, {0, kSize, worth}, BytesOf(key), DiskCache::Source::kReader);
  }
  bool Read(const std::string& key, uint64_t offset = 0, uint64_t size = kSize) {
    const std::string expected = BytesOf(key).substr(offset, size);
    const auto read =
        cache_->Read(key, {offset, size}, [&](std::string_view bytes) { return bytes == expected; });
    return read && read->view() == expected;
  }
  // As a query does.
  void Scan(std::string_view table, int entries, Worth worth = Worth::kData) {
    for (int i = 0; i < entries; ++i) {
      const std::string key = std::format("{}{}", table, i);
      if (!Read(key)) Put(key, worth);
    }
  }
  int CountKept(std::string_view table, int entries) {
    int kept = 0;
    for (int i = 0; i < entries; ++i) kept += cache_->Has(std::format("{}{}", table, i), {0, kSize}) ? 1 : 0;
    return kept;
  }
  uint64_t BytesOnDisk() {
    uint64_t bytes = 0;
    for (const DirectoryEntry& file : Must(disk().List("db/cache"))) bytes += file.size;
    return bytes;
  }

  std::optional<SimulatedEnvironment> machine_{1};
  std::unique_ptr<DiskCache> cache_;
};

TEST_F(DiskCacheTest, FindsWhatLiesWithinOnePutAfterARestart) {
  Open(10);
  const std::string bytes = BytesOf("a");
  for (const uint64_t offset : {1000, 1500, 4000}) {
    ASSERT_TRUE(cache_->Put("a", {offset, 1000}, bytes.substr(offset, 1000), DiskCache::Source::kWriter));
  }
  Must(disk().WriteNewFile("db/cache/notes@home", "not ours"));
  Open(10);
  EXPECT_TRUE(Read("a", 1000, 1000));
  EXPECT_TRUE(Read("a", 1600, 900));
  EXPECT_TRUE(Read("a", 4999, 1));
  EXPECT_FALSE(Read("a", 999, 2));
  EXPECT_FALSE(Read("a", 2400, 101));
  EXPECT_FALSE(Read("b", 1000, 1));
  Open(0);
  EXPECT_EQ(BytesOnDisk(), std::string_view("not ours").size());
}

TEST_F(DiskCacheTest, DamageIsAMissAndIsMended) {
  Open(10);
  const std::vector<std::function<void(const Path&)>> damages = {
      [&](const Path& path) { disk().FlipByte(path, 77); },
      [&](const Path& path) { disk().CutFile(path, 100); },
      [&](const Path& path) { Must(disk().Remove(path)); }};
  for (const auto& damage : damages) {
    ASSERT_TRUE(Put("a"));
    damage("db/cache" / Path(Must(disk().List("db/cache")).front().name));
    EXPECT_FALSE(Read("a"));
    EXPECT_EQ(cache_->bytes(), 0);
    EXPECT_EQ(BytesOnDisk(), 0);
  }
  Must(disk().RemoveTree("db/cache"));
  EXPECT_TRUE(Put("a"));
  EXPECT_TRUE(Read("a"));
}

TEST_F(DiskCacheTest, OneBigScanDisplacesNothingThatWasUsed) {
  Open(100);
  Scan("index", 20, Worth::kIndex);
  Scan("hot", 50);
  Scan("big", 1000);
  EXPECT_EQ(CountKept("index", 20), 20);
  EXPECT_EQ(CountKept("hot", 50), 50);
  Open(100);
  Scan("other", 1000);
  EXPECT_EQ(CountKept("index", 20), 20);
  EXPECT_EQ(CountKept("hot", 50), 50);
  EXPECT_LE(BytesOnDisk(), 100 * kSize);
}

TEST_F(DiskCacheTest, WhatIsReadAgainTakesThePlaceOfWhatIsNot) {
  Open(100);
  Scan("old", 100);
  Scan("old", 100);
  Scan("small", 15);
  EXPECT_EQ(CountKept("small", 15), 15);
  for (int pass = 0; pass < 3; ++pass) Scan("new", 60);
  EXPECT_EQ(CountKept("new", 60), 60);
}

TEST_F(DiskCacheTest, IndexesGiveWayOnlyToIndexes) {
  Open(10);
  Scan("data", 10, Worth::kAskedFor);
  ASSERT_TRUE(cache_->Has("data0", {0, 1, Worth::kIndex}));
  Scan("index", 9, Worth::kIndex);
  EXPECT_FALSE(Put("more", Worth::kAskedFor));
  EXPECT_EQ(CountKept("data", 10), 1);
  EXPECT_TRUE(Put("more", Worth::kIndex));
  EXPECT_EQ(CountKept("index", 9), 9);
}

TEST_F(DiskCacheTest, GivesRoomBackToAFullDisk) {
  Open(100);
  Scan("a", 40);
  disk().FillAfter(1);
  EXPECT_FALSE(Put("b"));
  EXPECT_EQ(CountKept("a", 40), 35);
  EXPECT_EQ(BytesOnDisk(), 35 * kSize);
  disk().GiveRoom();
  Scan("c", 40);
  EXPECT_EQ(BytesOnDisk(), 35 * kSize);
  machine_->clock().Advance(61'000'000);
  Scan("d", 40);
  EXPECT_EQ(CountKept("d", 40), 40);
}

TEST_F(DiskCacheTest, StaysBoundedAndUsableAfterACrashAnywhere) {
  for (uint64_t point = 0;; ++point) {
    OpenOnNewMachine(point, 6);
    disk().FailAllAfter(point);
    std::mt19937_64 rng(1);
    for (int step = 0; step < 40; ++step) {
      const std::string key = std::format("k{}", rng() % 12);
      if (rng() % 8 == 0) {
        cache_->Forget(key);
      } else if (!Read(key)) {
        Put(key, static_cast<Worth>(rng() % 3));
      }
    }
    if (!disk().has_failed()) break;
    disk().Crash();
    Open(6);
    Scan("k", 6, Worth::kIndex);
    ASSERT_LE(BytesOnDisk(), 6 * kSize) << point;
    ASSERT_TRUE(Read("k5")) << point;
  }
}

}  // namespace
}  // namespace lechwe
