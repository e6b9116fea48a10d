#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "base/atomics.h"
#include "engine/snapshot.h"

namespace lechwe {

// What readers see: the latest snapshot, at the time up to which the log is durable. Writes are already in
// its memory rowsets by then, so making them visible only moves that time. Thread-safe.
class Present {
 public:
  // No write after `time` may be in the snapshot yet.
  void Show(const Snapshot& snapshot, Timestamp time);
  void Advance(Timestamp time) { RaiseTo(time_, time); }

  Timestamp time() const { return time_; }
  std::shared_ptr<const Snapshot> Pin() const;
  Result<std::shared_ptr<const Table>> PinTable(std::string_view database, std::string_view table) const;

 private:
  static constexpr size_t kShards = 32;
  static constexpr size_t kCacheLineBytes = 64;

  struct Copies {
    std::shared_ptr<const Snapshot> shown;
    std::shared_ptr<const Snapshot> pinned;  // The same, with its tables at `pinned_time`.
    Timestamp pinned_time = 0;
    std::unordered_map<const Table*, std::shared_ptr<const Table>> tables;  // By the one that is shown.
  };

  // Threads that read by key share neither a lock nor a reference count.
  struct alignas(kCacheLineBytes) Shard {
    std::mutex mutex;
    Copies copies;
  };

  Shard& OwnShard() const;

  std::atomic<Timestamp> time_ = 0;
  mutable std::array<Shard, kShards> shards_;
};

}  // namespace lechwe
