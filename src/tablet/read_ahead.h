#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "tablet/scan_needs.h"

namespace lechwe {

// Fetches a scan's chunks from a bucket before its Scanners come to them. Thread-safe.
//
// It sleeps until a chunk is neither in memory nor on disk, so a warm scan makes no request. Then each column
// has a window of requests ahead of the place where it is read. A window starts small, and grows and moves
// only as its bytes are used: a scan that stops early, or seldom needs some column, wastes little.
class ReadAhead {
 public:
  static constexpr uint64_t kScanBytes = 64 << 20;

  // Null if no morsel is remote. `morsels` are in the order in which they will be read, at `fronts` places by
  // turns. It holds about `most_bytes` that nobody has used yet.
  static std::shared_ptr<ReadAhead> For(const Schema& schema, const std::vector<ColumnId>& columns,
                                        const std::vector<Predicate>& predicates,
                                        const std::vector<Morsel>& morsels, uint64_t most_bytes = kScanBytes,
                                        size_t fronts = 1);

  // `page` is where the scan is.
  Result<ChunkBytes> Read(const SegmentReader& segment, const ChunkRef& chunk, size_t page);

 private:
  using Reads = std::list<std::shared_ptr<const MergedRead>>;
  enum class Stage : uint8_t { kUnseen, kRequested, kPassed };

  struct Item {
    SegmentChunk place;
    Stage stage = Stage::kUnseen;
    Reads::iterator read;  // While it is requested.
  };
  // One column's chunks, or its Bloom filters, in the order of their first use.
  struct Stream {
    std::vector<Item> items;
    uint64_t window = 0;
  };
  struct Position {
    size_t stream;
    size_t item;
  };

  ReadAhead(ScanNeeds needs, std::vector<Morsel> morsels, uint64_t most_bytes, size_t fronts)
      : needs_(std::move(needs)), morsels_(std::move(morsels)), most_bytes_(most_bytes), fronts_(fronts) {}

  // These require the mutex.
  Status Wake(const MemoryCache& cache);
  // Null if the chunk was not foreseen.
  const Position* Find(const ChunkRef& chunk) const;
  Item& At(Position position) { return streams_[position.stream].items[position.item]; }
  // Null unless the chunk has been requested.
  std::shared_ptr<const MergedRead> ReadOf(const ChunkRef& chunk);
  Status StartAt(const SegmentReader& segment, const ChunkRef& chunk, size_t page);
  void MovePast(const MergedRead& read);
  void Pick(Position from, SegmentChunks& picked);
  void Request(const SegmentChunks& picked);
  void Retire(Reads::iterator read);

  const ScanNeeds needs_;
  const std::vector<Morsel> morsels_;
  const uint64_t most_bytes_;
  const size_t fronts_;

  std::mutex mutex_;             // Guards the rest.
  std::vector<Stream> streams_;  // Empty while it sleeps. Those of filters follow those of pages.
  std::map<const ChunkRef*, Position> positions_;
  uint64_t max_window_ = 0;
  Reads reads_;  // Oldest first.
  uint64_t held_bytes_ = 0;
};

}  // namespace lechwe
