#include "tablet/read_ahead.h"

#include <algorithm>
#include <ranges>

namespace lechwe {
namespace {

constexpr uint64_t kFirstWindowShare = 8;  // Of the largest.
// A window moves by at least this, if it is as large, so that its requests do not crumble.
constexpr uint64_t kStepBytes = 2 << 20;
// Bounds the search for missing chunks among local ones.
constexpr size_t kMaxItemsAhead = 4096;

}  // namespace

std::shared_ptr<ReadAhead> ReadAhead::For(const Schema& schema, const std::vector<ColumnId>& columns,
                                          const std::vector<Predicate>& predicates,
                                          const std::vector<Morsel>& morsels, uint64_t most_bytes,
                                          size_t fronts) {
  if (std::ranges::none_of(morsels,
                           [](const Morsel& morsel) { return morsel.reader->remote() != nullptr; })) {
    return nullptr;
  }
  return std::shared_ptr<ReadAhead>(
      new ReadAhead(ScanNeeds(schema, columns, predicates), morsels, most_bytes, fronts));
}

Result<ChunkBytes> ReadAhead::Read(const SegmentReader& segment, const ChunkRef& chunk, size_t page) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<const MergedRead> read = ReadOf(chunk);
  if (!read) {
    lock.unlock();
    if (ChunkBytes local = segment.ReadLocal(chunk)) return local;
    lock.lock();
    TRY(StartAt(segment, chunk, page));
    read = ReadOf(chunk);
  }
  lock.unlock();
  if (!read) return segment.ReadChunk(chunk);
  // It stays listed until its chunks are in memory, so that no other thread asks for them again.
  Result<ChunkBytes> bytes = read->Take(chunk);
  lock.lock();
  if (bytes && ReadOf(chunk) == read) MovePast(*read);
  return bytes;
}

Status ReadAhead::Wake(const MemoryCache& cache) {
  ScanNeeds::Lists lists = TRY(needs_.List(morsels_));
  // A request's chunks wait in the memory cache from the use of the first.
  uint64_t all_windows = most_bytes_ / 2;
  while (all_windows > 0 && !cache.CanHold(2 * all_windows)) all_windows /= 2;
  max_window_ = all_windows / (needs_.columns().size() * fronts_);
  lists.pages.append_range(lists.filters);
  for (const SegmentChunks& list : lists.pages) {
    Stream& stream = streams_.emplace_back();
    stream.window = max_window_ / kFirstWindowShare;
    for (const SegmentChunk& place : list) {
      const Position position{streams_.size() - 1, stream.items.size()};
      if (positions_.emplace(place.chunk, position).second) stream.items.push_back({place});
    }
  }
  return {};
}

const ReadAhead::Position* ReadAhead::Find(const ChunkRef& chunk) const {
  const auto found = positions_.find(&chunk);
  return found != positions_.end() ? &found->second : nullptr;
}

std::shared_ptr<const MergedRead> ReadAhead::ReadOf(const ChunkRef& chunk) {
  const Position* position = Find(chunk);
  return position != nullptr && At(*position).stage == Stage::kRequested ? *At(*position).read : nullptr;
}

// The scan has to wait. So that it waits once, the other columns start at the same page.
Status ReadAhead::StartAt(const SegmentReader& segment, const ChunkRef& chunk, size_t page) {
  if (streams_.empty()) TRY(Wake(segment.cache()));
  const Position* missed = Find(chunk);
  if (missed == nullptr || At(*missed).stage == Stage::kRequested) return {};
  // Another thread may just have brought it.
  if (segment.IsLocal(chunk)) return {};
  At(*missed).stage = Stage::kUnseen;
  // Most likely the scan has gone past the oldest.
  while (held_bytes_ > most_bytes_ / 2) Retire(reads_.begin());

  SegmentChunks beside;
  if (missed->stream < needs_.columns().size()) {
    for (const ColumnSchema& column : needs_.columns()) {
      ListChunkOf(segment, *TRY(segment.FindColumn(column)), page, beside);
    }
  }
  SegmentChunks picked;
  Pick(*missed, picked);
  for (const SegmentChunk& other : beside) {
    const Position* position = Find(*other.chunk);
    if (position != nullptr && position != missed) Pick(*position, picked);
  }
  Request(picked);
  return {};
}

void ReadAhead::MovePast(const MergedRead& read) {
  std::map<size_t, size_t> last_items;  // By stream.
  for (const ChunkRef* chunk : read.run().chunks) {
    const Position position = positions_.at(chunk);
    uint64_t& window = streams_[position.stream].window;
    window = std::min(window + chunk->size, max_window_);
    last_items[position.stream] = std::max(last_items[position.stream], position.item);
  }
  Retire(At(positions_.at(read.run().chunks.front())).read);
  SegmentChunks picked;
  for (const auto& [stream, item] : last_items) {
    if (held_bytes_ < most_bytes_) Pick({stream, item}, picked);
  }
  Request(picked);
}

// Picks at least one chunk, unless enough are on their way.
void ReadAhead::Pick(Position from, SegmentChunks& picked) {
  Stream& stream = streams_[from.stream];
  const uint64_t step = std::min(stream.window, kStepBytes);
  uint64_t ahead = 0;
  uint64_t added = 0;
  for (Item& item : stream.items | std::views::drop(from.item) | std::views::take(kMaxItemsAhead)) {
    if (ahead > stream.window && (added == 0 || added >= step)) return;
    const auto& [segment, chunk] = item.place;
    if (item.stage == Stage::kUnseen && segment->IsLocal(*chunk)) item.stage = Stage::kPassed;
    if (item.stage == Stage::kPassed) continue;
    if (item.stage == Stage::kUnseen) {
      picked.push_back(item.place);
      added += chunk->size;
    }
    ahead += chunk->size;
  }
}

void ReadAhead::Request(const SegmentChunks& picked) {
  for (ChunkRun& run : MergeChunks(picked)) {
    held_bytes_ += run.part.size;
    const auto read = reads_.insert(reads_.end(), std::make_shared<MergedRead>(std::move(run)));
    for (const ChunkRef* chunk : (*read)->run().chunks) {
      Item& item = At(positions_.at(chunk));
      item.stage = Stage::kRequested;
      item.read = read;
    }
  }
}

void ReadAhead::Retire(Reads::iterator read) {
  const ChunkRun& run = (*read)->run();
  for (const ChunkRef* chunk : run.chunks) At(positions_.at(chunk)).stage = Stage::kPassed;
  held_bytes_ -= run.part.size;
  reads_.erase(read);
}

}  // namespace lechwe
