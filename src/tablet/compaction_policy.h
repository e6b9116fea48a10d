#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tablet/tablet_version.h"

// Which files are worth merging. docs/tablets.md gives the reasons.

namespace lechwe {

// The most that a merge of small files takes in, decoded. It is quick enough to delay a commit or a close.
inline constexpr uint64_t kSmallMergeBytes = 32 << 20;

uint64_t PlainBytes(const SegmentFile& file);
// With the birth and the number that a compaction adds to each row.
uint64_t MergeBytes(const SegmentFile& file);

// How many of the newest files to merge, given all their sizes, oldest first; zero if fewer than `at_least`.
// A file takes part unless it is much larger than all the newer ones together. So n small changes leave
// O(log n) files, and write each row O(log n) times.
size_t CountSmallFiles(std::span<const uint64_t> sizes, size_t at_least = 8,
                       uint64_t max_bytes = kSmallMergeBytes);

enum class Occasion : uint8_t {
  kBusy,     // Writes are arriving: only what keeps reads from slowing down.
  kIdle,     // Also what makes them quicker.
  kClosing,  // Only what takes a moment.
};

// The segments that most need a compaction, in the version's order. Empty if none does. `file_bytes`, at
// least kSmallMergeBytes, is what it will put in one output: a merge of small files must make one, or it
// would be chosen again.
Result<std::vector<LiveSegment>> ChooseCompaction(const Schema& schema, const TabletVersion& version,
                                                  Occasion occasion, uint64_t file_bytes);

// All the segments, cut into as few compactions as their limits allow. Those that would gain nothing are left
// out.
Result<std::vector<std::vector<LiveSegment>>> ChooseFullCompaction(const Schema& schema,
                                                                   const TabletVersion& version);

// As in StarRocks: about how many files a compaction would have to merge.
double CompactionScore(const TabletVersion& version);

// For VersionRef::review_time.
Timestamp ReviewTime(const TabletVersion& version);

}  // namespace lechwe
