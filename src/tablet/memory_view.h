#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "schema/packed_row.h"
#include "tablet/memory_rowset.h"
#include "tablet/row_finder.h"

// Turns a memory rowset's entries into what scans and flushes work with: columns, and delete marks by
// position.

namespace lechwe {

// The entries of [begin, end) that are rows, and that no later one in that range replaces. Ascending.
std::vector<uint32_t> SurvivingEntries(const MemoryRowset& memory, uint32_t begin, uint32_t end);

// The rows of these entries, none of which is a deletion.
RowBatch UnpackEntries(const RowLayout& layout, const MemoryRowset& memory,
                       std::span<const uint32_t> entries);

// The same as a segment in memory. `order` gets the position in `entries` of each of its rows.
Result<LiveSegment> EncodeEntries(const RowLayout& layout, const MemoryRowset& memory,
                                  std::span<const uint32_t> entries, std::vector<uint32_t>* order = nullptr);

// A version's segments as the first so many entries of a memory rowset leave them, followed by those entries'
// rows as segments. So scans have one path, and are as quick on fresh rows as on any.
class MemoryView {
 public:
  explicit MemoryView(std::vector<LiveSegment> stored) : segments_(std::move(stored)) {}

  uint32_t entries() const { return entries_; }
  const std::vector<LiveSegment>& segments() const { return segments_; }

  // Takes in the entries before `end`. Its pieces are merged as they gather, so however often it is called
  // there are O(log n) of them, and each row is encoded O(log n) times. `finder` is over the stored segments,
  // or null if rows have no keys.
  Status Extend(const RowLayout& layout, const MemoryRowset& memory, const RowFinder* finder, uint32_t end);

 private:
  struct Piece {
    uint32_t begin;                                     // Its first entry.
    size_t segment;                                     // Where its segment is, or would be if it had rows.
    std::shared_ptr<const std::vector<uint32_t>> rows;  // For each of its entries, its row there or kNone.
  };

  Status MarkReplaced(const MemoryRowset& memory, const RowFinder& finder, uint32_t end);

  std::vector<LiveSegment> segments_;
  std::vector<Piece> pieces_;
  uint32_t entries_ = 0;
};

}  // namespace lechwe
