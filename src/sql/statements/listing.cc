#include "sql/statements/listing.h"

namespace lechwe {

Status Listing::Begin(std::span<const ResultColumn> given) {
  columns.assign_range(given);
  return {};
}

Status Listing::Write(const RowBatch& batch) {
  for (size_t row = 0; row < batch.front().size(); ++row) {
    std::vector<Value>& values = rows.emplace_back();
    for (const Column& column : batch) values.push_back(column.ValueAt(row));
  }
  return {};
}

Status Listing::SendTo(ResultSink& sink) const {
  TRY(sink.Begin(columns));
  if (rows.empty()) return {};
  RowBatch batch;
  for (size_t index = 0; index < columns.size(); ++index) {
    Column& column = batch.emplace_back(columns[index].type.layout());
    for (const std::vector<Value>& row : rows) column.AppendValue(row[index]);
  }
  return sink.Write(batch);
}

}  // namespace lechwe
