#include "schema/column.h"

#include <cstring>

namespace lechwe {
namespace {

void AppendBytesRows(const Column& source, std::span<const uint32_t> rows, Buffer& bytes, uint32_t* ends) {
  const uint32_t* offsets = source.offsets();
  size_t total = 0;
  for (const uint32_t row : rows) total += offsets[row + 1] - offsets[row];
  char* out = bytes.Extend(total);
  const char* const first = bytes.data();
  const char* const in = source.bytes().data();
  for (const uint32_t row : rows) {
    out = CopyWithSlack({in + offsets[row], offsets[row + 1] - offsets[row]}, out);
    *ends++ = static_cast<uint32_t>(out - first);
  }
}

}  // namespace

Column::Column(Layout layout) : layout_(layout) {
  if (layout != Layout::kBytes) return;
  offsets_.AppendFixed<uint32_t>(0);
  data_.Reserve(0);  // Copies read its slack, even if every value is NULL.
}

Value Column::ValueAt(size_t row) const {
  if (IsNull(row)) return {};
  return VisitLayout(layout_, [&]<class T>() { return MakeValue(At<T>(row)); });
}

void Column::AppendNull() {
  VisitLayout(layout_, [&]<class T>() { Append(T{}); });
  MarkNull(size_ - 1);
}

void Column::AppendValue(const Value& value) {
  if (lechwe::IsNull(value)) {
    AppendNull();
  } else {
    VisitLayout(layout_, [&]<class T>() { Append(ValueAs<T>(value)); });
  }
}

void Column::AppendColumn(const Column& source) {
  CHECK(source.layout_ == layout_);
  const size_t first = size_;
  if (layout_ == Layout::kBytes) {
    ExtendBytes(source.size_, [&](Buffer& bytes, uint32_t* ends) {
      const auto start = static_cast<uint32_t>(bytes.size());
      bytes.Append(source.bytes());
      for (size_t row = 0; row < source.size_; ++row) ends[row] = start + source.offsets()[row + 1];
    });
  } else {
    AddRows(source.size_);
    data_.Append(source.data_.view());
  }
  if (source.nulls_.empty()) return;
  if (nulls_.empty()) nulls_.AppendZeros(size_);
  std::memcpy(nulls_.data() + first, source.nulls_.data(), source.size_);
}

void Column::AppendRows(const Column& source, std::span<const uint32_t> rows) {
  CHECK(source.layout_ == layout_);
  const size_t first = size_;
  VisitLayout(layout_, [&]<class T>() {
    if constexpr (kIsBytes<T>) {
      ExtendBytes(rows.size(),
                  [&](Buffer& bytes, uint32_t* ends) { AppendBytesRows(source, rows, bytes, ends); });
    } else {
      T* out = Extend<T>(rows.size());
      const T* in = source.values<T>().data();
      for (const uint32_t row : rows) *out++ = in[row];
    }
  });
  if (source.nulls_.empty()) return;
  if (nulls_.empty()) nulls_.AppendZeros(size_);
  char* out = nulls_.data() + first;
  for (const uint32_t row : rows) *out++ = source.nulls_.data()[row];
}

void Column::MarkNull(size_t row) {
  if (nulls_.empty()) nulls_.AppendZeros(size_);
  nulls_.data()[row] = 1;
}

void Column::Truncate(size_t rows) {
  CHECK(rows <= size_);
  size_ = rows;
  if (!nulls_.empty()) nulls_.Resize(rows);
  VisitLayout(layout_, [&]<class T>() {
    if constexpr (kIsBytes<T>) {
      data_.Resize(offsets()[rows]);
      offsets_.Resize((rows + 1) * sizeof(uint32_t));
    } else {
      data_.Resize(rows * sizeof(T));
    }
  });
}

size_t MemoryBytes(const RowBatch& batch) {
  size_t bytes = 0;
  for (const Column& column : batch) bytes += column.MemoryBytes();
  return bytes;
}

RowBatch TakeRows(const RowBatch& batch, std::span<const uint32_t> rows) {
  RowBatch taken;
  taken.reserve(batch.size());
  for (const Column& column : batch) taken.emplace_back(column.layout()).AppendRows(column, rows);
  return taken;
}

}  // namespace lechwe
