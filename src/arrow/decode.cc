#include "arrow/decode.h"

#include <cmath>
#include <cstring>

#include "base/time_units.h"

namespace lechwe {
namespace {

using enum ArrowStorage;

// A view is a length, and then either the bytes or a prefix, a buffer's number and an offset in it.
constexpr int64_t kViewSize = 16;
constexpr int32_t kMostInlineBytes = 12;

const char* BufferOf(const ArrowArray& array, int64_t index) {
  return static_cast<const char*>(array.buffers[index]);
}

bool BitAt(const char* bits, int64_t position) { return ((bits[position >> 3] >> (position & 7)) & 1) != 0; }

int64_t BufferCount(ArrowStorage storage) {
  if (storage == kNull) return 0;
  return storage == kOffsets || storage == kViews ? 3 : 2;
}

int64_t IntegerAt(const char* buffer, ArrowNumbers numbers, int64_t position) {
  uint64_t bits = 0;
  std::memcpy(&bits, buffer + position * numbers.width, numbers.width);
  const unsigned spare = 64 - 8 * numbers.width;
  return numbers.storage == kSigned ? static_cast<int64_t>(bits << spare) >> spare
                                    : static_cast<int64_t>(bits);
}

template <class Offset>
std::string_view BetweenOffsets(const ArrowArray& array, int64_t position) {
  const char* offsets = BufferOf(array, 1) + position * sizeof(Offset);
  const auto start = LoadUnaligned<Offset>(offsets);
  return {BufferOf(array, 2) + start,
          static_cast<size_t>(LoadUnaligned<Offset>(offsets + sizeof start) - start)};
}

// IEEE's 16-bit float. The compiler's own needs a newer libgcc than the systems that we support have.
struct Half {
  uint16_t bits;

  explicit operator float() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    float size = exponent == 0 ? std::ldexp(static_cast<float>(fraction), -24)
                               : std::ldexp(static_cast<float>(1024 + fraction), exponent - 25);
    if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
    return (bits >> 15) != 0 ? -size : size;
  }
};

// Checks dates, and turns times into microseconds.
void FinishTimes(const ArrowFormat& format, Column& column, const RejectCell& reject) {
  const auto [least, greatest] = format.decoded.Limits();
  const auto refuse = [&](size_t row, std::string reason) {
    column.MarkNull(row);
    reject(row, std::move(reason));
  };
  const std::string out_of_range = "the date is outside the years 0000 to 9999";
  if (format.decoded.kind == TypeKind::kDate) {
    for (size_t row = 0; row < column.size(); ++row) {
      const auto days = column.At<int32_t>(row);
      if ((days < least || days > greatest) && !column.IsNull(row)) refuse(row, out_of_range);
    }
    return;
  }
  constexpr int64_t kNanosPerMicro = 1'000;
  const int64_t micros_per_tick = kMicrosPerSecond / format.ticks_per_second;  // 0 for nanoseconds.
  auto* times = const_cast<int64_t*>(column.values<int64_t>().data());
  for (size_t row = 0; row < column.size(); ++row) {
    if (column.IsNull(row)) continue;
    const int64_t ticks = times[row];
    const Int128 micros = micros_per_tick == 0 ? ticks / kNanosPerMicro : Int128{ticks} * micros_per_tick;
    times[row] = static_cast<int64_t>(micros);
    if (micros < least || micros > greatest) {
      refuse(row, out_of_range);
    } else if (micros_per_tick == 0 && ticks % kNanosPerMicro != 0) {
      refuse(row, std::format("the time near {} is finer than a microsecond: round it first",
                              FormatValue(format.decoded, micros)));
    }
  }
}

}  // namespace

Result<ArrowSlice> ArrowSlice::Of(const ArrowArray& batch, size_t column, const ArrowFormat& format,
                                  int64_t first, size_t count) {
  const ArrowArray& array = *batch.children[column];
  ArrowSlice slice(format, count);
  slice.values_ = format.indices ? array.dictionary : &array;
  if (array.length < batch.offset + batch.length || slice.values_ == nullptr ||
      slice.values_->n_buffers < BufferCount(format.values.storage) ||
      (format.indices && array.n_buffers < 2)) {
    return Fail(ErrorKind::kInvalid, "the Arrow array does not match its schema");
  }
  slice.first_ = batch.offset + first;
  slice.AddNulls(batch);
  slice.first_ += array.offset;
  if (format.values.storage == kNull) {
    slice.nulls_.assign(count, 1);
    return slice;
  }
  slice.AddNulls(array);
  if (format.indices) {
    TRY(slice.FollowIndices(array));
    slice.AddNulls(*slice.values_);
  }
  return slice;
}

void ArrowSlice::AddNulls(const ArrowArray& array) {
  if (array.null_count == 0 || array.n_buffers == 0 || array.buffers[0] == nullptr) return;
  nulls_.resize(count_);
  for (size_t row = 0; row < count_; ++row) {
    if (nulls_[row] == 0 && !BitAt(BufferOf(array, 0), PositionOf(row))) nulls_[row] = 1;
  }
}

Status ArrowSlice::FollowIndices(const ArrowArray& indices) {
  std::vector<int64_t> picks(count_);
  for (size_t row = 0; row < count_; ++row) {
    if (IsNull(row)) continue;
    const int64_t index = IntegerAt(BufferOf(indices, 1), *format_->indices, PositionOf(row));
    if (index < 0 || index >= values_->length) {
      return Fail(ErrorKind::kInvalid, "the Arrow dictionary has no entry {}", index);
    }
    picks[row] = values_->offset + index;
  }
  picks_ = std::move(picks);
  return {};
}

