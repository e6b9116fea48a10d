#include "engine/table_diff.h"

#include "engine/row_slicer.h"

namespace lechwe {
namespace {

constexpr uint8_t kAdded = 1;  // The origin of the rows as they are now.

}  // namespace

TableDiff::TableDiff() = default;
TableDiff::TableDiff(TableDiff&&) noexcept = default;
TableDiff::~TableDiff() = default;

Result<TableDiff> TableDiff::Open(const Table& table, Timestamp earlier, ScanSpec spec) {
  TableDiff diff;
  diff.columns_ = spec.columns.size();
  diff.has_unique_key_ = table.definition().schema.has_unique_key();
  diff.rows_left_ = spec.limit.value_or(UINT64_MAX);
  // A key's two rows must meet, whether or not they pass: else an update would seem an insert or a delete.
  spec.is_ordered = spec.is_ordered || diff.has_unique_key_;
  diff.predicates_ = std::exchange(spec.predicates, {});
  for (const Predicate& predicate : diff.predicates_) spec.columns.push_back(predicate.column());
  const Table::Changes changes = TRY(table.ChangesSince(earlier));
  diff.slicer_ = TRY(RowSlicer::Open({changes.removed, changes.added}, spec));
  return diff;
}

std::vector<uint64_t> TableDiff::TestRows(const Slice& slice) const {
  std::vector<uint64_t> passed(WordsFor(slice.size()), ~uint64_t{0});
  std::vector<uint64_t> verdicts(passed.size());
  for (size_t index = 0; index < predicates_.size(); ++index) {
    const Column& values = slice.rows[columns_ + index];
    predicates_[index].Test(values, verdicts.data());
    for (size_t row = 0; row < slice.size(); ++row) {
      const bool passes =
          values.IsNull(row) ? predicates_[index].matches_null() : TestBit(verdicts.data(), row);
      if (!passes) ClearBit(passed.data(), row);
    }
  }
  return passed;
}

Result<std::optional<DiffBatch>> TableDiff::Next() {
  if (rows_left_ == 0) return std::nullopt;
  std::optional<Slice> slice = TRY(slicer_->Next());
  if (!slice) return std::nullopt;
  const std::vector<uint64_t> passed = TestRows(*slice);
  const auto key_at = [&](size_t place) { return slice->keys.At<std::string_view>(slice->order[place]); };

  DiffBatch batch;
  std::vector<uint32_t> picks;
  for (uint32_t place = 0; place < slice->size() && picks.size() < rows_left_; ++place) {
    uint32_t row = slice->order.empty() ? place : slice->order[place];
    RowChange change = slice->origins[row] == kAdded ? RowChange::kInserted : RowChange::kDeleted;
    if (has_unique_key_ && place + 1 < slice->size() && key_at(place) == key_at(place + 1)) {
      ++place;
      if (change == RowChange::kDeleted) row = slice->order[place];
      change = RowChange::kUpdated;
    }
    if (!TestBit(passed.data(), row)) continue;
    picks.push_back(row);
    batch.changes.push_back(change);
  }
  rows_left_ -= picks.size();
  slice->rows.erase(slice->rows.begin() + static_cast<ptrdiff_t>(columns_), slice->rows.end());
  batch.rows = TakeRows(slice->rows, picks);
  return batch;
}

}  // namespace lechwe
