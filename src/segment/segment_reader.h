#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "segment/footer.h"
#include "segment/page.h"
#include "store/memory_cache.h"
#include "store/object_store.h"

namespace lechwe {

class SegmentReader;

// A chunk's bytes, verified.
using ChunkBytes = std::shared_ptr<const Buffer>;

// Brings a remote segment's chunks that are not in memory, and knows which others will be wanted with them.
class ChunkFetcher {
 public:
  virtual Result<ChunkBytes> Fetch(const SegmentReader& segment, const ChunkRef& chunk) = 0;

 protected:
  ~ChunkFetcher() = default;
};

// Reads one immutable segment. Thread-safe. Bytes are verified before they are used, so damage gives
// kCorrupt and the object's name, never a wrong row.
class SegmentReader {
 public:
  // Costs one ranged read. `store` and `cache` outlive the reader.
  static Result<SegmentReader> Open(ObjectStore& store, MemoryCache& cache, std::string name,
                                    const FooterRef& ref);

  // A segment that is stored nowhere, and takes no room in a cache.
  static Result<SegmentReader> FromMemory(Buffer bytes, const FooterRef& ref);

  SegmentReader(SegmentReader&&) noexcept;
  ~SegmentReader();

  // For a segment that no metadata describes.
  static Result<FooterRef> LocateFooter(ObjectStore& store, const std::string& name, uint64_t file_size);

  const Footer& footer() const { return *footer_; }
  // The column as `wanted` sees it: widened, or full of its fill value if the segment lacks it. Valid while
  // the reader lives.
  Result<const StoredColumn*> FindColumn(const ColumnSchema& wanted) const;
  // Requires a chunk of footer(), or of a column found here.
  Result<ChunkBytes> ReadChunk(const ChunkRef& chunk, ChunkFetcher* fetcher = nullptr) const;
  // Reads every chunk from the store, past the cache, and tests all its checksums.
  Status VerifyChunks() const;

  // Null unless it is in a bucket.
  RemoteStore* remote() const;
  // For a key's column. The footer does not say which those are.
  void MarkAsIndex(const StoredColumn& column) const;

  // The rest are for those who fetch chunks, and require remote().
  const std::string& name() const;
  const MemoryCache& cache() const { return cached_->cache(); }
  ObjectPart PartOf(const ChunkRef& chunk) const;
  // Whether it is in memory or on disk.
  bool IsLocal(const ChunkRef& chunk) const;
  // Null unless it is.
  ChunkBytes ReadLocal(const ChunkRef& chunk) const;
  // Verifies the bytes and puts them in the memory cache.
  Result<ChunkBytes> Admit(const ChunkRef& chunk, Buffer bytes) const;

 private:
  friend class PieceReader;
  struct State;
  SegmentReader(Footer footer, MemoryCache& cache, std::unique_ptr<State> state);

  const ChunkRef& chunk(uint32_t number) const;
  ChunkBytes Keep(const ChunkRef& chunk, Buffer verified) const;
  // For many small reads. It stays open with the segment if the store allows that, and else in `owner`.
  Result<OpenObject*> OpenStored(std::unique_ptr<OpenObject>& owner) const;
  Status Verify(std::string_view bytes, uint32_t checksum, uint64_t offset) const;
  // `bytes` begin `start` bytes into the chunk, at a piece.
  Status VerifyPieces(const ChunkRef& chunk, size_t start, std::string_view bytes) const;

  std::unique_ptr<Footer> footer_;
  std::unique_ptr<State> state_;
  std::unique_ptr<MemoryCache::Object> cached_;  // By chunk number.
};

// Reads the pages of one column, holding on to the chunk that it is in.
class ColumnCursor {
 public:
  ColumnCursor(const SegmentReader& segment, const StoredColumn& column, ChunkFetcher* fetcher = nullptr)
      : segment_(&segment), column_(&column), fetcher_(fetcher) {}

  const StoredColumn& column() const { return *column_; }

  // Valid until the next call.
  Result<Page> Seek(size_t page);

  // False only if no value of the page has any of these hashes, by HashOf. Requires column().filters.
  Result<bool> MayHoldAny(size_t page, std::span<const uint64_t> hashes);

 private:
  const SegmentReader* segment_;
  const StoredColumn* column_;
  ChunkFetcher* fetcher_;
  uint32_t chunk_index_ = 0;
  ChunkBytes chunk_;
  ChunkBytes filters_;
};

}  // namespace lechwe