inline std::string_view ArrowSlice::BytesAt(size_t row) const {
  if (IsNull(row)) return {};
  const int64_t position = PositionOf(row);
  const auto [storage, width] = format_->values;
  if (storage == kOffsets) {
    return width == 4 ? BetweenOffsets<int32_t>(*values_, position)
                      : BetweenOffsets<int64_t>(*values_, position);
  }
  if (storage == kFixedBytes) return {BufferOf(*values_, 1) + position * width, width};
  const char* view = BufferOf(*values_, 1) + position * kViewSize;
  const auto size = LoadUnaligned<int32_t>(view);
  const char* start = size <= kMostInlineBytes ? view + 4
                                               : BufferOf(*values_, 2 + LoadUnaligned<int32_t>(view + 8)) +
                                                     LoadUnaligned<int32_t>(view + 12);
  return {start, static_cast<size_t>(size)};
}

size_t ArrowSlice::ValueBytes() const {
  if (format_->decoded.layout() != Layout::kBytes) return 0;
  size_t total = 0;
  for (size_t row = 0; row < count_; ++row) {
    if (const size_t size = BytesAt(row).size(); size <= kMaxVarcharLength) total += size;
  }
  return total;
}

void ArrowSlice::DecodeBytes(Column& out, const RejectCell& reject) const {
  std::vector<size_t> too_long;
  out.ExtendBytes(count_, [&](Buffer& bytes, uint32_t* ends) {
    for (size_t row = 0; row < count_; ++row) {
      if (const std::string_view value = BytesAt(row); value.size() <= kMaxVarcharLength) {
        bytes.Append(value);
      } else {
        too_long.push_back(row);
      }
      ends[row] = static_cast<uint32_t>(bytes.size());
    }
  });
  for (const size_t row : too_long) {
    out.MarkNull(row);
    reject(row, std::format("the value has {} bytes, and no column holds more than {}", BytesAt(row).size(),
                            kMaxVarcharLength));
  }
}

// Of each element it reads the first sizeof(From) bytes.
template <class From, class To>
void ArrowSlice::Copy(Column& out) const {
  To* to = out.Extend<To>(count_);
  const char* from = BufferOf(*values_, 1);
  const int64_t width = format_->values.width;
  if (std::is_same_v<From, To> && width == sizeof(To) && picks_.empty()) {
    std::memcpy(to, from + first_ * width, count_ * width);
    return;
  }
  for (size_t row = 0; row < count_; ++row) {
    to[row] = IsNull(row) ? To{} : static_cast<To>(LoadUnaligned<From>(from + PositionOf(row) * width));
  }
}

void ArrowSlice::DecodeNumbers(Column& out, const RejectCell& reject) const {
  const auto [storage, width] = format_->values;
  if (storage == kBits) {
    auto* flags = out.Extend<int8_t>(count_);
    for (size_t row = 0; row < count_; ++row) {
      flags[row] = !IsNull(row) && BitAt(BufferOf(*values_, 1), PositionOf(row)) ? 1 : 0;
    }
  } else if (storage == kFloat) {
    if (width == 2) Copy<Half, float>(out);
    if (width == 4) Copy<float, float>(out);
    if (width == 8) Copy<double, double>(out);
  } else if (storage == kUnsigned) {
    if (width == 1) Copy<uint8_t, int16_t>(out);
    if (width == 2) Copy<uint16_t, int32_t>(out);
    if (width == 4) Copy<uint32_t, int64_t>(out);
    if (width == 8) Copy<uint64_t, Int128>(out);
  } else if (format_->decoded.kind != TypeKind::kDecimal) {
    if (width == 1) Copy<int8_t, int8_t>(out);
    if (width == 2) Copy<int16_t, int16_t>(out);
    if (width == 4) Copy<int32_t, int32_t>(out);
    if (width == 8) Copy<int64_t, int64_t>(out);
    if (width == 16) Copy<Int128, Int128>(out);
  } else {
    if (width == 4) Copy<int32_t, Int128>(out);
    if (width == 8) Copy<int64_t, Int128>(out);
    if (width >= 16) Copy<Int128, Int128>(out);
    for (size_t row = 0; width == 32 && row < count_; ++row) {
      if (IsNull(row)) continue;
      const auto high = LoadUnaligned<Int128>(BufferOf(*values_, 1) + PositionOf(row) * width + 16);
      if (high == (out.At<Int128>(row) < 0 ? -1 : 0)) continue;
      out.MarkNull(row);
      reject(row, "the decimal has more than 38 digits");
    }
  }
}

Column ArrowSlice::Decode(const RejectCell& reject) const {
  Column out(format_->decoded.layout());
  if (out.layout() == Layout::kBytes) {
    DecodeBytes(out, reject);
  } else {
    DecodeNumbers(out, reject);
  }
  for (size_t row = 0; row < nulls_.size(); ++row) {
    if (nulls_[row] != 0) out.MarkNull(row);
  }
  const TypeKind kind = format_->decoded.kind;
  if (kind == TypeKind::kDate || kind == TypeKind::kDateTime) FinishTimes(*format_, out, reject);
  return out;
}

}  // namespace lechwe
