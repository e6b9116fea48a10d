#include "store/memory_cache.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <mutex>
#include <shared_mutex>

namespace lechwe {
namespace {

constexpr uint64_t kMinShardBytes = uint64_t{32} << 20;
constexpr uint64_t kMaxShards = 64;

// What a block costs beyond its capacity: slack, control block, map slot and place in the clock.
constexpr uint64_t kBlockOverhead = Buffer::kSlack + 192;

using Key = std::pair<uint64_t, uint64_t>;

uint64_t ChargeFor(const Buffer& block) { return block.capacity() + kBlockOverhead; }

}  // namespace

// CLOCK eviction: a hit only marks its block, so it needs no exclusive lock. The hand passes over a marked
// block once. Aligned so that two shards' locks never share a cache line.
class alignas(64) MemoryCache::Shard {
 public:
  explicit Shard(uint64_t capacity) : capacity_(capacity) {}

  std::shared_ptr<const Buffer> Find(Key key) {
    const std::shared_lock lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end()) return nullptr;
    const std::atomic_ref used(found->second.used);
    if (!used.load(std::memory_order_relaxed)) used.store(true, std::memory_order_relaxed);
    return found->second.block;
  }

  void Insert(Key key, std::shared_ptr<const Buffer> block) {
    const uint64_t charge = ChargeFor(*block);
    if (charge > capacity_) return;
    std::vector<std::shared_ptr<const Buffer>> evicted;  // Freed after the lock is released.
    const std::scoped_lock lock(mutex_);
    if (entries_.contains(key)) return;
    while (bytes_ + charge > capacity_) evicted.push_back(Evict());
    entries_.emplace(key, Entry{.block = std::move(block)});
    clock_.push_back(key);
    bytes_ += charge;
  }

  uint64_t bytes() const {
    const std::shared_lock lock(mutex_);
    return bytes_;
  }

 private:
  struct Entry {
    std::shared_ptr<const Buffer> block;
    bool used = false;  // Accessed atomically under the shared lock.
  };

  std::shared_ptr<const Buffer> Evict() {
    while (true) {
      const auto candidate = entries_.find(clock_.front());
      clock_.pop_front();
      if (std::exchange(candidate->second.used, false)) {
        clock_.push_back(candidate->first);
        continue;
      }
      auto block = std::move(candidate->second.block);
      entries_.erase(candidate);
      bytes_ -= ChargeFor(*block);
      return block;
    }
  }

  const uint64_t capacity_;
  mutable std::shared_mutex mutex_;  // Guards the rest.
  absl::flat_hash_map<Key, Entry> entries_;
  std::deque<Key> clock_;  // Every key once. The hand is at the front.
  uint64_t bytes_ = 0;
};

MemoryCache::MemoryCache(uint64_t capacity_bytes) {
  shards_.resize(std::bit_floor(std::clamp<uint64_t>(capacity_bytes / kMinShardBytes, 1, kMaxShards)));
  for (auto& shard : shards_) shard = std::make_unique<Shard>(capacity_bytes / shards_.size());
}

MemoryCache::~MemoryCache() = default;

std::shared_ptr<const Buffer> MemoryCache::Find(uint64_t object, uint64_t offset) {
  return ShardOf(object, offset).Find({object, offset});
}

void MemoryCache::Insert(uint64_t object, uint64_t offset, std::shared_ptr<const Buffer> block) {
  ShardOf(object, offset).Insert({object, offset}, std::move(block));
}

uint64_t MemoryCache::bytes() const {
  uint64_t total = 0;
  for (const auto& shard : shards_) total += shard->bytes();
  return total;
}

MemoryCache::Shard& MemoryCache::ShardOf(uint64_t object, uint64_t offset) {
  // Not Abseil's hash, which differs between runs: what is evicted must repeat from a seed.
  constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
  const uint64_t hash = ((object * kOdd) + offset) * kOdd;
  return *shards_[(hash >> 48) & (shards_.size() - 1)];
}

}  // namespace lechwe
