#include "tablet/compaction_policy.h"

#include <algorithm>
#include <ranges>

namespace lechwe {
namespace {

// A compaction holds a batch of each input, and twelve bytes for each row.
constexpr size_t kMaxInputs = 64;
constexpr uint64_t kMaxInputRows = 16 << 20;

// How many segments a key may fall within, each of which costs a look-up a Bloom filter probe.
constexpr size_t kBusyDepth = 12;
constexpr size_t kIdleDepth = 4;
constexpr size_t kSimilarWidth = 3;

// Rewriting a segment whose dead rows are still history frees nothing, and only speeds up scans.
constexpr double kBusyDeadShare = 0.75;
constexpr double kIdleDeadShare = 0.3;
constexpr double kForgottenDeadShare = 0.1;

constexpr uint64_t kAssumedCompression = 4;

std::vector<uint64_t> SizesOf(const TabletVersion& version) {
  std::vector<uint64_t> sizes;
  for (const LiveSegment& segment : version.segments) sizes.push_back(MergeBytes(*segment.file));
  return sizes;
}

double DeadShare(const LiveSegment& segment) {
  return 1 - (static_cast<double>(segment.live_rows) / segment.file->ref().rows);
}

// How many from the front one compaction can take: at least one.
size_t CountWithinLimits(std::span<const LiveSegment> segments) {
  size_t count = 1;
  for (uint64_t rows = segments.front().file->ref().rows; count < std::min(segments.size(), kMaxInputs);
       ++count) {
    rows += segments[count].file->ref().rows;
    if (rows > kMaxInputRows) break;
  }
  return count;
}

std::vector<LiveSegment> ChooseSmall(const TabletVersion& version, uint64_t max_bytes) {
  const bool is_at_rest = version.metadata.commit_time <= version.metadata.history_floor;

  const std::vector<uint64_t> sizes = SizesOf(version);
  const size_t count =
      std::max(CountSmallFiles(sizes, 8, max_bytes), is_at_rest ? CountSmallFiles(sizes, 2) : 0);
  return {std::from_range, std::span(version.segments).last(count)};
}

std::vector<LiveSegment> ChooseMostlyDead(const TabletVersion& version, Occasion occasion) {
  const LiveSegment* worst = nullptr;
  for (const LiveSegment& segment : version.segments) {
    const bool is_forgotten = segment.last_death <= version.metadata.history_floor;
    const double threshold = is_forgotten                  ? kForgottenDeadShare
                             : occasion == Occasion::kIdle ? kIdleDeadShare
                                                           : kBusyDeadShare;
    const bool is_too_slow = occasion == Occasion::kClosing && PlainBytes(*segment.file) > kSmallMergeBytes;
    // One with no live rows costs scans nothing, and goes whole when the history passes it.
    if (segment.live_rows == 0 || is_too_slow || DeadShare(segment) < threshold) continue;
    if (worst == nullptr || DeadShare(segment) > DeadShare(*worst)) worst = &segment;
  }
  return worst != nullptr ? std::vector{*worst} : std::vector<LiveSegment>();
}

// A segment's keys, as the ranks of its first and last among those of all segments.
struct KeySpan {
  size_t position;
  size_t first;
  size_t last;

