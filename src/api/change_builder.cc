#include "api/change_builder.h"

#include <algorithm>

#include "api/errors.h"

namespace lechwe::api {
namespace {

// Returns the rows that are left, by their old numbers.
std::vector<uint32_t> RemoveRows(RowChanges& changes, std::span<const v1::RowError> bad) {
  std::vector<uint32_t> left;
  for (uint32_t row = 0; row < changes.operations.size(); ++row) {
    if (!std::ranges::binary_search(bad, row, {}, &v1::RowError::row)) left.push_back(row);
  }
  const auto keep = [&](auto& by_row) {
    if (by_row.empty()) return;
    for (size_t index = 0; index < left.size(); ++index) by_row[index] = by_row[left[index]];
    by_row.resize(left.size());
  };
  keep(changes.operations);
  std::ranges::for_each(changes.omitted, keep);
  for (Column& column : changes.rows) {
    if (column.size() == 0) continue;
    const Column all = std::exchange(column, Column(column.layout()));
    column.AppendRows(all, left);
  }
  return left;
}

}  // namespace

Result<v1::WriteResult> WriteChanges(const Handle::Call& call, const TableName& name, RowChanges changes,
                                     std::vector<v1::RowError> bad) {
  const std::vector<uint32_t> left = bad.empty() ? std::vector<uint32_t>() : RemoveRows(changes, bad);
  WriteOutcome outcome = TRY(call.database().Write(name.database, name.table, std::move(changes)));
  TRY(call.AwaitDurability());
  const auto earlier = std::ssize(bad);
  for (auto& [row, error] : outcome.errors) {
    bad.emplace_back(earlier == 0 ? row : left[row], ToPublic(error.kind), std::move(error.message));
  }
  std::ranges::inplace_merge(bad, bad.begin() + earlier, {}, &v1::RowError::row);
  return v1::WriteResult{.time = {outcome.time},
                         .applied = outcome.applied,
                         .ignored = outcome.ignored,
                         .failed = bad.size(),
                         .errors = std::move(bad),
                         .first_generated = outcome.first_serial};
}

Result<Operation> ToEngine(v1::Operation operation) {
  static_assert(std::to_underlying(v1::Operation::kDeleteIgnore) ==
                std::to_underlying(Operation::kDeleteIgnore));
  if (operation > v1::Operation::kDeleteIgnore)
    return Fail(ErrorKind::kInvalid, "There is no such operation");
  return static_cast<Operation>(operation);
}

ChangeBuilder::ChangeBuilder(std::shared_ptr<const TableName> name, const Table& table)
    : name_(std::move(name)),
      heading_(name_->HeadingOf(table)),
      changes_{.table = table.shared_definition()} {
  Clear();
}

void ChangeBuilder::Clear() {
  changes_ = {.table = changes_.table, .rows = changes_.table->schema.EmptyBatch()};
  bad_.clear();
  text_bytes_ = 0;
}

void ChangeBuilder::Add(v1::Operation operation) {
  changes_.operations.push_back(OrThrow(ToEngine(operation)));
}

void ChangeBuilder::Set(size_t position, const v1::ValueView& value) {
  if (size() == 0) ThrowInvalid("The batch has no row yet: start one, as with Upsert()");
  if (position >= changes_.rows.size()) {
    Refuse(Fail(ErrorKind::kInvalid, "Table '{}' has no column {}: it has {}, counted from 0", name_->table,
                position, changes_.rows.size())
               .error());
  }
  const CellType& type = heading_->types[position];
  if (type.TakesBytesOf(value)) {
    const size_t bytes = text_bytes_ + value.As<std::string_view>().size();
    if (bytes > kMaxWriteBytes) {
      Refuse(Fail(ErrorKind::kInvalid, "A batch holds at most {} MiB", kMaxWriteBytes >> 20).error());
    }
    text_bytes_ = bytes;
  }
  Column& column = changes_.rows[position];
  const size_t row = size() - 1;
  if (column.size() > row) column.Truncate(row);
  if (column.size() < row) Pad(position, row);
  next_position_ = position + 1;
  if (const Status appended = type.Append(value, column); !appended) {
    FailRow(FailAt(std::format("Column '{}'", heading_->columns[position].name), appended.error()).error());
  }
}

void ChangeBuilder::Set(std::string_view column, const v1::ValueView& value) {
  const std::optional<size_t> position = FindByName(heading_->columns, column, next_position_);
  if (!position) Refuse(NoSuchColumn(name_->table, column).error());
  Set(*position, value);
}

void ChangeBuilder::Refuse(const Error& error) {
  if (size() > 0) FailRow(error);
  Throw(error);
}

void ChangeBuilder::FailRow(const Error& error) {
  const size_t row = size() - 1;
  if (bad_.empty() || bad_.back().row != row) bad_.emplace_back(row, v1::ErrorKind::kInvalid, error.message);
}

void ChangeBuilder::Pad(size_t position, size_t rows) {
  Column& column = changes_.rows[position];
  changes_.omitted.resize(changes_.rows.size());
  std::vector<uint8_t>& omitted = changes_.omitted[position];
  omitted.resize(column.size(), 0);
  omitted.resize(rows, 1);
  VisitLayout(column.layout(), [&]<class T>() {
    while (column.size() < rows) column.Append(T{});
  });
}

Result<v1::WriteResult> ChangeBuilder::Write() {
  for (size_t position = 0; position < changes_.rows.size(); ++position) {
    const size_t given = changes_.rows[position].size();
    if (given > 0 && given < size()) Pad(position, size());
  }
  for (std::vector<uint8_t>& omitted : changes_.omitted) {
    if (!omitted.empty()) omitted.resize(size(), 0);
  }
  RowChanges changes = std::exchange(changes_, {.table = changes_.table});
  std::vector<v1::RowError> bad = std::exchange(bad_, {});
  Clear();
  return WriteChanges(Handle::Call(*name_->handle), *name_, std::move(changes), std::move(bad));
}

}  // namespace lechwe::api
