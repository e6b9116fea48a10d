#include "engine/row_defaults.h"

#include <algorithm>

#include "base/time_units.h"
#include "base/uuid.h"

namespace lechwe {

Value DefaultOf(const ColumnSchema& column, int64_t now_micros, Random& random) {
  switch (column.default_kind) {
    case DefaultKind::kValue: return column.default_value;
    case DefaultKind::kCurrentTimestamp: return Int128{now_micros / kMicrosPerSecond} * kMicrosPerSecond;
    case DefaultKind::kUuid: return NewUuid(random);
    default: return {};
  }
}

std::optional<size_t> FindSerialColumn(const Schema& schema) {
  const auto found =
      std::ranges::find(schema.columns, DefaultKind::kAutoIncrement, &ColumnSchema::default_kind);
  return found != schema.columns.end() ? std::optional<size_t>(found - schema.columns.begin()) : std::nullopt;
}

Result<std::optional<int64_t>> GiveSerials(const Table& table, std::span<const uint32_t> rows,
                                           Column& values) {
  std::atomic<int64_t>& counter = table.core()->last_serial;
  for (const uint32_t row : rows) values.MarkNull(row);
  int64_t highest = 0;
  for (size_t row = 0; row < values.size(); ++row) {
    if (!values.IsNull(row)) highest = std::max(highest, values.At<int64_t>(row));
  }
  RaiseTo(counter, highest);
  if (rows.empty()) return std::nullopt;

  int64_t last = counter;
  do {
    if (last > INT64_MAX - std::ssize(rows)) {
      return Fail(ErrorKind::kInvalid, "Table '{}' has no AUTO_INCREMENT values left after {}",
                  table.FullName(), last);
    }
  } while (!counter.compare_exchange_weak(last, last + std::ssize(rows)));

  Column filled(values.layout());
  for (size_t row = 0, given = 0; row < values.size(); ++row) {
    if (given < rows.size() && rows[given] == row) {
      filled.Append(last + static_cast<int64_t>(++given));
    } else {
      filled.AppendValue(values.ValueAt(row));
    }
  }
  values = std::move(filled);
  return last + 1;
}

}  // namespace lechwe
