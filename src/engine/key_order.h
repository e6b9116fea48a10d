#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/key_encoding.h"
#include "segment/segment_reader.h"

namespace lechwe {

// The columns that key ranges and key order go by. A DUPLICATE KEY table's ORDER BY stands in for its key.
inline const std::vector<ColumnId>& ScanKey(const Schema& schema) {
  return schema.has_unique_key() ? schema.key : schema.sort_key();
}

// The rows of one segment, live or not, by rank: their place in the order of ScanKey. It decodes single
// values, never pages.
class KeyOrder {
 public:
  // Reads nothing. `encoder` is that of ScanKey. It and `segment` outlive the result.
  static Result<KeyOrder> Open(const SegmentReader& segment, const Schema& schema, const KeyEncoder& encoder);

  // The encoded key. Valid until the next call.
  Result<std::string_view> KeyAt(uint32_t rank);
  // The first rank in [begin, end) whose key is not below `key`, or `end`.
  Result<uint32_t> LowerBound(std::string_view key, uint32_t begin, uint32_t end);

  // If not, a rank is a row.
  bool is_permuted() const { return row_column_.has_value(); }
  // The rows of ranks [begin, end), ascending. Requires is_permuted().
  Result<std::vector<uint32_t>> RowsAt(uint32_t begin, uint32_t end);

 private:
  KeyOrder(const Footer& footer, const KeyEncoder& encoder) : footer_(&footer), encoder_(&encoder) {}

  const Footer* footer_;
  const KeyEncoder* encoder_;
  std::vector<ColumnCursor> columns_;
  std::optional<ColumnCursor> row_column_;

  // KeyAt's, kept for their memory.
  RowBatch cells_;
  std::vector<Value> values_;
  std::string key_;
};

}  // namespace lechwe
