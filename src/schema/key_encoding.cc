#include "schema/key_encoding.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>

namespace lechwe {
namespace {

size_t KeyWidth(const Type& type) {
  // Kudu has no decimal of two bytes.
  if (type.kind == TypeKind::kDecimal && type.layout() == Layout::kInt16) return 4;
  return VisitLayout(type.layout(), []<class T>() { return kIsBytes<T> ? 0 : sizeof(T); });
}

char* WriteString(std::string_view value, bool is_last, char* out) {
  if (is_last) return std::ranges::copy(value, out).out;
  for (const char byte : value) {
    *out++ = byte;
    if (byte == 0) *out++ = 1;
  }
  return std::fill_n(out, 2, 0);
}

// Each of these two puts one column into every key, at that key's cursor, and moves the cursor on.
template <class Stored, class T>
void WriteIntegers(const Column& column, char* keys, uint32_t* cursors) {
  using Unsigned = std::make_unsigned_t<Stored>;
  constexpr auto kSignBit = static_cast<Unsigned>(Unsigned{1} << ((8 * sizeof(Stored)) - 1));
  const std::span<const T> values = column.values<T>();
  for (size_t row = 0; row < values.size(); ++row) {
    if (column.IsNull(row)) continue;
    const auto flipped = static_cast<Unsigned>(static_cast<Unsigned>(Stored{values[row]}) ^ kSignBit);
    StoreUnaligned(keys + cursors[row], std::byteswap(flipped));
    cursors[row] += sizeof(Stored);
  }
}

void WriteBytes(const Column& column, bool is_last, char* keys, uint32_t* cursors) {
  for (size_t row = 0; row < column.size(); ++row) {
    if (column.IsNull(row)) continue;
    const auto value = column.At<std::string_view>(row);
    cursors[row] = static_cast<uint32_t>(WriteString(value, is_last, keys + cursors[row]) - keys);
  }
}

size_t EncodedSize(std::string_view value, bool is_last) {
  return is_last ? value.size() : value.size() + std::ranges::count(value, '\0') + 2;
}

// Keys are sorted a slice at a time, each slice packed with its row into one integer.
constexpr size_t kSliceBytes = 11;

// From the top: the slice padded with zeros, how many bytes the key has from there on (at most one more than
// a slice), and the row.
hwy::uint128_t SortEntry(const Column& keys, uint32_t row, size_t depth) {
  const std::string_view rest = keys.At<std::string_view>(row).substr(depth);
  const size_t in_slice = std::min(rest.size(), kSliceBytes);
  const UInt128 slice = std::byteswap(LoadUnaligned<UInt128>(rest.data())) & ~(~UInt128{0} >> (8 * in_slice));
  const UInt128 entry = slice | (std::min(rest.size(), kSliceBytes + 1) << 32) | row;
  return {.lo = static_cast<uint64_t>(entry), .hi = static_cast<uint64_t>(entry >> 64)};
}

bool TiesWithMoreToCompare(const hwy::uint128_t& a, const hwy::uint128_t& b) {
  return a.hi == b.hi && (a.lo >> 32) == (b.lo >> 32) && static_cast<uint8_t>(a.lo >> 32) > kSliceBytes;
}

}  // namespace

KeyEncoder::KeyEncoder(const Schema& schema, std::span<const ColumnId> columns) {
  for (const ColumnId id : columns) {
    const ColumnSchema& column = schema.column(id);
    CHECK(!IsFloatLayout(column.type.layout()));
    parts_.push_back({schema.PositionOf(id), column.nullable, KeyWidth(column.type)});
  }
}

Column KeyEncoder::EncodeRows(const RowBatch& rows) const {
  std::vector<const Column*> columns;
  for (const Part& part : parts_) columns.push_back(&rows[part.position]);
  return Encode(columns);
}

Column KeyEncoder::EncodeKeyColumns(const RowBatch& key_columns) const {
  std::vector<const Column*> columns;
  for (const Column& column : key_columns) columns.push_back(&column);
  return Encode(columns);
}

void KeyEncoder::EncodeValues(std::span<const Value> key, std::string& out) const {
  for (size_t index = 0; index < key.size(); ++index) {
    if (const auto* number = std::get_if<Int128>(&key[index])) {
      AppendInteger(index, *number, out);
    } else if (IsNull(key[index])) {
      AppendNull(out);
    } else {
      AppendBytes(index, std::get<std::string>(key[index]), out);
    }
  }
}

void KeyEncoder::AppendInteger(size_t index, Int128 value, std::string& out) const {
  const Part& part = parts_[index];
  if (part.nullable) out.push_back(1);
  const UInt128 flipped = (static_cast<UInt128>(value) << (128 - (8 * part.width))) ^ (UInt128{1} << 127);
  const UInt128 bytes = std::byteswap(flipped);
  out.append(reinterpret_cast<const char*>(&bytes), part.width);
}

void KeyEncoder::AppendBytes(size_t index, std::string_view value, std::string& out) const {
  if (parts_[index].nullable) out.push_back(1);
  const bool is_last = index + 1 == parts_.size();
  const size_t start = out.size();
  out.resize(start + EncodedSize(value, is_last));
  WriteString(value, is_last, out.data() + start);
}

Column KeyEncoder::Encode(std::span<const Column* const> columns) const {
  const size_t rows = columns.front()->size();
  Column keys(Layout::kBytes);
  keys.ExtendBytes(rows, [&](Buffer& bytes, uint32_t* cursors) {
    // The cursors hold each key's size, then its start, and at last its end.
    std::fill_n(cursors, rows, 0);
    for (size_t index = 0; index < parts_.size(); ++index) {
      const Part part = parts_[index];
      const Column& column = *columns[index];
      const bool is_last = index + 1 == parts_.size();
      for (size_t row = 0; row < rows; ++row) {
        const size_t size =
            part.width > 0 ? part.width : EncodedSize(column.At<std::string_view>(row), is_last);
        cursors[row] += (part.nullable ? 1 : 0) + (column.IsNull(row) ? 0 : size);
      }
    }
    size_t total = 0;
    for (size_t row = 0; row < rows; ++row) total += std::exchange(cursors[row], total);
    CHECK(total <= UINT32_MAX);
    char* out = bytes.Extend(total);

    for (size_t index = 0; index < parts_.size(); ++index) {
      const Part part = parts_[index];
      const Column& column = *columns[index];
      if (part.nullable) {
        for (size_t row = 0; row < rows; ++row) out[cursors[row]++] = column.IsNull(row) ? 0 : 1;
      }
      VisitLayout(column.layout(), [&]<class T>() {
        if constexpr (kIsBytes<T>) {
          WriteBytes(column, index + 1 == parts_.size(), out, cursors);
        } else if constexpr (std::is_same_v<T, int16_t>) {
          (part.width == 4 ? WriteIntegers<int32_t, T> : WriteIntegers<T, T>)(column, out, cursors);
        } else if constexpr (std::is_integral_v<T>) {
          WriteIntegers<T, T>(column, out, cursors);
        }
      });
    }
  });
  return keys;
}

void SortByKey(const Column& keys, std::span<uint32_t> order) {
  if (std::ranges::is_sorted(order, {}, [&](uint32_t row) { return keys.At<std::string_view>(row); })) return;

  struct Group {
    size_t begin;
    size_t end;
    size_t depth;  // The group's keys agree on this many bytes.
  };
  std::vector<hwy::uint128_t> entries(order.size());
  for (std::vector<Group> groups = {{0, order.size(), 0}}; !groups.empty();) {
    const auto [begin, end, depth] = groups.back();
    groups.pop_back();
    for (size_t i = begin; i < end; ++i) entries[i] = SortEntry(keys, order[i], depth);
    hwy::VQSort(entries.data() + begin, end - begin, hwy::SortAscending());
    for (size_t i = begin, tie = begin; i < end; ++i) {
      order[i] = static_cast<uint32_t>(entries[i].lo);
      if (i + 1 < end && TiesWithMoreToCompare(entries[i], entries[i + 1])) continue;
      if (i > tie) groups.push_back({tie, i + 1, depth + kSliceBytes});
      tie = i + 1;
    }
  }
}

}  // namespace lechwe
