#include "sql/statements/listing.h"

#include <array>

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

std::string FormatSize(double size) {
  constexpr auto kUnits = std::to_array<std::string_view>({"B", "KB", "MB", "GB", "TB", "PB"});
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  std::string number = std::format("{:.1f}", size);
  if (number.ends_with(".0")) number.resize(number.size() - 2);
  return number.append(kUnits.at(unit));
}

}  // namespace lechwe
