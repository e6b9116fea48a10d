#pragma once

#include <memory>
#include <vector>

#include "api/table_name.h"
#include "lechwe/write.h"

namespace lechwe::api {

// Applies the rows of `changes` but for those of `bad`, which are in row order, and reports on them all.
Result<v1::WriteResult> WriteChanges(const Handle::Call& call, const TableName& name, RowChanges changes,
                                     std::vector<v1::RowError> bad);

Result<Operation> ToEngine(v1::Operation operation);

// Gathers cells into the engine's columns. A column is padded only when a later row gives it, so one that no
// row gives costs nothing.
class ChangeBuilder {
 public:
  ChangeBuilder(std::shared_ptr<const TableName> name, const Table& table);

  const TableName& name() const { return *name_; }
  const TableHeading& heading() const { return *heading_; }
  size_t size() const { return changes_.operations.size(); }
  size_t bytes() const { return MemoryBytes(changes_.rows); }

  void Add(v1::Operation operation);
  void Set(size_t position, const v1::ValueView& value);
  void Set(std::string_view column, const v1::ValueView& value);
  // Throws, and makes the latest row fail as well: it must not be applied with a cell missing.
  [[noreturn]] void Refuse(const Error& error);

  // These leave it empty.
  Result<v1::WriteResult> Write();
  void Clear();

 private:
  void FailRow(const Error& error);
  // Adds omitted cells until the column has so many.
  void Pad(size_t position, size_t rows);

  const std::shared_ptr<const TableName> name_;
  const std::shared_ptr<const TableHeading> heading_;
  RowChanges changes_;  // A list in `omitted` may be shorter than its column.
  std::vector<v1::RowError> bad_;
  size_t text_bytes_ = 0;
  size_t next_position_ = 0;  // Cells tend to come in the table's order.
};

}  // namespace lechwe::api
