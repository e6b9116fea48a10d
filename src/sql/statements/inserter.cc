#include "sql/statements/inserter.h"

#include <algorithm>
#include <utility>

#include "sql/statements/values_reader.h"

namespace lechwe {

std::vector<size_t> MissingValues(const Schema& schema, std::span<const SourceColumn> sources) {
  std::vector<size_t> missing;
  for (size_t position = 0; position < schema.columns.size(); ++position) {
    const ColumnSchema& column = schema.columns[position];
    if (!column.is_optional() && !std::ranges::contains(schema.key, column.id) &&
        !std::ranges::contains(sources, std::optional(position), &SourceColumn::position)) {
      missing.push_back(position);
    }
  }
  return missing;
}

Result<Inserter> Inserter::Start(Load& load, std::vector<SourceColumn> sources,
                                 std::shared_ptr<const Table> stored) {
  const Schema& schema = load.table().schema;
  Inserter inserter;
  if (stored) inserter.copied_ = MissingValues(schema, sources);
  std::vector<SourceColumn> filled = sources;
  for (const size_t position : inserter.copied_) filled.push_back({.position = position});
  TRY(CheckSources(schema, filled));
  inserter.load_ = &load;
  inserter.sources_ = std::move(sources);
  inserter.stored_ = std::move(stored);
  return inserter;
}

Status Inserter::Add(const RowBatch& rows) {
  std::vector<RejectedRow> rejected;
  RowBatch batch = ConvertRows(*load_, sources_, rows, rejected);
  if (!copied_.empty()) TRY(CopyStoredCells(batch));
  RoutedRows routed = RouteOthers(*load_, std::move(batch), std::move(rejected));
  if (!routed.rejected.empty()) {
    const RejectedRow& first = routed.rejected.front();
    const bool is_missing = std::ranges::contains(copied_, first.column);
    return Fail(ErrorKind::kInvalid, "{}: {}",
                DescribeCell(rows_ + first.row, load_->table().schema.columns[first.column]),
                is_missing ? "a new row needs a value: it is NOT NULL and has no default" : first.reason);
  }
  if (!first_serial_) first_serial_ = routed.first_serial;
  rows_ += rows.front().size();
  return load_->Append(std::move(routed));
}

// A row with a new key gets NULLs, which the load rejects.
Status Inserter::CopyStoredCells(RowBatch& batch) const {
  const Schema& schema = load_->table().schema;
  const size_t count = batch.front().size();
  for (const size_t position : copied_) batch[position].Truncate(0);
  std::vector<Value> key;
  PackedRow stored;
  for (size_t row = 0; row < count; ++row) {
    key.clear();
    for (const ColumnId id : schema.key) key.push_back(batch[schema.PositionOf(id)].ValueAt(row));
    const bool is_there = std::ranges::none_of(key, IsNull) && TRY(stored_->Get(key, stored));
    for (const size_t position : copied_) {
      batch[position].AppendValue(is_there ? stored.layout->ValueAt(stored.bytes.data(), position) : Value());
    }
  }
  return {};
}

}  // namespace lechwe
