#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/error.h"
#include "engine/load_options.h"
#include "engine/load_router.h"
#include "engine/snapshot.h"

namespace lechwe {

// One transaction that changes any number of rows of one table, in bounded memory. Nothing is visible before
// Commit; destroying a Load without it deletes what it wrote.
class Load {
 public:
  // See Database::BeginLoad. The options' partitions are the target's.
  Load(Journal& journal, LoadTarget target, LoadOptions options, uint64_t buffer_bytes);
  ~Load();

  // As it was when the load began.
  const TableDefinition& table() const;

  // Appends the default of the column at `position` to `out`, `rows` times. Requires is_optional().
  void AppendDefaults(size_t position, size_t rows, Column& out) const;

  // Takes every column of the schema, in order. Gives AUTO_INCREMENT values for NULLs, and makes the
  // partitions that come on demand. Rejects rows with NULL in a NOT NULL column, a value too long or out of
  // its type's range, text that is not UTF-8, or no partition. Call it from many threads.
  RoutedRows Route(RowBatch batch) const;

  // Thread-safe and cheap: sorting and encoding run on the executor, and this waits only while the buffer
  // is full. Rows with one key meet in the order in which they are appended.
  Status Append(RoutedRows rows);

  // These remove rows that the table had, before any is added. Thread-safe. A row may be named twice.
  // For a table with a unique key: its columns, in its order.
  Status RemoveKeys(RowBatch keys);
  // For a DUPLICATE KEY table, in Database::Rewrite: values that a scan gave for kRowIdColumn.
  Status RemoveRows(const Column& row_ids);

  // Makes all changes visible at one timestamp, in every partition, or none of them. Call it once.
  Result<LoadSummary> Commit();

 private:
  struct Work;

  Journal& journal_;
  std::unique_ptr<Work> work_;
};

}  // namespace lechwe
