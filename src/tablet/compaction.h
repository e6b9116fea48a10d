#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <vector>

#include "tablet/deletions.h"
#include "tablet/next_version.h"
#include "tablet/segment_rows.h"

namespace lechwe {

// Rewrites some segments: their live rows as sorted segments that do not overlap, and the dead ones that the
// history still needs as UNDO. Flushes and loads go on meanwhile.
class Compaction {
 public:
  // `inputs` are segments of the base's version. Each output is made from about `file_bytes` of decoded rows.
  Compaction(std::shared_ptr<const TabletState> base, std::vector<LiveSegment> inputs, DataWriter writer,
             uint64_t file_bytes);

  // Writes the outputs. kCancelled soon after a stop is requested.
  Status Run(const std::stop_token& stop);

  // Puts the outputs in the inputs' place in a later version, and carries over the deletes made since the
  // base. Its horizon is not before the one that the outputs were written with.
  Status ApplyTo(NextVersion& next) &&;

 private:
  Status WriteLiveRows(const std::stop_token& stop);
  Status WriteDeadRows(const std::stop_token& stop);
  RowSource StreamLiveRows(size_t input, const std::stop_token& stop) const;
  Status WriteOutput(std::vector<RowBatch> slice);
  Result<Deaths> DeathsSinceBase(const TabletVersion& present) const;

  const std::shared_ptr<const TabletState> base_;
  const Schema& schema_;
  const std::vector<LiveSegment> inputs_;
  const DataWriter writer_;
  const uint64_t file_bytes_;

  // Rows are numbered through all the inputs, and through all the outputs.
  std::vector<uint32_t> input_starts_;
  std::vector<uint32_t> output_starts_{0};
  std::vector<uint32_t> moved_to_;  // For each input row that was live.
  std::vector<NewSegment> outputs_;
  std::vector<std::shared_ptr<const SegmentFile>> undos_;
};

}  // namespace lechwe
