#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "segment/segment_reader.h"

namespace lechwe {

// Starts to bring bytes into the processor's cache.
[[gnu::always_inline]] inline void PrefetchBytes(const void* start, size_t size) {
  constexpr size_t kLineBytes = 64;
  const auto* bytes = static_cast<const char*>(start);
  __builtin_prefetch(bytes);
  __builtin_prefetch(bytes + size - 1);
  // A packed code lies in one word, or in two that are a line apart. Neither takes this branch.
  for (size_t at = kLineBytes; at + sizeof(uint32_t) < size; at += kLineBytes) __builtin_prefetch(bytes + at);
}

// Some bytes of a chunk.
struct Extent {
  uint32_t offset = 0;
  uint32_t size = 0;
};

// One look-up's access to a few bytes here and there in a segment. A chunk that is not cached is read whole
// while the cache has room, or once it has been missed often; otherwise only the pieces that are asked for.
// From a bucket it is always read whole.
class PieceReader {
 public:
  explicit PieceReader(const SegmentReader& segment, ChunkFetcher* fetcher = nullptr)
      : segment_(segment), fetcher_(fetcher), cached_(*segment.cached_), reading_(cached_.cache()) {}

  const SegmentReader& segment() const { return segment_; }
  ColumnCursor CursorOver(const StoredColumn& column) const { return {segment_, column, fetcher_}; }

  // Verified, aligned as in the chunk, followed by Buffer's slack, and valid while this lives. Null on
  // failure, which costs the common case less than a Result would.
  const char* Read(uint32_t chunk, Extent extent) {
    const char* bytes = cached_.Peek(chunk);
    return bytes != nullptr ? bytes + extent.offset : ReadMissing(chunk, extent);
  }
  // Why Read gave null.
  std::unexpected<Error> Failure() const { return std::unexpected(misses_->error); }

  // Needs no look-up: fetching what has just been freed does no harm.
  static void Prefetch(const SegmentReader& segment, uint32_t chunk, Extent extent) {
    if (const char* bytes = segment.cached_->Peek(chunk)) PrefetchBytes(bytes + extent.offset, extent.size);
  }

 private:
  struct Held {
    uint32_t chunk;
    uint32_t offset;
    std::shared_ptr<const Buffer> bytes;
  };
  struct Misses {
    std::unique_ptr<OpenObject> object;
    std::vector<Held> held;
    Error error;
  };

  [[gnu::cold]] const char* ReadMissing(uint32_t chunk, Extent extent);
  Result<Held> Load(const ChunkRef& chunk, Extent extent);

  const SegmentReader& segment_;
  ChunkFetcher* const fetcher_;
  const MemoryCache::Object& cached_;
  const MemoryCache::Reading reading_;
  std::unique_ptr<Misses> misses_;  // Null until the first.
};

}  // namespace lechwe
