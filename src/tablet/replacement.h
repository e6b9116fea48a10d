#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "schema/schema.h"
#include "tablet/tablet_version.h"

namespace lechwe {

struct Replacement {
  std::vector<DeletedRows> deleted;
  uint64_t rows = 0;
};

// Finds the live rows whose primary key is also in a later segment. Those before `first_new` share no live
// key with each other. Reads keys only where ranges overlap, and holds one page of each segment at a time.
Result<Replacement> FindReplacedRows(const Schema& schema, std::span<const LiveSegment> segments,
                                     size_t first_new);

}  // namespace lechwe
