#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "tablet/tablet_version.h"

namespace lechwe {

// Marks rows as deleted, copying each segment's bitmap once however many files change it.
class DeletionMarker {
 public:
  explicit DeletionMarker(std::vector<LiveSegment>& segments) : segments_(segments) {}

  // Marks for a segment that has been merged away have done their work, and are ignored.
  void Apply(const DeletedRows& deleted) {
    LiveSegment* segment = FindSegment(segments_, deleted.segment);
    if (segment == nullptr) return;
    std::shared_ptr<std::vector<uint64_t>>& live = copies_[deleted.segment];
    if (!live) {
      const size_t words = WordsFor(segment->file->ref().rows);
      live = std::make_shared<std::vector<uint64_t>>(segment->live ? *segment->live
                                                                   : std::vector(words, ~uint64_t{0}));
      segment->live = live;
    }
    for (size_t pair = 0, row = 0; pair < deleted.runs.size(); pair += 2) {
      row += deleted.runs[pair];
      for (const size_t end = row + deleted.runs[pair + 1]; row < end; ++row) ClearBit(live->data(), row);
      segment->live_rows -= deleted.runs[pair + 1];
    }
  }

 private:
  std::vector<LiveSegment>& segments_;
  std::map<uint64_t, std::shared_ptr<std::vector<uint64_t>>> copies_;
};

}  // namespace lechwe
