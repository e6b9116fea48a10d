#pragma once

#include <cstdint>

namespace lechwe {

struct DatabaseOptions {
  bool read_only = false;
  uint64_t cache_bytes = uint64_t{1} << 30;  // For encoded pages.
  // For the rows that one load has not yet written. A compaction takes at most half as much.
  uint64_t load_buffer_bytes = uint64_t{512} << 20;
  // For all memory rowsets. Flushes begin at half of it, and writers wait at the whole.
  uint64_t rowset_bytes = uint64_t{512} << 20;
  // Off, segments are merged only on request. For measuring and testing what precedes a compaction.
  bool compacts_by_itself = true;
};

}  // namespace lechwe
