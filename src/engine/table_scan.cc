#include "engine/table_scan.h"

#include <algorithm>
#include <ranges>

#include "tablet/opening.h"

namespace lechwe {
namespace {

// Enough morsels that threads finish together, each long enough to fill batches with sparse rows.
constexpr size_t kMorselsPerThread = 8;
constexpr size_t kMinMorselPages = 2;
constexpr size_t kMaxMorselPages = 64;
constexpr size_t kOrderedMorselPages = 4;

}  // namespace

std::string PruningCounts::ToString() const {
  return std::format("{} of {} partitions, {} of {} tablets, {} of {} segments", partitions_kept, partitions,
                     tablets_kept, tablets, segments_kept, segments);
}

Result<TableScan> TableScan::Plan(const Table& table, const std::optional<std::vector<size_t>>& partitions,
                                  std::span<const Predicate> predicates) {
  const TableDefinition& definition = table.definition();
  const Partitioner& partitioner = table.shape().partitioner;
  const std::optional<uint32_t> only_bucket = partitioner.BucketOf(predicates);
  TableScan scan;
  scan.schema_ = {table.shape().layout, &table.shape().layout->schema()};
  scan.counts_.partitions = definition.partitions.size();
  std::vector<size_t> kept;
  for (size_t partition = 0; partition < definition.partitions.size(); ++partition) {
    if (partitions && !std::ranges::binary_search(*partitions, partition)) continue;
    if (!partitioner.MayMatch(partition, predicates)) continue;
    ++scan.counts_.partitions_kept;
    scan.counts_.tablets += definition.buckets;
    for (size_t bucket = 0; bucket < definition.buckets; ++bucket) {
      if (only_bucket.value_or(bucket) == bucket) kept.push_back((partition * definition.buckets) + bucket);
    }
  }
  scan.counts_.tablets_kept = kept.size();
  std::vector<const TabletState*> states;
  states.reserve(kept.size());
  for (const size_t tablet : kept) states.push_back(table.tablets()[tablet].get());
  TRY(OpenTogether(states, Opening::kFooters));
  for (const size_t tablet : kept) TRY(scan.AddTablet(table, tablet, predicates));
  return scan;
}

Status TableScan::AddTablet(const Table& table, size_t tablet, std::span<const Predicate> predicates) {
  const std::vector<LiveSegment>& segments = *segments_.emplace_back(TRY(table.Read(tablet)));
  const Id id = table.tablets()[tablet]->tablet()->id();
  counts_.segments += segments.size();
  TRY(OpenTogether(segments));
  for (const auto [position, segment] : std::views::enumerate(segments)) {
    if (segment.live_rows == 0) continue;
    const SegmentReader* reader = TRY(segment.file->Open());
    bool may_match = true;
    for (const Predicate& predicate : predicates) {
      const Zone& zone = TRY(reader->FindColumn(schema_->column(predicate.column())))->summary.zone;
      may_match = may_match && predicate.Covers(zone) != Coverage::kNone;
    }
    if (!may_match) continue;
    ++counts_.segments_kept;
    morsels_.push_back(
        {&segment, reader, 0, reader->footer().page_count(), {id, static_cast<uint32_t>(position)}});
  }
  return {};
}

void TableScan::Cut(size_t pages) {
  for (const Morsel& segment : std::exchange(morsels_, {})) {
    for (size_t first = 0; first < segment.end_page; first += pages) {
      morsels_.push_back({segment.segment, segment.reader, first, std::min(first + pages, segment.end_page),
                          segment.first_row});
    }
  }
}

void TableScan::CutFor(size_t threads) {
  size_t pages = 0;
  for (const Morsel& segment : morsels_) pages += segment.end_page;
  Cut(std::clamp(pages / (threads * kMorselsPerThread), kMinMorselPages, kMaxMorselPages));
}

Status TableScan::CutInOrderOf(ColumnId column, bool is_descending) {
  Cut(kOrderedMorselPages);
  const auto precedes = [is_descending](const Value* a, const Value* b) {
    return is_descending ? Compare(*a, *b) > 0 : Compare(*a, *b) < 0;
  };
  std::vector<std::pair<const Value*, Morsel>> ranked;
  for (const Morsel& morsel : morsels_) {
    const std::vector<PageRef>& pages = TRY(morsel.reader->FindColumn(schema_->column(column)))->pages;
    const auto extreme_of = [&](size_t page) {
      return is_descending ? &pages[page].zone.max : &pages[page].zone.min;
    };
    ranked.emplace_back(std::ranges::min(std::views::iota(morsel.first_page, morsel.end_page) |
                                             std::views::transform(extreme_of),
                                         precedes),
                        morsel);
  }
  std::ranges::stable_sort(ranked, precedes, [](const auto& entry) { return entry.first; });
  morsels_.assign_range(std::views::values(ranked));
  return {};
}

}  // namespace lechwe
