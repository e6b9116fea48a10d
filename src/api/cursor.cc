#include "api/cursor.h"

#include <ranges>

namespace lechwe::api {

Cursor::Cursor(std::shared_ptr<Handle> handle, std::unique_ptr<Source> source,
               std::shared_ptr<const void> group)
    : handle_(std::move(handle)),
      group_(std::move(group)),
      source_(source.get()),
      source_id_(handle_->Adopt(std::move(source), group_.get())) {}

void Cursor::Describe(Heading heading, std::optional<uint64_t> affected_rows) {
  heading_ = std::make_shared<const Heading>(std::move(heading));
  affected_rows_ = affected_rows;
}

void Cursor::Cancel() {
  is_cancelled_ = true;
  handle_->Cancel(source_id_);
}

void Cursor::End() {
  batch_ = nullptr;
  if (std::exchange(source_, nullptr) != nullptr) handle_->Drop(source_id_);
}

Status Cursor::CheckReadable() {
  if (source_ == nullptr) return status_;
  status_ = is_cancelled_ ? Fail(ErrorKind::kCancelled, "Reading was cancelled") : handle_->CheckOpen();
  if (!status_) End();
  return status_;
}

Result<std::optional<RowBatch>> Cursor::ReadSource() {
  while (true) {
    TRY(CheckReadable());
    if (source_ == nullptr) return std::nullopt;
    Result<std::optional<RowBatch>> next;
    try {
      const Handle::Call call(*handle_);
      next = source_->Next();
    } catch (const std::exception& thrown) {
      // The reader may be Arrow's C interface, and the source cannot go on from half a step.
      next = Fail(ErrorKind::kInvalid, "{}", thrown.what());
    }
    if (!next) status_ = std::unexpected(next.error());
    if (!next || !*next) End();
    if (source_ == nullptr || (*next)->front().size() > 0) return next;
  }
}

std::shared_ptr<const BatchData> Cursor::Share(RowBatch rows) const {
  return std::make_shared<const BatchData>(heading_, std::move(rows));
}

Result<bool> Cursor::NextRow(RowData& row) {
  TRY(CheckReadable());
  if (!batch_) {
    row.batch = nullptr;
    std::optional<RowBatch> rows = TRY(ReadSource());
    if (!rows) return false;
    batch_ = Share(*std::move(rows));
    next_row_ = 0;
  }
  if (row.batch != batch_) row.batch = batch_;
  row.heading = heading_.get();
  row.row = next_row_++;
  if (next_row_ == batch_->size()) batch_ = nullptr;
  return true;
}

Result<std::optional<RowBatch>> Cursor::NextBatch() {
  TRY(CheckReadable());
  if (!batch_) return ReadSource();
  const std::shared_ptr<const BatchData> batch = std::exchange(batch_, nullptr);
  const std::vector<uint32_t> unread(std::from_range, std::views::iota(next_row_, batch->size()));
  return TakeRows(batch->rows, unread);
}

}  // namespace lechwe::api
