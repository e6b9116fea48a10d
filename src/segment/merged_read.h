#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/lazy.h"
#include "segment/segment_reader.h"

// Ways to read remote segments in few round trips.

namespace lechwe {

class PendingRead;

struct SegmentChunk {
  const SegmentReader* segment;
  const ChunkRef* chunk;
};
using SegmentChunks = std::vector<SegmentChunk>;

// Chunks of one segment that lie close enough to share a request.
struct ChunkRun {
  const SegmentReader* segment;
  std::vector<const ChunkRef*> chunks;  // In stored order.
  ObjectPart part;                      // With the gaps between them.
};

// Takes them in any order, and with repeats. Segments stay in the order in which they first appear.
std::vector<ChunkRun> MergeChunks(const SegmentChunks& chunks);

// A run whose request is on its way. Thread-safe. It may be destroyed after its segment.
class MergedRead {
 public:
  explicit MergedRead(ChunkRun run);

  const ChunkRun& run() const { return run_; }
  bool Has(const SegmentReader& segment, const ChunkRef& chunk) const;
  // Waits for one of its chunks. The first call puts them all in the memory cache.
  Result<ChunkBytes> Take(const ChunkRef& chunk) const;

 private:
  std::vector<const ChunkRef*>::const_iterator Find(const ChunkRef& chunk) const;

  const ChunkRun run_;
  const std::shared_ptr<PendingRead> pending_;
  Lazy<std::vector<Result<ChunkBytes>>> chunks_;
};

// For one thread. When a chunk is not local, it asks the bucket at once for all of a group that are not.
class GroupFetcher : public ChunkFetcher {
 public:
  Result<ChunkBytes> Fetch(const SegmentReader& segment, const ChunkRef& chunk) final;

 protected:
  ~GroupFetcher() = default;

 private:
  virtual void ListGroup(SegmentChunks& group) const = 0;

  std::vector<std::shared_ptr<const MergedRead>> reads_;  // Of the latest group.
};

// The same for a look-up, which must not wait for a bucket: while its PieceReader lives, the memory cache
// frees nothing. So a look-up that misses fails, and runs again once its whole group is held here.
class LookUpFetcher : public ChunkFetcher {
 public:
  [[gnu::cold]] Result<ChunkBytes> Fetch(const SegmentReader& segment, const ChunkRef& chunk) final;

  // `look_up` returns a Result, and has no effect if it fails.
  auto Run(const auto& look_up) {
    while (true) {
      auto outcome = look_up();
      if (outcome || !has_missed_) return outcome;
      HoldGroup();
    }
  }

 protected:
  ~LookUpFetcher() = default;

 private:
  virtual void ListGroup(SegmentChunks& group) const = 0;
  [[gnu::cold]] void HoldGroup();

  bool has_missed_ = false;
  std::vector<std::pair<const ChunkRef*, Result<ChunkBytes>>> held_;
};

// Adds the chunk that a page lies in, unless the page has no bytes.
void ListChunkOf(const SegmentReader& segment, const StoredColumn& column, size_t page,
                 SegmentChunks& chunks);

}  // namespace lechwe
