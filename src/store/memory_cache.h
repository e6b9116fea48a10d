#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "base/buffer.h"

namespace lechwe {

class HugePagePool;

// Blocks of immutable objects, within a capacity. Thread-safe. A hit takes no lock, and writes nothing that
// another thread reads. An evicted block stays valid for those who use it, and no longer counts.
class MemoryCache {
  struct Slot;

 public:
  class Object;
  class Reading;

  explicit MemoryCache(uint64_t capacity_bytes) : capacity_(capacity_bytes) {}

  // The memory in use, bookkeeping included. Never above the capacity.
  uint64_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
  // Whether a block of this size would be kept, and whether without evicting another.
  bool CanHold(uint64_t size) const { return size + kBlockOverhead <= capacity_; }
  bool HasRoomFor(uint64_t size) const { return CanHold(bytes() + size); }

  // The same bytes in the memory that suits a block best. They may outlive the cache.
  std::shared_ptr<const Buffer> MakeBlock(Buffer bytes);

 private:
  static constexpr uint64_t kBlockOverhead = Buffer::kSlack + 128;
  static constexpr size_t kStripes = 32;

  struct Entry {
    std::shared_ptr<const Buffer> block;
    Slot* slot;
  };
  using Entries = std::list<Entry>;

  struct Slot {
    std::atomic<const char*> bytes = nullptr;
    std::atomic<const Entry*> entry = nullptr;
    Entries::iterator place;  // Guarded by the mutex.
    std::atomic<bool> is_used = false;
    std::atomic<uint32_t> misses = 0;
  };

  // Counts the Readings of some threads, by the parity of the epoch in which each began.
  struct alignas(64) Stripe {
    std::array<std::atomic<uint32_t>, 2> readings{};
  };

  // These require the mutex.
  void Remove(Slot& slot, Entries& removed);
  void EvictOne();
  void CollectUnread(Entries& unread);

  const uint64_t capacity_;
  std::atomic<uint32_t> epoch_ = 0;
  std::array<Stripe, kStripes> stripes_;

  std::mutex mutex_;  // Guards the rest, and changes to slots.
  std::atomic<uint64_t> bytes_ = 0;
  std::shared_ptr<HugePagePool> pool_;  // Null until the cache is large.
  Entries clock_;  // The hand is at the front. It passes over a block that was used since it last came by.
  // Evicted in this epoch and in the one before. A Reading may still see these.
  Entries evicted_;
  Entries evicted_earlier_;
};

// While this lives, no block that its thread has seen is freed. It blocks nobody.
class MemoryCache::Reading {
 public:
  explicit Reading(MemoryCache& cache);
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading() { count_.fetch_sub(1); }

 private:
  std::atomic<uint32_t>& count_;
};

// The numbered blocks of one object, which leave the cache with it. The cache outlives it.
class MemoryCache::Object {
 public:
  Object(MemoryCache& cache, size_t blocks) : cache_(cache), slots_(blocks) {}
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object();

  MemoryCache& cache() const { return cache_; }

  // Null on a miss.
  std::shared_ptr<const Buffer> Find(size_t block) const;

  // The same with no reference count. The bytes may be read only under a Reading that began earlier.
  const char* Peek(size_t block) const {
    Slot& slot = slots_[block];
    if (!slot.is_used.load(std::memory_order_relaxed)) slot.is_used.store(true, std::memory_order_relaxed);
    return slot.bytes.load();
  }

  // For those who make do without a block: how often they have since it was last inserted.
  uint32_t CountMiss(size_t block) const {
    return slots_[block].misses.fetch_add(1, std::memory_order_relaxed) + 1;
  }

  // Does nothing if the block is present, or larger than the cache. It is charged for its capacity.
  void Insert(size_t block, std::shared_ptr<const Buffer> bytes) const;

 private:
  MemoryCache& cache_;
  mutable std::vector<Slot> slots_;
};

}  // namespace lechwe
