#include "tablet/row_finder.h"

#include <algorithm>

#include "segment/point_reader.h"

namespace lechwe {

// Takes the Bloom filters and key pages of all the segments that may have a key in one round trip.
class RowFinder::Fetcher final : public LookUpFetcher {
 public:
  Fetcher(const RowFinder& finder, const std::vector<uint32_t>& candidates, std::string_view key)
      : finder_(finder), candidates_(candidates), key_(key) {}

 private:
  void ListGroup(SegmentChunks& group) const override {
    for (const uint32_t position : candidates_) {
      const Source& source = finder_.sources_[position];
      if (key_ <= source.last_key) source.reader->ListChunksFor(key_, group);
    }
  }

  const RowFinder& finder_;
  const std::vector<uint32_t>& candidates_;
  const std::string_view key_;
};

Result<RowFinder> RowFinder::Open(std::span<const LiveSegment> segments,
                                  const std::shared_ptr<const RowLayout>& layout) {
  TRY(OpenTogether(segments));
  RowFinder finder;
  std::vector<std::pair<std::string_view, uint32_t>> by_first_key;
  for (const LiveSegment& segment : segments) {
    Source& source = finder.sources_.emplace_back(segment);
    if (segment.live_rows == 0) continue;
    source.reader = TRY(segment.file->OpenPoints(layout));
    const std::optional<KeyIndex>& index = TRY(segment.file->Open())->footer().key_index;
    CHECK(index.has_value());
    source.last_key = index->last_key;
    by_first_key.emplace_back(index->first_keys.front(), finder.sources_.size() - 1);
  }
  std::ranges::sort(by_first_key);
  std::vector<uint32_t> reaching;
  for (const auto& [first_key, position] : by_first_key) {
    std::erase_if(reaching, [&](uint32_t other) { return finder.sources_[other].last_key < first_key; });
    // Newest first: a key that is in two is live in the newer.
    reaching.insert(std::ranges::upper_bound(reaching, position, std::greater()), position);
    finder.starts_.push_back(first_key);
    finder.candidates_.push_back(reaching);
    finder.last_key_ = std::max(finder.last_key_, finder.sources_[position].last_key);
  }
  if (!finder.starts_.empty()) finder.start_digests_ = KeyDigests(finder.starts_, finder.last_key_);
  return finder;
}

Result<std::optional<RowFinder::Location>> RowFinder::Find(std::string_view key, uint64_t hash) const {
  if (starts_.empty() || key < starts_.front() || key > last_key_) return std::nullopt;
  const std::vector<uint32_t>& candidates = candidates_[start_digests_.Floor(starts_, key)];
  if (candidates.size() > 1) {
    for (const uint32_t position : candidates) sources_[position].reader->Prefetch(hash);
  }
  Fetcher fetcher(*this, candidates, key);
  for (const uint32_t position : candidates) {
    const Source& source = sources_[position];
    if (source.last_key < key) continue;
    const std::optional<uint32_t> row = TRY(
        fetcher.Run([&] { return source.reader->Find(key, hash, position == candidates.back(), &fetcher); }));
    if (row && source.segment.IsLive(*row)) return Location{position, *row};
  }
  return std::nullopt;
}

Status RowFinder::ReadRow(Location location, Buffer& out) const {
  return sources_[location.segment].reader->ReadRow(location.row, out);
}

}  // namespace lechwe
