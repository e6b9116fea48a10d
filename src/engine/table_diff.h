#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/scan_spec.h"
#include "engine/table.h"

namespace lechwe {

class RowSlicer;
struct Slice;

enum class RowChange : uint8_t { kInserted, kUpdated, kDeleted };

struct DiffBatch {
  RowBatch rows;                   // A deleted row is as it was at the earlier time.
  std::vector<RowChange> changes;  // One a row.
};

// How a table differs from itself at an earlier time: each key once, whatever happened to it in between.
// A DUPLICATE KEY table's rows are only inserted and deleted. One thread at a time.
class TableDiff {
 public:
  // The spec's predicates test the rows as they are returned. Requires: Database::TableAsOf accepts
  // `earlier`, which is not after the table's time.
  static Result<TableDiff> Open(const Table& table, Timestamp earlier, ScanSpec spec);
  TableDiff(TableDiff&&) noexcept;
  ~TableDiff();

  // As RowCursor::Next.
  Result<std::optional<DiffBatch>> Next();

 private:
  TableDiff();

  // A bit for each row.
  std::vector<uint64_t> TestRows(const Slice& slice) const;

  std::unique_ptr<RowSlicer> slicer_;  // The column of each predicate follows those of the spec.
  std::vector<Predicate> predicates_;
  size_t columns_ = 0;
  bool has_unique_key_ = false;
  uint64_t rows_left_ = 0;
};

}  // namespace lechwe
