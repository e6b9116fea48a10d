#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"
#include "schema/type.h"
#include "schema/value.h"

namespace lechwe {

// The values of one column for some rows, in memory. A NULL row holds a slot too, of any value.
// A kBytes column holds less than 4 GiB: whoever fills one from users' input keeps below that.
//
// In the templates, T is the C++ type of the layout (see VisitLayout).
class Column {
 public:
  explicit Column(Layout layout);

  Layout layout() const { return layout_; }
  size_t size() const { return size_; }
  size_t MemoryBytes() const { return data_.size() + offsets_.size() + nulls_.size(); }

  // One byte a row, 1 for NULL; empty if no row was ever marked NULL.
  std::span<const uint8_t> nulls() const { return {nulls_.As<uint8_t>(), nulls_.size()}; }
  bool IsNull(size_t row) const { return !nulls_.empty() && nulls()[row] != 0; }

  template <class T>
  T At(size_t row) const {
    if constexpr (kIsBytes<T>) {
      return {data_.data() + offsets()[row], offsets()[row + 1] - offsets()[row]};
    } else {
      return data_.As<T>()[row];
    }
  }
  Value ValueAt(size_t row) const;

  // Fixed layouts only.
  template <class T>
  std::span<const T> values() const {
    return {data_.As<T>(), size_};
  }
  // Of all values. Buffer's slack follows them.
  std::string_view bytes() const { return data_.view(); }
  // kBytes only: row i is bytes()[offsets()[i], offsets()[i + 1]).
  const uint32_t* offsets() const { return offsets_.As<uint32_t>(); }

  template <class T>
  void Append(T value) {
    if constexpr (kIsBytes<T>) {
      CHECK(data_.size() + value.size() <= UINT32_MAX);
      data_.Append(value);
      offsets_.AppendFixed(static_cast<uint32_t>(data_.size()));
    } else {
      data_.AppendFixed(value);
    }
    AddRows(1);
  }
  void AppendNull();
  void AppendValue(const Value& value);
  void AppendColumn(const Column& source);
  void AppendRows(const Column& source, std::span<const uint32_t> rows);

  // Adds rows for the caller to fill. Fixed layouts only.
  template <class T>
  T* Extend(size_t rows) {
    AddRows(rows);
    return reinterpret_cast<T*>(data_.Extend(rows * sizeof(T)));
  }
  // Adds rows to a kBytes column. `fill(bytes, ends)` appends their bytes to the Buffer, and stores its
  // size after each row in ends[0, rows).
  template <class Fill>
  void ExtendBytes(size_t rows, Fill&& fill) {
    AddRows(rows);
    fill(data_, reinterpret_cast<uint32_t*>(offsets_.Extend(rows * sizeof(uint32_t))));
    CHECK(data_.size() <= UINT32_MAX);
  }

  // Makes room for this many rows in all, whose values take this many bytes.
  void Reserve(size_t rows, size_t bytes) {
    data_.Reserve(bytes);
    if (layout_ == Layout::kBytes) offsets_.Reserve((rows + 1) * sizeof(uint32_t));
  }

  void MarkNull(size_t row);
  // Keeps the first `rows` rows, and the memory.
  void Truncate(size_t rows);

 private:
  void AddRows(size_t rows) {
    size_ += rows;
    if (!nulls_.empty()) nulls_.AppendZeros(rows);
  }

  Layout layout_;
  size_t size_ = 0;
  Buffer data_;
  Buffer offsets_;  // kBytes only: size_ + 1 of them.
  Buffer nulls_;    // Empty, or size_ bytes.
};

// Rows as columns of equal size.
using RowBatch = std::vector<Column>;

size_t MemoryBytes(const RowBatch& batch);
// A new batch of the given rows, in that order.
RowBatch TakeRows(const RowBatch& batch, std::span<const uint32_t> rows);

}  // namespace lechwe
