#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/bloom_filter.h"
#include "schema/key_encoding.h"
#include "segment/segment_reader.h"

namespace lechwe {

// Reads the encoded primary keys of one segment, and the rows that they belong to, through its key index.
// It knows nothing of deletes: those belong to a tablet's version.
class KeyCursor {
 public:
  // Reads nothing yet. `segment` outlives the cursor.
  static Result<KeyCursor> Open(const SegmentReader& segment, const Schema& schema);

  std::string_view first_key() const { return index_->first_keys.front(); }
  std::string_view last_key() const { return index_->last_key; }

  // The row of `key`. Costs nothing outside the segment's range, and a Bloom filter probe for most absent
  // keys. Keys that ascend decode each page at most once. `hash` is Hash(key).
  Result<std::optional<uint32_t>> Find(std::string_view key, uint64_t hash);

  // Moves to the first key, then to each next; false after the last. Not to be mixed with Find.
  Result<bool> Next();
  std::string_view key() const { return keys_.At<std::string_view>(slot_); }
  uint32_t row() const;

 private:
  class Fetcher;

  KeyCursor(const SegmentReader& segment, const KeyIndex& index, const Schema& schema)
      : segment_(&segment), index_(&index), encoder_(schema, schema.key) {}

  Status LoadPage(size_t page);

  const SegmentReader* segment_;
  const KeyIndex* index_;
  KeyEncoder encoder_;
  std::shared_ptr<Fetcher> fetcher_;
  std::vector<ColumnCursor> columns_;
  std::optional<ColumnCursor> row_column_;
  std::optional<BloomFilter> bloom_;

  size_t page_ = 0;
  size_t slot_ = 0;
  Column keys_{Layout::kBytes};  // Of that page; empty before the first.
  Column rows_{Layout::kInt32};  // Likewise, if there is a row column.
};

}  // namespace lechwe
