#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/key_order.h"
#include "engine/scan_spec.h"
#include "engine/table_scan.h"

namespace lechwe {

// Some rows of a scan, as they were read.
struct Slice {
  RowBatch rows;
  std::vector<uint8_t> origins;  // For each row, the position of its table.
  // The rest are for an ordered scan.
  Column keys{Layout::kBytes};  // Encoded, for each row.
  std::vector<uint32_t> order;  // The rows by key.

  size_t size() const { return origins.size(); }
};

// Reads the rows of a ScanSpec a slice at a time, from one table or from several with one definition.
//
// For an ordered scan it first picks the key at which a slice ends, and then reads each segment up to that
// key. So it decodes no row early, and holds none between slices. All rows with one unique key are in one
// slice. A limit only makes the first slices small: it is the caller who stops.
class RowSlicer {
 public:
  static Result<std::unique_ptr<RowSlicer>> Open(std::vector<std::shared_ptr<const Table>> tables,
                                                 const ScanSpec& spec);

  // Nothing at the end. A slice takes bounded work, so it may have no rows.
  Result<std::optional<Slice>> Next();

 private:
  // What is left to read of one segment: the ranks [next, end).
  struct Run {
    bool is_permuted() const { return order && order->is_permuted(); }

    Morsel segment;
    uint8_t origin;
    std::optional<KeyOrder> order;  // Without it, ranks are rows.
    uint32_t next = 0;
    uint32_t end = 0;
    std::string floor;  // In an ordered scan, the key of `next`.
  };

  RowSlicer(std::vector<std::shared_ptr<const Table>> tables, const ScanSpec& spec);

  const Schema& schema() const { return tables_.front()->definition().schema; }
  Status AddRuns(const ScanSpec& spec);
  void ReadAheadOfRuns(const ScanSpec& spec);
  // Puts a run among those that wait, unless it has ended.
  Status Enqueue(Run& run);
  // Where the run's part of a slice ends at the latest, if that is one of `parts`.
  uint32_t WindowEnd(const Run& run, size_t parts) const;
  Status ReadUpToCut(Slice& slice);
  Status Read(Run& run, uint32_t end, Slice& slice);
  Status ReadPage(const Run& run, const auto& rows, Slice& slice);
  void Sort(Slice& slice) const;

  const std::vector<std::shared_ptr<const Table>> tables_;
  const bool is_ordered_;
  const KeyEncoder encoder_;
  std::vector<TableScan> plans_;  // They keep the segments.
  Scanner scanner_;               // For an ordered scan, the key's columns follow those of the spec.
  std::vector<Run> runs_;
  std::vector<Run*> waiting_;  // For an ordered scan, a heap with the least floor on top.
  uint64_t step_;              // About how many ranks the next slice covers.
};

}  // namespace lechwe
