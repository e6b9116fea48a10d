#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "catalog/partitioner.h"
#include "catalog/table_definition.h"
#include "engine/snapshot.h"
#include "schema/column.h"

namespace lechwe {

class Journal;
class LoadBuffer;

struct RejectedRow {
  size_t row;          // In the batch.
  size_t column;       // The position in the schema of the column at fault.
  std::string reason;  // Without the place, which only the caller knows.
};

// A batch split by tablet.
struct RoutedRows {
  std::vector<std::pair<size_t, RowBatch>> by_tablet;
  std::vector<RejectedRow> rejected;  // In row order, at most one a row. These are left out of by_tablet.
};

struct LoadSummary {
  uint64_t loaded = 0;    // Rows appended.
  uint64_t replaced = 0;  // Rows, of the table or of this load, that a later row with their key replaced.
};

// One transaction that adds any number of rows to one table, in bounded memory. Nothing is visible before
// Commit; destroying a Load without it deletes what it wrote.
class Load {
 public:
  struct Target {
    std::string database;
    std::shared_ptr<const Table> table;
    bool is_new;  // The table is not in the catalog until the load commits.
  };

  // See Database::BeginLoad.
  Load(Journal& journal, Target target, Id transaction, uint64_t buffer_bytes);
  ~Load();

  const TableDefinition& table() const;

  // Appends the default of the column at `position` to `out`, `rows` times. Requires is_optional().
  void AppendDefaults(size_t position, size_t rows, Column& out) const;

  // Takes every column of the schema, in order. Rejects rows with NULL in a NOT NULL column, a value too
  // long or out of its type's range, text that is not UTF-8, or no partition. Call it from many threads.
  RoutedRows Route(RowBatch batch) const;

  // Thread-safe and cheap: sorting and encoding run on the executor, and this waits only while the buffer
  // is full. Of rows with one primary key, the one appended last wins.
  Status Append(RoutedRows rows);

  // Makes all rows visible at one timestamp, in every partition, or none of them.
  Result<LoadSummary> Commit();

 private:
  Status CheckTarget(const Snapshot& snapshot, const std::vector<size_t>& tablets) const;

  Journal& journal_;
  const Target target_;
  const Id transaction_;
  const int64_t start_micros_;  // CURRENT_TIMESTAMP, for all of its rows.
  const Partitioner partitioner_;
  mutable std::atomic<uint64_t> routed_batches_ = 0;
  const std::unique_ptr<LoadBuffer> buffer_;
  bool is_handed_over_ = false;
};

}  // namespace lechwe
