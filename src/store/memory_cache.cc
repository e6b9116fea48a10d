#include "store/memory_cache.h"

#include <algorithm>

#include "store/huge_page_pool.h"

namespace lechwe {
namespace {

// Threads take stripes in turn, so that two seldom share one.
size_t ThreadNumber() {
  static std::atomic<size_t> threads = 0;
  thread_local const size_t number = threads++;
  return number;
}

// A cache below this gains little from large pages, and would waste much of them. So would small blocks, by
// keeping pages from being freed.
constexpr uint64_t kMinPooledCacheBytes = 16 << 20;
constexpr size_t kMinPooledBlockBytes = 8 << 10;

struct PooledBlock {
  PooledBlock(std::shared_ptr<HugePagePool> from, char* start, size_t size)
      : pool(std::move(from)), bytes(Buffer::Borrow(start, size)) {}
  PooledBlock(const PooledBlock&) = delete;
  PooledBlock& operator=(const PooledBlock&) = delete;
  ~PooledBlock() { pool->Give(bytes.Disown(), bytes.size() + Buffer::kSlack); }

  std::shared_ptr<HugePagePool> pool;
  Buffer bytes;
};

}  // namespace

std::shared_ptr<const Buffer> MemoryCache::MakeBlock(Buffer bytes) {
  std::shared_ptr<HugePagePool> pool;
  if (bytes.size() >= kMinPooledBlockBytes && this->bytes() >= kMinPooledCacheBytes) {
    const std::scoped_lock lock(mutex_);
    if (!pool_) pool_ = std::make_shared<HugePagePool>(capacity_);
    pool = pool_;
  }
  char* const start = pool ? pool->Take(bytes.size() + Buffer::kSlack) : nullptr;
  if (start == nullptr) return std::make_shared<const Buffer>(std::move(bytes));
  std::memcpy(start, bytes.data(), bytes.size());
  const auto block = std::make_shared<PooledBlock>(std::move(pool), start, bytes.size());
  return {block, &block->bytes};
}

MemoryCache::Reading::Reading(MemoryCache& cache)
    : count_(cache.stripes_[ThreadNumber() % kStripes].readings[cache.epoch_.load() % 2]) {
  count_.fetch_add(1);
}

void MemoryCache::Remove(Slot& slot, Entries& removed) {
  slot.bytes = nullptr;
  slot.entry = nullptr;
  bytes_ -= slot.place->block->capacity() + kBlockOverhead;
  removed.splice(removed.end(), clock_, slot.place);
}

void MemoryCache::EvictOne() {
  // One turn at most: readers may mark blocks as fast as the hand clears them.
  for (size_t left = clock_.size(); left > 0 && clock_.front().slot->is_used.exchange(false); --left) {
    clock_.splice(clock_.end(), clock_, clock_.begin());
  }
  Remove(*clock_.front().slot, evicted_);
}

// A Reading that saw a block was counted before the block was evicted. So the block is unread once the counts
// of both parities have been zero since. New Readings join the present epoch, which lets the other drain.
void MemoryCache::CollectUnread(Entries& unread) {
  while (!evicted_.empty() || !evicted_earlier_.empty()) {
    const size_t other = (epoch_ + 1) % 2;
    if (std::ranges::any_of(stripes_, [&](const Stripe& stripe) { return stripe.readings[other] > 0; }))
      return;
    unread.splice(unread.end(), evicted_earlier_);
    evicted_earlier_.swap(evicted_);
    ++epoch_;
  }
}

MemoryCache::Object::~Object() {
  Entries unread;  // Freed after the lock is released.
  const std::scoped_lock lock(cache_.mutex_);
  for (Slot& slot : slots_) {
    if (slot.entry != nullptr) cache_.Remove(slot, unread);
  }
}

std::shared_ptr<const Buffer> MemoryCache::Object::Find(size_t block) const {
  const Reading reading(cache_);
  const Entry* entry = Peek(block) != nullptr ? slots_[block].entry.load() : nullptr;
  return entry != nullptr ? entry->block : nullptr;
}

void MemoryCache::Object::Insert(size_t block, std::shared_ptr<const Buffer> bytes) const {
  if (!cache_.CanHold(bytes->capacity())) return;
  Entries unread;  // Freed after the lock is released.
  const std::scoped_lock lock(cache_.mutex_);
  Slot& slot = slots_[block];
  if (slot.entry != nullptr) return;
  while (!cache_.HasRoomFor(bytes->capacity())) cache_.EvictOne();
  cache_.bytes_ += bytes->capacity() + kBlockOverhead;
  slot.place = cache_.clock_.emplace(cache_.clock_.end(), std::move(bytes), &slot);
  slot.is_used = false;
  slot.misses = 0;
  slot.entry = &*slot.place;
  slot.bytes = slot.place->block->data();
  cache_.CollectUnread(unread);
}

}  // namespace lechwe
