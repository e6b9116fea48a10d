#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "base/environment.h"
#include "engine/snapshot.h"

namespace lechwe {

// Holds a load's rows by tablet, and turns them into segments on the executor: a tablet's when they fill one,
// and the largest tablet's when memory runs short. Thread-safe.
class LoadBuffer {
 public:
  struct Written {
    std::map<size_t, std::vector<SegmentRef>> segments;  // By tablet, in the order of their rows.
    uint64_t given_rows = 0;
    uint64_t stored_rows = 0;  // Fewer where rows of one segment shared a key.
  };

  // `table` outlives it.
  LoadBuffer(const Environment& environment, const Table& table, Id transaction, uint64_t capacity_bytes);

  // Waits while the rows that are being written leave no room. Fails if any segment has.
  Status Add(size_t tablet, RowBatch rows);

  // Writes what is left and waits for it all.
  Result<const Written*> Finish();

  // Waits for the segments that are being written, and deletes them all with any transaction logs of theirs.
  void Discard();

 private:
  struct Held {
    std::vector<RowBatch> batches;
    uint64_t bytes = 0;
  };

  void Flush(size_t tablet, std::unique_lock<std::mutex>& lock);
  void WriteSegment(size_t tablet, size_t position, const std::string& name, Held held);

  const Environment environment_;
  const Table& table_;
  const Id transaction_;
  const uint64_t capacity_bytes_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable segment_done_;
  std::map<size_t, Held> held_;
  uint64_t held_bytes_ = 0;
  uint64_t writing_bytes_ = 0;
  Written written_;
  Status failure_;
};

}  // namespace lechwe
