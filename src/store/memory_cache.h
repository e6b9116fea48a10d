#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/buffer.h"

namespace lechwe {

// Blocks of immutable objects, by object and offset. Thread-safe; hits do not exclude each other.
// An evicted block stays valid for those who hold it, and no longer counts against the capacity.
class MemoryCache {
 public:
  explicit MemoryCache(uint64_t capacity_bytes);
  ~MemoryCache();

  // A number that no other object in this cache has. A deleted object's blocks simply age out.
  uint64_t NewObjectId() { return ++last_object_id_; }

  // Null on a miss.
  std::shared_ptr<const Buffer> Find(uint64_t object, uint64_t offset);

  // Does nothing if the key is present, or if the block is larger than a shard: 32 MiB or more, or the whole
  // of a smaller cache. A block is charged for its capacity, not its size.
  void Insert(uint64_t object, uint64_t offset, std::shared_ptr<const Buffer> block);

  // The memory in use, bookkeeping included. Never above the capacity.
  uint64_t bytes() const;

 private:
  class Shard;
  Shard& ShardOf(uint64_t object, uint64_t offset);

  std::vector<std::unique_ptr<Shard>> shards_;
  std::atomic<uint64_t> last_object_id_ = 0;
};

}  // namespace lechwe
