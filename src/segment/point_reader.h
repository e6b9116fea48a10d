#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/error.h"
#include "schema/packed_row.h"
#include "segment/merged_read.h"

namespace lechwe {

// Finds single rows of one segment by key, and reads them in one layout. Thread-safe. It knows nothing of
// deletes: those belong to a tablet's version.
class PointReader {
 public:
  // Reads nothing. `segment` has a key index, outlives the reader, and does not move.
  static Result<PointReader> Open(const SegmentReader& segment, std::shared_ptr<const RowLayout> layout);
  PointReader(PointReader&&) noexcept;
  PointReader& operator=(PointReader&&) noexcept;
  ~PointReader();

  // Starts fetching what Find looks at first, so that the waits for several segments overlap.
  void Prefetch(uint64_t hash) const;

  // The row of an encoded key that lies in the segment's range. `hash` is Hash(key). Where the key is likely
  // to be here, the search begins while the Bloom filter is still on its way from memory.
  Result<std::optional<uint32_t>> Find(std::string_view key, uint64_t hash, bool is_likely = false,
                                       ChunkFetcher* fetcher = nullptr) const;
  // Adds the chunks that Find may read.
  void ListChunksFor(std::string_view key, SegmentChunks& chunks) const;

  // Appends the packed row to `out`; nothing on failure.
  Status ReadRow(uint32_t row, Buffer& out) const;

 private:
  struct State;
  explicit PointReader(std::unique_ptr<const State> state);

  std::unique_ptr<const State> state_;
};

}  // namespace lechwe
