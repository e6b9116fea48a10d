#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "tablet/segment_file.h"

// Delete marks: as lists, as REDO files hold them, and as bitmaps.

namespace lechwe {

struct Death {
  uint32_t row;
  Timestamp time;
};
// By segment id. Each list is in any order, and names a row once.
using Deaths = std::map<uint64_t, std::vector<Death>>;

// The rows whose bit is set, with no time yet.
DeletedRows ToDeletedRows(uint64_t segment, std::span<const uint64_t> bits);
DeletedRows ToDeletedRows(uint64_t segment, std::vector<Death> deaths);
Result<std::vector<Death>> ToDeaths(const DeletedRows& deleted);
uint64_t CountRows(const DeletedRows& deleted);

// Marks live rows as deleted, copying each segment's bitmap once however often it changes.
class DeletionMarker {
 public:
  explicit DeletionMarker(std::vector<LiveSegment>& segments) : segments_(segments) {}

  void Mark(size_t position, uint32_t row) {
    ClearBit(BitsOf(position), row);
    --segments_[position].live_rows;
  }
  // Marks for a segment that has been merged away have done their work, and are ignored.
  void Apply(const DeletedRows& deleted);

 private:
  uint64_t* BitsOf(size_t position);

  std::vector<LiveSegment>& segments_;
  std::vector<uint64_t*> copies_;         // By position; null until it changes.
  std::map<uint64_t, size_t> positions_;  // By id; made by the first Apply.
};

}  // namespace lechwe
