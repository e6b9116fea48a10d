#include "engine/row_cursor.h"

#include <algorithm>

#include "engine/row_slicer.h"

namespace lechwe {

RowCursor::RowCursor(std::unique_ptr<RowSlicer> slicer, uint64_t limit)
    : slicer_(std::move(slicer)), rows_left_(limit) {}
RowCursor::RowCursor(RowCursor&&) noexcept = default;
RowCursor::~RowCursor() = default;

Result<RowCursor> RowCursor::Open(std::shared_ptr<const Table> table, const ScanSpec& spec) {
  return RowCursor(TRY(RowSlicer::Open({std::move(table)}, spec)), spec.limit.value_or(UINT64_MAX));
}

Result<std::optional<RowBatch>> RowCursor::Next() {
  if (rows_left_ == 0) return std::nullopt;
  std::optional<Slice> slice = TRY(slicer_->Next());
  if (!slice) return std::nullopt;
  const size_t count = std::min<uint64_t>(slice->size(), rows_left_);
  rows_left_ -= count;
  if (!std::ranges::is_sorted(slice->order))
    return TakeRows(slice->rows, std::span(slice->order).first(count));
  if (count < slice->size()) {
    for (Column& column : slice->rows) column.Truncate(count);
  }
  return std::move(slice->rows);
}

}  // namespace lechwe
