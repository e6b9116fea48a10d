#include "tablet/sorted_merge.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace lechwe {

SortedMerge::SortedMerge(std::optional<KeyEncoder> keys, std::vector<Stream> streams)
    : keys_(std::move(keys)) {
  for (Stream& stream : streams) sources_.emplace_back(std::move(stream));
}

Result<std::vector<RowBatch>> SortedMerge::Next(uint64_t bytes) {
  std::vector<RowBatch> slice;
  std::string last_key;
  for (uint64_t taken = 0; !sources_.empty() && (slice.empty() || taken < bytes);) {
    // No stream has an unread key below this one's floor, so all that it holds can go.
    const auto lowest =
        keys_
            ? std::ranges::min_element(
                  sources_, {}, [](const Source& source) -> std::string_view { return source.stream.floor; })
            : sources_.begin();
    if (!lowest->held.empty()) {
      last_key = lowest->stream.floor;
      taken += MemoryBytes(slice.emplace_back(std::exchange(lowest->held, {})));
    } else if (std::optional<RowBatch> batch = TRY(lowest->stream.next())) {
      lowest->held = std::move(*batch);
      if (!keys_) continue;
      lowest->keys = keys_->EncodeRows(lowest->held);
      lowest->stream.floor = lowest->keys.At<std::string_view>(lowest->keys.size() - 1);
    } else {
      sources_.erase(lowest);
    }
  }
  for (Source& source : sources_) TakeThrough(last_key, source, slice);
  return slice;
}

void SortedMerge::TakeThrough(std::string_view last_key, Source& source, std::vector<RowBatch>& slice) {
  if (source.held.empty()) return;
  std::vector<uint32_t> rows(source.keys.size());
  std::ranges::iota(rows, 0);
  const auto cut = std::ranges::upper_bound(
      rows, last_key, {}, [&](uint32_t row) { return source.keys.At<std::string_view>(row); });
  if (cut == rows.begin()) return;
  slice.push_back(TakeRows(source.held, {rows.begin(), cut}));
  source.held = cut == rows.end() ? RowBatch() : TakeRows(source.held, {cut, rows.end()});
  Column rest(Layout::kBytes);
  rest.AppendRows(source.keys, {cut, rows.end()});
  source.keys = std::move(rest);
}

}  // namespace lechwe
