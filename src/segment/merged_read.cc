#include "segment/merged_read.h"

#include <algorithm>
#include <deque>
#include <map>

#include "store/remote_store.h"

namespace lechwe {
namespace {

// One connection carries a gap of this size in far less time than a request takes.
constexpr uint64_t kMaxGapBytes = 128 << 10;
// A longer run arrives sooner over several connections.
constexpr uint64_t kMaxRunBytes = 2 << 20;

bool CanExtend(const ObjectPart& run, const ObjectPart& next) {
  return next.worth == run.worth && next.offset <= run.offset + run.size + kMaxGapBytes &&
         next.offset + next.size <= run.offset + kMaxRunBytes;
}

}  // namespace

std::vector<ChunkRun> MergeChunks(const SegmentChunks& chunks) {
  std::map<const SegmentReader*, size_t> ranks;
  std::map<std::pair<size_t, uint64_t>, SegmentChunk> sorted;
  for (const SegmentChunk& some : chunks) {
    const size_t rank = ranks.try_emplace(some.segment, ranks.size()).first->second;
    sorted.emplace(std::pair(rank, some.chunk->offset), some);
  }
  std::vector<ChunkRun> runs;
  for (const auto& [place, some] : sorted) {
    const ObjectPart part = some.segment->PartOf(*some.chunk);
    if (runs.empty() || runs.back().segment != some.segment || !CanExtend(runs.back().part, part)) {
      runs.push_back({some.segment, {}, part});
    }
    runs.back().chunks.push_back(some.chunk);
    runs.back().part.size = part.offset + part.size - runs.back().part.offset;
  }
  return runs;
}

MergedRead::MergedRead(ChunkRun run)
    : run_(std::move(run)), pending_(run_.segment->remote()->StartFetch(run_.segment->name(), run_.part)) {}

std::vector<const ChunkRef*>::const_iterator MergedRead::Find(const ChunkRef& chunk) const {
  return std::ranges::find(run_.chunks, chunk.number, &ChunkRef::number);
}

bool MergedRead::Has(const SegmentReader& segment, const ChunkRef& chunk) const {
  return &segment == run_.segment && Find(chunk) != run_.chunks.end();
}

Result<ChunkBytes> MergedRead::Take(const ChunkRef& chunk) const {
  // Damage to one chunk fails only those who need that one.
  const auto admit_all = [this]() -> Result<std::vector<Result<ChunkBytes>>> {
    const std::string_view bytes = TRY(MustExist(pending_->Wait()));
    std::vector<Result<ChunkBytes>> all;
    for (const ChunkRef* each : run_.chunks) {
      all.push_back(
          run_.segment->Admit(*each, Buffer(bytes.substr(each->offset - run_.part.offset, each->size))));
    }
    return all;
  };
  return (*TRY(chunks_.Get(admit_all)))[Find(chunk) - run_.chunks.begin()];
}

Result<ChunkBytes> GroupFetcher::Fetch(const SegmentReader& segment, const ChunkRef& chunk) {
  const auto find_read = [&] {
    return std::ranges::find_if(reads_, [&](const auto& read) { return read->Has(segment, chunk); });
  };
  if (find_read() == reads_.end()) {
    if (ChunkBytes local = segment.ReadLocal(chunk)) return local;
    SegmentChunks group;
    ListGroup(group);
    std::erase_if(group, [](const SegmentChunk& some) {
      return some.segment->remote() == nullptr || some.segment->IsLocal(*some.chunk);
    });
    group.emplace_back(&segment, &chunk);
    reads_.clear();
    for (ChunkRun& run : MergeChunks(group)) reads_.push_back(std::make_shared<MergedRead>(std::move(run)));
  }
  return (*find_read())->Take(chunk);
}

Result<ChunkBytes> LookUpFetcher::Fetch(const SegmentReader& segment, const ChunkRef& chunk) {
  if (held_.empty()) {
    if (ChunkBytes local = segment.ReadLocal(chunk)) return local;
    has_missed_ = true;
    return Fail(ErrorKind::kBusy, "{} must be fetched", segment.name());
  }
  for (const auto& [ref, bytes] : held_) {
    if (ref == &chunk) return bytes;
  }
  return segment.ReadChunk(chunk);
}

// A chunk that cannot be had fails the look-up only if that comes to need it.
void LookUpFetcher::HoldGroup() {
  has_missed_ = false;
  SegmentChunks group;
  ListGroup(group);
  SegmentChunks missing;
  for (const auto& [segment, chunk] : group) {
    if (segment->remote() == nullptr) continue;
    if (ChunkBytes local = segment->ReadLocal(*chunk)) {
      held_.emplace_back(chunk, std::move(local));
    } else {
      missing.emplace_back(segment, chunk);
    }
  }
  std::deque<MergedRead> reads;
  for (ChunkRun& run : MergeChunks(missing)) reads.emplace_back(std::move(run));
  for (const MergedRead& read : reads) {
    for (const ChunkRef* chunk : read.run().chunks) held_.emplace_back(chunk, read.Take(*chunk));
  }
  CHECK(!held_.empty());
}

void ListChunkOf(const SegmentReader& segment, const StoredColumn& column, size_t page,
                 SegmentChunks& chunks) {
  const PageRef& ref = column.pages[page];
  if (ref.zone.has_values() && !column.is_absent) chunks.emplace_back(&segment, &column.chunks[ref.chunk]);
}

}  // namespace lechwe
