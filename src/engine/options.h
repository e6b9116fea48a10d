#pragma once

#include <cstdint>
#include <string>

#include "store/bucket.h"

namespace lechwe {

struct DatabaseOptions {
  bool read_only = false;
  uint64_t cache_bytes = uint64_t{1} << 30;  // For encoded pages.
  // For the rows that loads have not yet written. A compaction takes at most half as much.
  uint64_t load_buffer_bytes = uint64_t{512} << 20;
  // For all memory rowsets. Flushes begin at half of it, and writers wait at the whole.
  uint64_t rowset_bytes = uint64_t{512} << 20;
  // Off, segments are merged only on request. For measuring and testing what precedes a compaction.
  bool compacts_by_itself = true;

  BucketOpener open_bucket;  // Required where there are buckets.
  // Empty, or the location of a new database's built-in volume. If a database is there, this one takes it
  // over. A database that exists must have been made with the same.
  std::string volume;
  // Lets it take over a database that was not closed, and so may lack its last changes or still have a
  // writer.
  bool forces_takeover = false;
  uint64_t disk_cache_bytes = uint64_t{10} << 30;  // For buckets' objects. Only a writer has a disk cache.
};

}  // namespace lechwe
