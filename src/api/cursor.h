#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "api/handle.h"
#include "api/row_data.h"

namespace lechwe::api {

// A reader's place in a result. It lets go of its source as soon as that ends or fails. One thread at a
// time, but for Cancel.
class Cursor {
 public:
  // Requires a Call. Handle::CancelGroup reaches the source by the address of `group`.
  Cursor(std::shared_ptr<Handle> handle, std::unique_ptr<Source> source,
         std::shared_ptr<const void> group = {});
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor() { End(); }

  // Once, before any row is read.
  void Describe(Heading heading, std::optional<uint64_t> affected_rows = {});
  const Heading& heading() const { return *heading_; }
  std::optional<uint64_t> affected_rows() const { return affected_rows_; }

  // These give false or nothing at the end. A failure is repeated by every later call.
  Result<bool> NextRow(RowData& row);
  Result<std::optional<RowBatch>> NextBatch();
  std::shared_ptr<const BatchData> Share(RowBatch rows) const;

  void Cancel();
  // Drops the rows that are left.
  void End();

 private:
  Status CheckReadable();
  Result<std::optional<RowBatch>> ReadSource();

  const std::shared_ptr<Handle> handle_;
  const std::shared_ptr<const void> group_;  // Kept, so that no other group gets its address.
  Source* source_;                           // The handle's. Null after the end.
  const Handle::SourceId source_id_;
  std::shared_ptr<const Heading> heading_;
  std::optional<uint64_t> affected_rows_;
  std::atomic<bool> is_cancelled_ = false;
  Status status_;
  std::shared_ptr<const BatchData> batch_;  // Null unless some of its rows have not been read.
  size_t next_row_ = 0;
};

}  // namespace lechwe::api