  size_t width() const { return last - first + 1; }
};

Result<std::vector<KeySpan>> KeySpansOf(const TabletVersion& version) {
  TRY(OpenTogether(version.segments));
  std::vector<std::pair<size_t, const KeyIndex*>> indexes;
  std::vector<std::string_view> ends;
  for (const auto [position, segment] : std::views::enumerate(version.segments)) {
    if (segment.live_rows == 0) continue;
    const std::optional<KeyIndex>& index = TRY(segment.file->Open())->footer().key_index;
    CHECK(index.has_value());
    indexes.emplace_back(position, &*index);
    ends.insert(ends.end(), {index->first_keys.front(), index->last_key});
  }
  std::ranges::sort(ends);
  const auto rank = [&](std::string_view key) -> size_t {
    return std::ranges::lower_bound(ends, key) - ends.begin();
  };
  std::vector<KeySpan> spans;
  for (const auto [position, index] : indexes) {
    spans.emplace_back(position, rank(index->first_keys.front()), rank(index->last_key));
  }
  return spans;
}

// Of the segments that overlap where most do, the largest group of similar width. Merging a narrow one with
// wide ones would rewrite it for little.
Result<std::vector<LiveSegment>> ChooseOverlapping(const TabletVersion& version, size_t min_depth) {
  if (version.segments.size() < min_depth) return {};
  std::vector<KeySpan> spans = TRY(KeySpansOf(version));
  if (spans.size() < min_depth) return {};
  std::vector<size_t> depths(2 * spans.size());
  for (const KeySpan& span : spans) {
    for (size_t& depth : std::span(depths).subspan(span.first, span.width())) ++depth;
  }
  const size_t deepest = std::ranges::max_element(depths) - depths.begin();
  if (depths[deepest] < min_depth) return {};
  std::erase_if(spans,
                [deepest](const KeySpan& span) { return span.first > deepest || span.last < deepest; });
  std::ranges::sort(spans, {}, &KeySpan::width);
  std::span<KeySpan> group;
  for (auto first = spans.begin(); first != spans.end(); ++first) {
    const auto end = std::ranges::upper_bound(spans, kSimilarWidth * first->width(), {}, &KeySpan::width);
    if (end - first >= std::ssize(group)) group = {first, end};
  }
  if (group.size() < 2) group = spans;
  std::ranges::sort(group, {}, &KeySpan::position);
  std::vector<LiveSegment> chosen;
  for (const KeySpan& span : group) chosen.push_back(version.segments[span.position]);
  return chosen;
}

// True of a file from before an ALTER that asked for them.
Result<bool> LacksBloomFilters(const Schema& schema, const SegmentFile& file) {
  for (const ColumnId id : schema.bloom_columns) {
    const std::vector<StoredColumn>& columns = TRY(file.Open())->footer().columns;
    const auto stored = std::ranges::find(columns, id, &StoredColumn::id);
    if (stored == columns.end() || !stored->filters) return true;
  }
  return false;
}

}  // namespace

uint64_t PlainBytes(const SegmentFile& file) {
  const SegmentRef& ref = file.ref();
  // A tiny file is mostly footer, and costs as much to keep as its size says.
  return std::max(ref.plain_bytes > 0 ? ref.plain_bytes : kAssumedCompression * ref.footer.file_size,
                  ref.footer.file_size);
}

uint64_t MergeBytes(const SegmentFile& file) {
  return PlainBytes(file) + ((sizeof(Timestamp) + sizeof(uint32_t)) * file.ref().rows);
}

size_t CountSmallFiles(std::span<const uint64_t> sizes, size_t at_least, uint64_t max_bytes) {
  size_t count = 0;
  uint64_t total = 0;
  for (const uint64_t size : std::views::reverse(sizes)) {
    if ((count > 0 && size > 2 * total) || total + size > max_bytes) break;
    total += size;
    ++count;
  }
  return count >= at_least ? count : 0;
}

Result<std::vector<LiveSegment>> ChooseCompaction(const Schema& schema, const TabletVersion& version,
                                                  Occasion occasion, uint64_t file_bytes) {
  std::vector<LiveSegment> chosen =
      ChooseSmall(version, occasion == Occasion::kIdle ? file_bytes : kSmallMergeBytes);
  // Merging makes key ranges disjoint only where rows are stored in key order.
  if (chosen.empty() && occasion != Occasion::kClosing && schema.has_unique_key() &&
      schema.sort_key() == schema.key) {
    chosen = TRY(ChooseOverlapping(version, occasion == Occasion::kIdle ? kIdleDepth : kBusyDepth));
  }
  if (!chosen.empty()) chosen.resize(CountWithinLimits(chosen));
  return chosen.size() >= 2 ? chosen : ChooseMostlyDead(version, occasion);
}

Result<std::vector<std::vector<LiveSegment>>> ChooseFullCompaction(const Schema& schema,
                                                                   const TabletVersion& version) {
  std::vector<std::vector<LiveSegment>> groups;
  for (std::span rest(version.segments); !rest.empty();) {
    const std::span group = rest.first(CountWithinLimits(rest));
    if (group.size() > 1 || group.front().live || TRY(LacksBloomFilters(schema, *group.front().file))) {
      groups.emplace_back(std::from_range, group);
    }
    rest = rest.subspan(group.size());
  }
  return groups;
}

double CompactionScore(const TabletVersion& version) { return static_cast<double>(version.segments.size()); }

Timestamp ReviewTime(const TabletVersion& version) {
  Timestamp earliest = 0;
  const auto consider = [&](Timestamp time) {
    if (earliest == 0 || time < earliest) earliest = time;
  };
  for (const auto& file : version.births) consider(file->ref().commit_time);
  for (const auto& file : version.undos) consider(file->ref().commit_time);
  const Timestamp floor = version.metadata.history_floor;
  for (const LiveSegment& segment : version.segments) {
    if (segment.live_rows == 0 || (segment.last_death > floor && DeadShare(segment) >= kForgottenDeadShare)) {
      consider(segment.last_death);
    }
  }
  if (version.metadata.commit_time > floor && CountSmallFiles(SizesOf(version), 2) > 0) {
    consider(version.metadata.commit_time);
  }
  return earliest;
}

}  // namespace lechwe
