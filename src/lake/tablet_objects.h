#pragma once

#include <cstdint>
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

  auto Fields(this auto& self) {
    return std::tie(self.name, self.footer, self.rows, self.first_row_id, self.commit_time);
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
  Timestamp commit_time = 0;
  uint64_t log_index = 0;  // Of the last record that it covers.
  uint64_t next_row_id = 0;
  // The latest version that merged files, or zero. Each version since has every file of the one before it.
  uint64_t compact_version = 0;
  std::vector<SegmentRef> segments;  // Oldest first.
  std::vector<DeltaRef> deltas;      // Oldest first.

  auto Fields(this auto& self) {
    return std::tie(self.tablet, self.version, self.commit_time, self.log_index, self.next_row_id,
                    self.compact_version, self.segments, self.deltas);
  }
};

// A version counts only where a committed record or a checkpoint holds one of these.
struct VersionRef {
  uint64_t number = 0;
  uint32_t checksum = 0;

  bool operator==(const VersionRef&) const = default;
  auto Fields(this auto& self) { return std::tie(self.number, self.checksum); }
};

// What one load wrote to one tablet.
struct TransactionLog {
  static constexpr std::string_view kMagic = "LTXN";

  Id tablet = 0;
  Id transaction = 0;
  std::vector<SegmentRef> segments;  // Of rows with one key, the one in the latest segment wins.

  auto Fields(this auto& self) { return std::tie(self.tablet, self.transaction, self.segments); }
};

struct DeletedRows {
  uint64_t segment = 0;  // Its first row id.
  Timestamp time = 0;
  // From its first row on: how many are left alone, how many are deleted, and so on in pairs.
  std::vector<uint32_t> runs;

  auto Fields(this auto& self) { return std::tie(self.segment, self.time, self.runs); }
};

// Changes to rows that are already in segments.
struct RedoDeltas {
  static constexpr std::string_view kMagic = "LRDO";

  std::vector<DeletedRows> deleted;  // Oldest first.

  auto Fields(this auto& self) { return std::tie(self.deleted); }
};

}  // namespace lechwe
