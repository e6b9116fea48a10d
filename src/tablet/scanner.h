#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "schema/predicate.h"
#include "tablet/tablet_version.h"

namespace lechwe {

class ReadAhead;

// A LARGEINT column that every scan can ask for, but no predicate can name. It tells where each row lies.
inline constexpr ColumnId kRowIdColumn = UINT32_MAX;

struct RowId {
  uint64_t tablet = 0;
  uint32_t segment = 0;
  uint32_t position = 0;

  static RowId Of(Int128 value) {
    return {static_cast<uint64_t>(value >> 64), static_cast<uint32_t>(value >> 32),
            static_cast<uint32_t>(value)};
  }
  Int128 value() const {
    return static_cast<Int128>((UInt128{tablet} << 64) | (uint64_t{segment} << 32) | position);
  }
};

// Some neighbouring pages of a segment: one thread's next piece of a scan.
struct Morsel {
  const LiveSegment* segment;
  const SegmentReader* reader;
  size_t first_page;
  size_t end_page;
  RowId first_row;                      // Of the segment, at position zero.
  const uint64_t* only_rows = nullptr;  // For a morsel of one page, if not null: a bit for each of its rows.
};

struct ScanColumn {
  Column values;
  // If this is not empty, row i is values[codes[i]]. Strings that repeat come this way.
  Buffer codes;
};

struct ScanBatch {
  size_t rows = 0;
  std::vector<ScanColumn> columns;

  // A copy with no codes.
  RowBatch ToRows() const;
  void AppendTo(RowBatch& plain) const;
};

struct ScanCounts {
  uint64_t pages_read = 0;
  uint64_t pages_pruned = 0;
  uint64_t rows_tested = 0;  // Live rows of the pages that were read.
  uint64_t rows_returned = 0;

  void operator+=(const ScanCounts& other) {
    pages_read += other.pages_read;
    pages_pruned += other.pages_pruned;
    rows_tested += other.rows_tested;
    rows_returned += other.rows_returned;
  }
};

// One thread's reader of morsels. It skips the pages that zone maps and Bloom filters rule out, tests
// predicates on the encoded pages in the order that has proved quickest, and decodes the columns only for the
// rows that are left.
class Scanner final : private ChunkFetcher {
 public:
  Scanner(const Schema& schema, const std::vector<ColumnId>& columns, std::vector<Predicate> predicates);
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;

  // Before the first Start. It may be null.
  void ReadThrough(std::shared_ptr<ReadAhead> read_ahead) { read_ahead_ = std::move(read_ahead); }

  // For a condition that tightens during the scan.
  void ReplaceLastPredicate(Predicate predicate);

  Status Start(const Morsel& morsel);

  // Fills batch() with the morsel's next rows, in stored order: a few thousand, if it has them.
  // False when it has none left.
  Result<bool> Next();
  ScanBatch& batch() { return batch_; }

  // What has been counted since the last call.
  ScanCounts TakeCounts() { return std::exchange(counts_, {}); }

 private:
  struct Filter {
    Predicate predicate;
    ColumnSchema column;
    std::optional<ColumnCursor> cursor;
    // Of the few values that pass, if the column has Bloom filters to look them up in.
    std::optional<std::vector<uint64_t>> hashes;
    Coverage coverage = Coverage::kSome;  // Of the present page.
    // Recent pages count most: what a predicate rejects changes along sorted data.
    double rows_in = 0;
    double rows_out = 0;
    double cost = 0;
    size_t pages_to_rest = 0;  // A hint that has rejected too little is skipped for a while.

    double RejectedShare() const { return rows_in > 0 ? 1 - (rows_out / rows_in) : 1; }
  };

  Result<ChunkBytes> Fetch(const SegmentReader& segment, const ChunkRef& chunk) override;
  Result<bool> IsPruned(size_t page);
  Status ApplyFilters(size_t page);
  Status ReadColumns(size_t page);
  void ReadRowIds(size_t page, Column& out) const;
  bool IsBatchFull() const;

  std::vector<ColumnSchema> columns_;
  std::vector<Filter> filters_;
  std::vector<Filter*> order_;
  std::shared_ptr<ReadAhead> read_ahead_;

  Morsel morsel_{};                                   // What is left of it.
  std::vector<std::optional<ColumnCursor>> cursors_;  // Nothing for kRowIdColumn.
  Selection selection_;
  ScanBatch batch_;
  ScanCounts counts_;
};

}  // namespace lechwe
