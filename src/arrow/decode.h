#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "arrow/format.h"
#include "schema/column.h"

namespace lechwe {

// Takes a row whose value cannot be kept, and the reason.
using RejectCell = std::function<void(size_t row, std::string reason)>;

// Some rows of one column of an Arrow batch, which outlives it.
class ArrowSlice {
 public:
  // Rows [first, first + count) of `batch`, a struct array. Fails if the column does not match `format`.
  static Result<ArrowSlice> Of(const ArrowArray& batch, size_t column, const ArrowFormat& format,
                               int64_t first, size_t count);

  // The size of its text or binary values. Those too long for any column do not count.
  size_t ValueBytes() const;
  // As values of the format's `decoded` type. A rejected row is NULL.
  Column Decode(const RejectCell& reject) const;

 private:
  ArrowSlice(const ArrowFormat& format, size_t count) : format_(&format), count_(count) {}

  int64_t PositionOf(size_t row) const {
    return picks_.empty() ? first_ + static_cast<int64_t>(row) : picks_[row];
  }
  bool IsNull(size_t row) const { return !nulls_.empty() && nulls_[row] != 0; }
  void AddNulls(const ArrowArray& array);
  Status FollowIndices(const ArrowArray& indices);
  std::string_view BytesAt(size_t row) const;

  template <class From, class To>
  void Copy(Column& out) const;
  void DecodeNumbers(Column& out, const RejectCell& reject) const;
  void DecodeBytes(Column& out, const RejectCell& reject) const;

  const ArrowFormat* format_;
  size_t count_;
  const ArrowArray* values_ = nullptr;
  // Where rows are in the buffers of `values_`: from first_ on, or at picks_ if they come from a dictionary.
  int64_t first_ = 0;
  std::vector<int64_t> picks_;
  std::vector<uint8_t> nulls_;  // Empty, or one a row.
};

}  // namespace lechwe
