#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/error.h"
#include "segment/footer.h"
#include "segment/page.h"
#include "store/memory_cache.h"
#include "store/object_store.h"

namespace lechwe {

// Reads one immutable segment. Thread-safe. Bytes are verified before they are used, so damage gives
// kCorrupt and the object's name, never a wrong row.
class SegmentReader {
 public:
  // Costs one ranged read. `store` and `cache` outlive the reader.
  static Result<SegmentReader> Open(ObjectStore& store, MemoryCache& cache, std::string name,
                                    const FooterRef& ref);

  // For a segment that no metadata describes.
  static Result<FooterRef> LocateFooter(ObjectStore& store, const std::string& name, uint64_t file_size);

  const Footer& footer() const { return footer_; }
  Result<const StoredColumn*> FindColumn(ColumnId id) const;
  Result<std::shared_ptr<const Buffer>> ReadChunk(const ChunkRef& chunk) const;

 private:
  SegmentReader(ObjectStore& store, MemoryCache& cache, std::string name, Footer footer);

  ObjectStore* store_;
  MemoryCache* cache_;
  uint64_t cache_id_;
  std::string name_;
  Footer footer_;
};

// Reads the pages of one column, holding on to the chunk that it is in.
class ColumnCursor {
 public:
  ColumnCursor(const SegmentReader& segment, const StoredColumn& column)
      : segment_(&segment), column_(&column) {}

  const StoredColumn& column() const { return *column_; }

  // Valid until the next call.
  Result<Page> Seek(size_t page);

 private:
  const SegmentReader* segment_;
  const StoredColumn* column_;
  uint32_t chunk_index_ = 0;
  std::shared_ptr<const Buffer> chunk_;
};

}  // namespace lechwe
