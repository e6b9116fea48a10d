#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/error.h"
#include "base/timestamp.h"
#include "catalog/table_definition.h"
#include "schema/column.h"

namespace lechwe {

// Kudu's. An IGNORE form does nothing where the plain one would fail for a key that is there, or is not.
// A DUPLICATE KEY table takes only the first three, which all add the row.
enum class Operation : uint8_t {
  kInsert,
  kInsertIgnore,
  kUpsert,  // Of a key that is there: the given cells meet the row's, each by its column's MergeRule.
  kUpdate,  // Replaces the given cells.
  kUpdateIgnore,
  kDelete,  // Only the key's cells matter.
  kDeleteIgnore,
};

inline constexpr size_t kMaxWriteBytes = 64 << 20;  // MemoryBytes of the rows of one write.

// Changes to one table, which are applied in order and at one time.
struct RowChanges {
  // What the rows were built for. They still apply after an ALTER, unless they give a column that is gone.
  std::shared_ptr<const TableDefinition> table;
  std::vector<Operation> operations;  // One a row.
  // Every column of the schema. One that no row gives may have no rows.
  RowBatch rows;
  // Empty, or an entry for each column: empty, or a byte for each row, 1 where it does not give that cell.
  std::vector<std::vector<uint8_t>> omitted;
};

struct RowError {
  size_t row;
  Error error;  // kAlreadyExists or kNotFound for its key, else kInvalid. Names the column, but not the row.
};

struct WriteOutcome {
  Timestamp time = 0;  // A read as of this time sees the write.
  uint64_t applied = 0;
  uint64_t ignored = 0;
  std::vector<RowError> errors;  // In row order. These rows changed nothing, and the others are committed.
  // The first AUTO_INCREMENT value that was given out. Later rows that needed one count up from it.
  std::optional<int64_t> first_serial;
};

}  // namespace lechwe
