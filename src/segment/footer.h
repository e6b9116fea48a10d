#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/distinct_sketch.h"
#include "schema/schema.h"
#include "schema/zone.h"

// A segment is its chunks, then its sealed footer, then the footer's size in 32 bits.

namespace lechwe {

// The unit that is read, verified and cached: neighbouring pages of one column, or a Bloom filter.
struct ChunkRef {
  static constexpr size_t kPieceBytes = 1 << 10;

  uint64_t offset = 0;
  uint32_t size = 0;
  uint32_t checksum = 0;
  // 32 bits for each piece, so that one value can be read without the rest. Empty if it is only read whole.
  std::string piece_checksums;
  uint32_t number = 0;  // Among the segment's chunks. Not stored: its reader counts them.

  auto Fields(this auto& self) {
    return std::tie(self.offset, self.size, self.checksum, self.piece_checksums);
  }
};

struct PageRef {
  uint32_t chunk = 0;
  uint32_t offset = 0;  // In the chunk.
  Zone zone;

  auto Fields(this auto& self) { return std::tie(self.chunk, self.offset, self.zone); }
};

// What a planner wants to know of a column, over one segment or many.
struct ColumnSummary {
  Zone zone;
  uint32_t max_length = 0;  // Of a string, in bytes.
  bool is_ascii = true;
  DistinctSketch distinct;

  void Merge(const ColumnSummary& other) {
    zone.Merge(other.zone);
    max_length = std::max(max_length, other.max_length);
    is_ascii = is_ascii && other.is_ascii;
    distinct.Merge(other.distinct);
  }

  auto Fields(this auto& self) { return std::tie(self.zone, self.max_length, self.is_ascii, self.distinct); }
};

// A Bloom filter of each page's values, one after another in a chunk.
struct PageFilters {
  ChunkRef chunk;
  std::vector<uint32_t> ends;

  auto Fields(this auto& self) { return std::tie(self.chunk, self.ends); }
};

struct StoredColumn {
  ColumnId id = 0;
  Type type;
  ColumnSummary summary;
  std::vector<ChunkRef> chunks;
  std::vector<PageRef> pages;
  std::optional<PageFilters> filters;

  // Not stored: these are for a column as a later schema sees it (SegmentReader::FindColumn).
  std::optional<Type> narrow_type;  // What its pages hold, where that is not `type`.
  bool is_absent = false;           // It has no bytes: every row holds the minimum of its zone.

  auto Fields(this auto& self) {
    return std::tie(self.id, self.type, self.summary, self.chunks, self.pages, self.filters);
  }
};

// Finds a unique key's row. Keys are unique within a segment.
struct KeyIndex {
  std::vector<std::string> first_keys;  // Encoded: of each page's worth of keys, in key order.
  std::string last_key;
  ChunkRef bloom;
  // Only where rows are not in key order: the key's columns again, in key order, and each key's row.
  std::vector<StoredColumn> sorted_columns;
  std::optional<StoredColumn> rows;

  auto Fields(this auto& self) {
    return std::tie(self.first_keys, self.last_key, self.bloom, self.sorted_columns, self.rows);
  }
};

struct Footer {
  static constexpr std::string_view kMagic = "LSEG";

  uint32_t rows = 0;       // At least one.
  uint32_t page_rows = 0;  // In each page of each column but the last page. A multiple of 64.
  std::vector<StoredColumn> columns;
  std::optional<KeyIndex> key_index;  // Where the table has a unique key.

  size_t page_count() const { return (size_t{rows} + page_rows - 1) / page_rows; }
  size_t RowsIn(size_t page) const { return std::min<size_t>(page_rows, rows - (page * page_rows)); }

  auto Fields(this auto& self) { return std::tie(self.rows, self.page_rows, self.columns, self.key_index); }
};

// What metadata records of a segment, so that opening it is one ranged read.
struct FooterRef {
  uint64_t file_size = 0;
  uint32_t size = 0;  // Of the sealed footer.
  uint32_t checksum = 0;

  auto Fields(this auto& self) { return std::tie(self.file_size, self.size, self.checksum); }
};

}  // namespace lechwe
