#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "schema/column.h"
#include "schema/schema.h"

namespace lechwe {

// Turns the values of some columns into bytes that compare as the values do, first column first. Without
// nullable columns the bytes are Kudu's, whose clients encode keys themselves. No column may be a float.
class KeyEncoder {
 public:
  KeyEncoder(const Schema& schema, std::span<const ColumnId> columns);

  // The key of each row, from a batch with all of the schema's columns. Only the key's need be filled.
  Column EncodeRows(const RowBatch& rows) const;
  // The same from a batch with just the key's columns, in its order.
  Column EncodeKeyColumns(const RowBatch& key_columns) const;
  // Appends one key to `out`, given a value of the right type for each of its columns, or of its first few.
  void EncodeValues(std::span<const Value> key, std::string& out) const;
  // The same a column at a time, for the key's column number `index`.
  static void AppendNull(std::string& out) { out.push_back(0); }
  void AppendInteger(size_t index, Int128 value, std::string& out) const;
  void AppendBytes(size_t index, std::string_view value, std::string& out) const;

 private:
  struct Part {
    size_t position;
    bool nullable;
    size_t width;  // Zero for bytes.
  };

  Column Encode(std::span<const Column* const> columns) const;

  std::vector<Part> parts_;
};

// Puts `order`, rows of `keys`, in key order. Rows with equal keys keep their order if it was ascending.
void SortByKey(const Column& keys, std::span<uint32_t> order);

}  // namespace lechwe
