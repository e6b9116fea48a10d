#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "engine/scan_spec.h"
#include "engine/table.h"

namespace lechwe {

class RowSlicer;

// The rows of a ScanSpec, read on the caller's thread as it asks for them. A short key range or a small limit
// costs a search in each segment that overlaps it, and decodes few other rows. One thread at a time.
class RowCursor {
 public:
  static Result<RowCursor> Open(std::shared_ptr<const Table> table, const ScanSpec& spec);
  RowCursor(RowCursor&&) noexcept;
  ~RowCursor();

  // Nothing at the end. Each call does bounded work, so a batch may have no rows. Stop at a failure.
  Result<std::optional<RowBatch>> Next();

 private:
  RowCursor(std::unique_ptr<RowSlicer> slicer, uint64_t limit);

  std::unique_ptr<RowSlicer> slicer_;
  uint64_t rows_left_;
};

}  // namespace lechwe
