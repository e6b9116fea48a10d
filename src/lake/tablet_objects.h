#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/id.h"
#include "base/timestamp.h"
#include "segment/footer.h"

// What a tablet's objects hold, segments apart. Names are relative to the partition's folder.

namespace lechwe {

struct SegmentRef {
  std::string name;
  FooterRef footer;
  uint32_t rows = 0;
  // Given when it is published. Row ids count up through a tablet and are never reused, so the first also
  // identifies the segment.
  uint64_t first_row_id = 0;
  Timestamp commit_time = 0;  // Of its newest rows.
  uint64_t plain_bytes = 0;   // About what its rows take decoded.

  auto Fields(this auto& self) {
    return std::tie(self.name, self.footer, self.rows, self.first_row_id, self.commit_time, self.plain_bytes);
  }
};

struct DeltaRef {
  std::string name;
  uint64_t size = 0;
  uint32_t checksum = 0;
  Timestamp latest_time = 0;

  auto Fields(this auto& self) { return std::tie(self.name, self.size, self.checksum, self.latest_time); }
};

// One version of one tablet: every file of it.
struct TabletMetadata {
  static constexpr std::string_view kMagic = "LMET";

  Id tablet = 0;
  uint64_t version = 0;
  Timestamp commit_time = 0;  // It has every change up to this time, and none after.
  uint64_t log_index = 0;     // Of the record that committed its latest load.
  uint64_t next_row_id = 0;
  uint64_t compact_version = 0;      // The latest version that a compaction made, or zero.
  std::vector<SegmentRef> segments;  // Oldest first.
  std::vector<DeltaRef> deltas;      // Oldest first.
  // UNDO files that say when each row of a segment was written, under that segment's row id and commit time.
  // Without one, they all count as written at the commit time.
  std::vector<SegmentRef> births;
  // UNDO files of rows that no segment has any more, each with its birth and death. A file's commit time is
  // its latest death.
  std::vector<SegmentRef> undos;
  Timestamp history_floor = 0;  // What happened up to this time may have been forgotten.

  auto Fields(this auto& self) {
    return std::tie(self.tablet, self.version, self.commit_time, self.log_index, self.next_row_id,
                    self.compact_version, self.segments, self.deltas, self.births, self.undos,
                    self.history_floor);
  }
};

// A version counts only where a committed record or a checkpoint holds one of these.
struct VersionRef {
  uint64_t number = 0;
  uint32_t checksum = 0;
  // These save reading the metadata.
  Timestamp commit_time = 0;
  Timestamp review_time =
      0;  // Once the history begins after this, there is something to tidy. Zero for never.

  bool operator==(const VersionRef&) const = default;
  auto Fields(this auto& self) {
    return std::tie(self.number, self.checksum, self.commit_time, self.review_time);
  }
};

struct DeletedRows {
  uint64_t segment = 0;  // Its first row id.
  Timestamp time = 0;    // Of the latest.
  // From its first row on: how many are left alone, how many are deleted, and so on in pairs.
  std::vector<uint32_t> runs;
  // Empty, or an encoded list of how long before `time` each row was deleted. Only reads of the past decode
  // it.
  std::string ages;

  auto Fields(this auto& self) { return std::tie(self.segment, self.time, self.runs, self.ages); }
};

// What one load does to one tablet: first the removals, then the segments.
struct TransactionLog {
  static constexpr std::string_view kMagic = "LTXN";

  Id tablet = 0;
  Id transaction = 0;
  std::vector<SegmentRef> segments;  // Rows with one key meet in this order.
  // If there is a list, a row changes only these columns of an older one with its key.
  std::optional<std::vector<ColumnId>> changed_columns;
  bool removes_all = false;
  std::vector<SegmentRef> removed_keys;  // Segments of the key's columns alone.
  std::vector<DeletedRows> removed_rows;

  auto Fields(this auto& self) {
    return std::tie(self.tablet, self.transaction, self.segments, self.changed_columns, self.removes_all,
                    self.removed_keys, self.removed_rows);
  }
};

// Changes to rows that are already in segments.
struct RedoDeltas {
  static constexpr std::string_view kMagic = "LRDO";

  std::vector<DeletedRows> deleted;

  auto Fields(this auto& self) { return std::tie(self.deleted); }
};

}  // namespace lechwe
