#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "schema/key_encoding.h"
#include "tablet/segment_rows.h"

namespace lechwe {

// Cuts sorted streams of rows into slices, so that no key of a slice is above any of the next. The rows of a
// slice are in no order: sorting them all at once is quicker than merging them one by one. Beyond the slice,
// it holds one batch of each stream that it has begun and not finished.
class SortedMerge {
 public:
  struct Stream {
    std::string floor;  // No key of it is below this. It is not read before the merge gets there.
    RowSource next;
  };

  // `keys` encodes the rows of the streams' batches. Without it there is no order: streams are read in turn.
  SortedMerge(std::optional<KeyEncoder> keys, std::vector<Stream> streams);

  // About so many bytes of rows, and at least one row. Empty at the end.
  Result<std::vector<RowBatch>> Next(uint64_t bytes);

 private:
  struct Source {
    Stream stream;  // Its floor rises to the last key that has been read.
    RowBatch held;  // The latest batch, or what is left of it. Empty if nothing is.
    Column keys{Layout::kBytes};
  };

  static void TakeThrough(std::string_view last_key, Source& source, std::vector<RowBatch>& slice);

  std::optional<KeyEncoder> keys_;
  std::vector<Source> sources_;  // Those that have not ended.
};

}  // namespace lechwe
