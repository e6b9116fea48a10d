#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "arrow/c_data.h"
#include "arrow/field.h"
#include "base/error.h"
#include "schema/column.h"

namespace lechwe {

// The columns of a struct schema, each with the type of ours that a new table should give it. A type that no
// table can hold, such as a list, is kUnsupported, with the column's name.
Result<std::vector<ArrowField>> ImportSchema(const ArrowSchema& schema);

// A value that its column's type cannot hold.
struct BadCell {
  size_t row;  // In its batch.
  size_t column;
  std::string reason;  // Names the value and the type, but not the column or the row.
};

// Reads an Arrow stream as batches of our columns.
class ArrowReader {
 public:
  // A batch has at most this many rows, and about this many bytes unless one row has more.
  static constexpr size_t kBatchRows = 64 << 10;
  static constexpr size_t kBatchBytes = 16 << 20;

  // Takes over the stream, and releases it even on failure.
  static Result<ArrowReader> Open(ArrowArrayStream* stream);

  ArrowReader(ArrowReader&&) noexcept;
  ArrowReader& operator=(ArrowReader&&) noexcept;
  ~ArrowReader();

  // As ImportSchema gives them.
  const std::vector<ArrowField>& fields() const;

  // Replaces `rows` with the next batch, which is never empty: a column for each field, converted to the type
  // at the same place in `types`. False at the end.
  //
  // A value converts as its text would in ParseValue. One that does not is NULL in `rows` and is listed in
  // `bad`, in row order. Lengths, UTF-8 and NOT NULL are left to the engine's checks.
  Result<bool> Next(std::span<const Type> types, RowBatch& rows, std::vector<BadCell>& bad);

 private:
  struct State;
  explicit ArrowReader(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace lechwe
