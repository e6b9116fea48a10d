#include "tablet/memory_view.h"

#include <algorithm>

#include "base/hash.h"
#include "segment/segment_writer.h"
#include "tablet/deletions.h"

namespace lechwe {
namespace {

constexpr uint32_t kNone = MemoryRowset::kNone;
// A piece is encoded again only with at least half as many new entries, and a large one never.
constexpr uint32_t kMaxMergedEntries = 1 << 16;

}  // namespace

std::vector<uint32_t> SurvivingEntries(const MemoryRowset& memory, uint32_t begin, uint32_t end) {
  const std::vector<Timestamp> deaths = memory.DeathsWithin(begin, end);
  std::vector<uint32_t> entries;
  for (uint32_t number = begin; number < end; ++number) {
    if (deaths[number - begin] == 0 && !memory[number].outcome().row.empty()) entries.push_back(number);
  }
  return entries;
}

RowBatch UnpackEntries(const RowLayout& layout, const MemoryRowset& memory,
                       std::span<const uint32_t> entries) {
  std::vector<const char*> rows;
  rows.reserve(entries.size());
  for (const uint32_t number : entries) rows.push_back(memory[number].outcome().row.data());
  RowBatch batch = layout.schema().EmptyBatch();
  layout.Unpack(rows, batch);
  return batch;
}

Result<LiveSegment> EncodeEntries(const RowLayout& layout, const MemoryRowset& memory,
                                  std::span<const uint32_t> entries, std::vector<uint32_t>* order) {
  std::vector<RowBatch> batches;
  batches.push_back(UnpackEntries(layout, memory, entries));
  EncodedSegment segment = EncodeSegment(layout.schema(), std::move(batches));
  if (order != nullptr) *order = std::move(segment.order);
  return LiveSegment::Whole(TRY(SegmentFile::InMemory(std::move(segment))));
}

Status MemoryView::Extend(const RowLayout& layout, const MemoryRowset& memory, const RowFinder* finder,
                          uint32_t end) {
  if (finder != nullptr) TRY(MarkReplaced(memory, *finder, end));
  uint32_t begin = entries_;
  for (; !pieces_.empty(); pieces_.pop_back()) {
    const Piece& last = pieces_.back();
    if (begin - last.begin > std::min(2 * (end - begin), kMaxMergedEntries)) break;
    begin = last.begin;
    segments_.resize(last.segment);
  }
  const std::vector<uint32_t> entries = SurvivingEntries(memory, begin, end);
  auto rows = std::make_shared<std::vector<uint32_t>>(end - begin, kNone);
  pieces_.emplace_back(begin, segments_.size(), rows);
  if (!entries.empty()) {
    std::vector<uint32_t> order;
    segments_.push_back(TRY(EncodeEntries(layout, memory, entries, &order)));
    for (uint32_t row = 0; row < order.size(); ++row) (*rows)[entries[order[row]] - begin] = row;
  }
  entries_ = end;
  return {};
}

Status MemoryView::MarkReplaced(const MemoryRowset& memory, const RowFinder& finder, uint32_t end) {
  DeletionMarker marker(segments_);
  for (uint32_t number = entries_; number < end; ++number) {
    const MemoryRowset::Entry& entry = memory[number];
    if (entry.older == kNone) {
      const std::string_view key = entry.outcome().key;
      if (const auto found = TRY(finder.Find(key, Hash(key)))) marker.Mark(found->segment, found->row);
    } else if (entry.older < entries_) {
      const Piece& piece = *std::prev(std::ranges::upper_bound(pieces_, entry.older, {}, &Piece::begin));
      const uint32_t row = (*piece.rows)[entry.older - piece.begin];
      if (row != kNone) marker.Mark(piece.segment, row);
    }
  }
  return {};
}

}  // namespace lechwe
