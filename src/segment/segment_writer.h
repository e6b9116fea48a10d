#pragma once

#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "schema/schema.h"
#include "segment/footer.h"
#include "store/object_store.h"

namespace lechwe {

struct EncodedSegment {
  Buffer bytes;
  FooterRef footer;
  uint32_t rows = 0;              // Fewer than were given, if some shared a key.
  std::vector<uint32_t> order;    // For each stored row, its index among the rows of all the batches.
  uint64_t plain_bytes = 0;       // About what the stored rows take in memory, decoded.
  std::vector<ObjectPart> parts;  // For a cache: runs of whole chunks, and the footer.
};

// Sorts and encodes the rows of `batches`, of which there is at least one. Of rows with one unique key it
// keeps the last. The batches are freed column by column, so memory peaks little above their own.
EncodedSegment EncodeSegment(const Schema& schema, std::vector<RowBatch> batches);

}  // namespace lechwe
