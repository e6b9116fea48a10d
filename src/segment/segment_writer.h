#pragma once

#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "schema/schema.h"
#include "segment/footer.h"

namespace lechwe {

struct EncodedSegment {
  Buffer bytes;
  FooterRef footer;
  uint32_t rows = 0;  // Fewer than were given, if some shared a primary key.
};

// Sorts and encodes the rows of `batches`, of which there is at least one. Of rows with one primary key it
// keeps the last. The batches are freed column by column, so memory peaks little above their own.
EncodedSegment EncodeSegment(const Schema& schema, std::vector<RowBatch> batches);

}  // namespace lechwe
