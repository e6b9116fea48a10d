#include "schema/packed_row.h"

#include <algorithm>

#include "base/bits.h"

namespace lechwe {
namespace {

// Rows are turned into columns so many at a time that they stay in the processor's cache.
constexpr size_t kRowsAtATime = 128;

}  // namespace

RowLayout::RowLayout(Schema schema)
    : schema_(std::move(schema)), fixed_size_(CeilDiv(schema_.columns.size(), 8)) {
  uint32_t previous_bytes = 0;
  for (const ColumnSchema& column : schema_.columns) {
    const Slot& slot = slots_.emplace_back(column.type.layout(), fixed_size_, previous_bytes);
    if (slot.layout == Layout::kBytes) previous_bytes = slot.offset;
    fixed_size_ +=
        VisitLayout(slot.layout, []<class T>() { return kIsBytes<T> ? sizeof(uint32_t) : sizeof(T); });
  }
}

Value RowLayout::ValueAt(const char* row, size_t position) const {
  if (IsNull(row, position)) return {};
  return VisitLayout(slots_[position].layout, [&]<class T>() { return MakeValue(At<T>(row, position)); });
}

Column RowLayout::Pack(const RowBatch& rows) const {
  const size_t count = rows.front().size();
  const auto bytes_at = [](const Column& column, size_t row) {
    return column.IsNull(row) ? std::string_view("") : column.At<std::string_view>(row);
  };
  std::vector<uint32_t> starts(count, fixed_size_);
  for (const Column& column : rows) {
    if (column.layout() != Layout::kBytes) continue;
    for (size_t row = 0; row < count; ++row) starts[row] += bytes_at(column, row).size();
  }
  size_t total = 0;
  for (uint32_t& start : starts) total += std::exchange(start, total);

  Column packed(Layout::kBytes);
  packed.ExtendBytes(count, [&](Buffer& bytes, uint32_t* ends) {
    char* const out = bytes.Extend(total);
    for (size_t row = 0; row < count; ++row) {
      std::memset(out + starts[row], 0, slots_.front().offset);
      ends[row] = starts[row] + fixed_size_;
    }
    for (size_t position = 0; position < slots_.size(); ++position) {
      const Column& column = rows[position];
      char* const slots = out + slots_[position].offset;
      VisitLayout(column.layout(), [&]<class T>() {
        for (size_t row = 0; row < count; ++row) {
          if constexpr (kIsBytes<T>) {
            const std::string_view value = bytes_at(column, row);
            std::memcpy(out + ends[row], value.data(), value.size());
            ends[row] += value.size();
            StoreUnaligned<uint32_t>(slots + starts[row], ends[row] - starts[row]);
          } else {
            StoreUnaligned(slots + starts[row], column.At<T>(row));
          }
        }
      });
      for (size_t row = 0; row < column.nulls().size(); ++row) {
        if (column.IsNull(row)) MarkNull(out + starts[row], position);
      }
    }
  });
  return packed;
}

void RowLayout::Pack(std::span<const Value> values, Buffer& out) const {
  const size_t start = out.size();
  out.AppendZeros(fixed_size_);
  for (size_t position = 0; position < slots_.size(); ++position) {
    const bool is_null = lechwe::IsNull(values[position]);
    if (is_null) MarkNull(out.data() + start, position);
    const size_t slot = start + slots_[position].offset;
    VisitLayout(slots_[position].layout, [&]<class T>() {
      if constexpr (kIsBytes<T>) {
        if (!is_null) out.Append(ValueAs<T>(values[position]));
        StoreUnaligned<uint32_t>(out.data() + slot, out.size() - start);
      } else if (!is_null) {
        StoreUnaligned(out.data() + slot, ValueAs<T>(values[position]));
      }
    });
  }
}

void RowLayout::Unpack(std::span<const char* const> rows, RowBatch& out) const {
  while (!rows.empty()) {
    const std::span<const char* const> some = rows.first(std::min(rows.size(), kRowsAtATime));
    rows = rows.subspan(some.size());
    for (size_t position = 0; position < slots_.size(); ++position) {
      Column& column = out[position];
      const size_t first = column.size();
      VisitLayout(column.layout(), [&]<class T>() {
        if constexpr (kIsBytes<T>) {
          column.ExtendBytes(some.size(), [&](Buffer& bytes, uint32_t* ends) {
            for (const char* row : some) {
              bytes.Append(At<T>(row, position));
              *ends++ = bytes.size();
            }
          });
        } else {
          T* values = column.Extend<T>(some.size());
          for (const char* row : some) *values++ = At<T>(row, position);
        }
      });
      if (!schema_.columns[position].nullable) continue;
      for (size_t i = 0; i < some.size(); ++i) {
        if (IsNull(some[i], position)) column.MarkNull(first + i);
      }
    }
  }
}

}  // namespace lechwe
