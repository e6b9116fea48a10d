#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "schema/schema.h"

namespace lechwe {

// How one row of a schema lies in contiguous bytes: in the log, in a memory rowset and as a get's answer.
//
// First comes a bit for each column, set for NULL. Then each column has a slot, unaligned: its value, or for
// bytes a 32-bit offset from the row's start to the value's end. The bytes follow, in column order.
// A NULL's slot holds any number, or ends an empty value. Immutable and thread-safe.
class RowLayout {
 public:
  struct Slot {
    Layout layout;
    uint32_t offset;
    uint32_t previous_bytes;  // The offset of the kBytes slot before this one, or zero.
  };

  explicit RowLayout(Schema schema);

  const Schema& schema() const { return schema_; }
  std::span<const Slot> slots() const { return slots_; }
  // Of the bits and slots.
  size_t fixed_size() const { return fixed_size_; }

  static bool IsNull(const char* row, size_t position) {
    return ((row[position / 8] >> (position % 8)) & 1) != 0;
  }
  static void MarkNull(char* row, size_t position) {
    row[position / 8] = static_cast<char>(row[position / 8] | (1 << (position % 8)));
  }

  // T is the C++ type of the column's layout.
  template <class T>
  T At(const char* row, size_t position) const {
    const Slot& slot = slots_[position];
    if constexpr (kIsBytes<T>) {
      const size_t begin =
          slot.previous_bytes == 0 ? fixed_size_ : LoadUnaligned<uint32_t>(row + slot.previous_bytes);
      return {row + begin, LoadUnaligned<uint32_t>(row + slot.offset) - begin};
    } else {
      return LoadUnaligned<T>(row + slot.offset);
    }
  }
  Value ValueAt(const char* row, size_t position) const;

  // Each row of the batch, as the values of a kBytes column. The caller keeps their total below 4 GiB.
  Column Pack(const RowBatch& rows) const;
  // Appends one row to `out`.
  void Pack(std::span<const Value> values, Buffer& out) const;
  // Appends rows to a batch of the schema's columns.
  void Unpack(std::span<const char* const> rows, RowBatch& out) const;

 private:
  Schema schema_;
  std::vector<Slot> slots_;
  size_t fixed_size_;
};

// A row and the means to read it. Reusing one for many gets saves their allocations.
struct PackedRow {
  std::shared_ptr<const RowLayout> layout;
  Buffer bytes;
};

}  // namespace lechwe
