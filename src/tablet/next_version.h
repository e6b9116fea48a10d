#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/environment.h"
#include "schema/schema.h"
#include "tablet/tablet_version.h"

namespace lechwe {

// The log record that committed a load, as one tablet needs it.
struct CommittedLoad {
  Id transaction;
  uint32_t log_checksum;  // Of this tablet's transaction log.
  Timestamp time;
  uint64_t log_index;
};

// Builds the version that follows from a load, writing the data files that it needs.
class NextVersion {
 public:
  NextVersion(std::shared_ptr<Folder> folder, const Schema& schema, TabletVersion base,
              const CommittedLoad& load, Random& random);

  // Returns how many rows theirs replace.
  Result<uint64_t> AddSegments(std::span<const SegmentRef> segments);

  // Merges the newest segments, and the newest delta files, once enough small ones have gathered. So after n
  // small loads a version names O(log n) files, and each row has been written O(log n) times.
  Status MergeSmallFiles();

  // Takes the next free number: one that an unfinished publish took is skipped.
  Result<VersionRef> Write() &&;

 private:
  void Append(SegmentRef ref);
  Status AppendDeltas(std::vector<DeletedRows> deleted);
  Status MergeSegments();
  Status MergeDeltas();
  Result<std::vector<RowBatch>> ReadLiveRows(std::span<const LiveSegment> segments) const;

  const std::shared_ptr<Folder> folder_;
  const Schema& schema_;
  const CommittedLoad load_;
  Random& random_;
  TabletVersion version_;  // Its metadata lists its segments only once it is written.
  bool has_merged_ = false;
};

}  // namespace lechwe
