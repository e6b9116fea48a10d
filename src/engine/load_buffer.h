#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/environment.h"
#include "schema/packed_row.h"
#include "tablet/tablet.h"

namespace lechwe {

// Holds a load's rows by tablet, and turns them into segments on the executor: a tablet's when they fill one,
// and the largest tablet's when memory runs short. The segments are deleted with it unless they have been
// kept. Thread-safe.
class LoadBuffer {
 public:
  using Batches = std::map<Id, std::vector<RowBatch>>;  // By tablet.

  struct Written {
    // By tablet, in the order of their rows.
    std::map<Id, std::vector<std::shared_ptr<const SegmentFile>>> segments;
    uint64_t given_rows = 0;
    uint64_t stored_rows = 0;  // Fewer where rows of one segment shared a key.
  };

  // The memory that all buffers share.
  struct Budget {
    uint64_t capacity;
    std::atomic<uint64_t>& used;
  };

  // `rules` say what becomes of two rows with one key.
  LoadBuffer(const Environment& environment, std::shared_ptr<const RowLayout> layout,
             std::vector<MergeRule> rules, Id transaction, Budget budget);
  // Waits for the segments that are being written.
  ~LoadBuffer();

  // Waits while the rows that are being written leave no room. Fails if any segment has.
  Status Add(const std::shared_ptr<Tablet>& tablet, RowBatch rows);

  // The rest are for when all rows have been added.

  // Whether no segment has been begun, and the rows take at most that much.
  bool HoldsAllWithin(uint64_t bytes) const { return written_.segments.empty() && held_bytes_ <= bytes; }
  // Requires HoldsAllWithin.
  const Batches& held() const { return held_; }

  // Writes what is left and waits for it all.
  Result<const Written*> Finish();

 private:
  struct Share {
    std::shared_ptr<Folder> folder;
    uint64_t bytes = 0;
  };

  uint64_t Capacity() const;
  void Flush(Id tablet, std::unique_lock<std::mutex>& lock);
  Result<std::shared_ptr<const SegmentFile>> WriteSegment(std::shared_ptr<Folder> folder,
                                                          std::vector<RowBatch> batches) const;

  const Environment environment_;
  const std::shared_ptr<const RowLayout> layout_;
  const std::vector<MergeRule> rules_;
  const Id transaction_;
  const Budget budget_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable segment_done_;
  Batches held_;
  std::map<Id, Share> shares_;  // For the same tablets.
  uint64_t held_bytes_ = 0;
  uint64_t writing_bytes_ = 0;
  Written written_;
  Status failure_;
};

}  // namespace lechwe
