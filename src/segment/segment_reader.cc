#include "segment/segment_reader.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "base/bloom_filter.h"
#include "base/checksum.h"
#include "base/codec.h"
#include "schema/widening.h"
#include "store/remote_store.h"

namespace lechwe {
namespace {

constexpr size_t kTrailerBytes = sizeof(uint32_t);

std::unexpected<Error> FailDamagedTrailer(const ObjectStore& store, const std::string& name) {
  return Fail(ErrorKind::kCorrupt, "{}: damaged: it does not end in its footer's size", store.Locate(name));
}

Result<Footer> ParseTail(const ObjectStore& store, const std::string& name, const FooterRef& ref,
                         std::string_view tail) {
  if (LoadUnaligned<uint32_t>(tail.data() + ref.size) != ref.size) return FailDamagedTrailer(store, name);
  Result<Footer> footer = Unseal<Footer>(tail.substr(0, ref.size), ref.checksum);
  if (!footer) return FailAt(store.Locate(name) + ", footer", footer.error());
  return footer;
}

Result<Footer> ReadFooter(ObjectStore& store, const std::string& name, const FooterRef& ref) {
  const ObjectPart tail{ref.file_size - ref.size - kTrailerBytes, ref.size + kTrailerBytes, Worth::kIndex};
  RemoteStore* const remote = store.remote();
  Result<Footer> footer;
  const auto parses = [&](std::string_view bytes) {
    footer = ParseTail(store, name, ref, bytes);
    return footer.has_value();
  };
  if (remote != nullptr && remote->ReadLocal(name, tail, parses)) return footer;
  const Buffer bytes = TRY(MustExist(remote != nullptr ? remote->Fetch(name, tail)
                                                       : store.ReadRange(name, tail.offset, tail.size)));
  return ParseTail(store, name, ref, bytes.view());
}

template <class Visit>
void ForEachChunk(Footer& footer, Visit visit) {
  for (StoredColumn& column : footer.columns) {
    std::ranges::for_each(column.chunks, std::ref(visit));
    if (column.filters) visit(column.filters->chunk);
  }
  if (!footer.key_index) return;
  KeyIndex& index = *footer.key_index;
  visit(index.bloom);
  for (StoredColumn& column : index.sorted_columns) std::ranges::for_each(column.chunks, std::ref(visit));
  if (index.rows) std::ranges::for_each(index.rows->chunks, std::ref(visit));
}

StoredColumn Widened(StoredColumn column, const Type& type) {
  const auto widen = [&](Zone& zone) {
    zone.min = WidenValue(column.type, type, zone.min);
    zone.max = WidenValue(column.type, type, zone.max);
  };
  widen(column.summary.zone);
  for (PageRef& page : column.pages) widen(page.zone);
  // The filters hold hashes of the numbers that are stored.
  if (!KeepsNumbers(column.type, type)) column.filters.reset();
  column.narrow_type = std::exchange(column.type, type);
  return column;
}

StoredColumn Filled(const ColumnSchema& wanted, const Footer& footer) {
  const Value& fill = wanted.fill_value;
  StoredColumn column{.id = wanted.id, .type = wanted.type, .is_absent = true};
  for (size_t page = 0; page < footer.page_count(); ++page) {
    column.pages.push_back({.zone = {fill, fill, IsNull(fill) ? footer.RowsIn(page) : 0}});
    column.summary.zone.Merge(column.pages.back().zone);
  }
  if (IsNull(fill)) return column;
  VisitLayout(wanted.type.layout(),
              [&]<class T>() { column.summary.distinct.Add(HashOf(ValueAs<T>(fill))); });
  if (const auto* text = std::get_if<std::string>(&fill)) {
    column.summary.max_length = text->size();
    column.summary.is_ascii = std::ranges::all_of(*text, [](char byte) { return (byte & 0x80) == 0; });
  }
  return column;
}

}  // namespace

struct SegmentReader::State {
  ObjectStore* store = nullptr;            // Null for a segment in memory,
  std::unique_ptr<MemoryCache> own_cache;  // which has this instead. It evicts nothing.
  std::string name;
  std::vector<const ChunkRef*> chunks;
  RemoteStore* remote = store != nullptr ? store->remote() : nullptr;
  std::vector<std::atomic<bool>> is_index;  // For each chunk, if it is remote.

  std::atomic<OpenObject*> open = nullptr;  // `kept`, for reading without the mutex.

  std::mutex mutex;  // Guards the rest.
  std::unique_ptr<OpenObject> kept;
  std::list<StoredColumn> adapted;
};

SegmentReader::SegmentReader(Footer footer, MemoryCache& cache, std::unique_ptr<State> state)
    : footer_(std::make_unique<Footer>(std::move(footer))), state_(std::move(state)) {
  ForEachChunk(*footer_, [&](ChunkRef& chunk) {
    chunk.number = state_->chunks.size();
    state_->chunks.push_back(&chunk);
  });
  cached_ = std::make_unique<MemoryCache::Object>(cache, state_->chunks.size());
  if (remote() == nullptr) return;
  state_->is_index = std::vector<std::atomic<bool>>(state_->chunks.size());
  for (std::atomic<bool>& is_index : state_->is_index) is_index = true;
  for (const StoredColumn& column : footer_->columns) {
    for (const ChunkRef& chunk : column.chunks) state_->is_index[chunk.number] = false;
  }
}

SegmentReader::SegmentReader(SegmentReader&&) noexcept = default;
SegmentReader::~SegmentReader() = default;

Result<SegmentReader> SegmentReader::Open(ObjectStore& store, MemoryCache& cache, std::string name,
                                          const FooterRef& ref) {
  Footer footer = TRY(ReadFooter(store, name, ref));
  return SegmentReader(std::move(footer), cache, std::make_unique<State>(&store, nullptr, std::move(name)));
}

Result<SegmentReader> SegmentReader::FromMemory(Buffer bytes, const FooterRef& ref) {
  const std::string_view sealed = bytes.view().substr(ref.file_size - ref.size - kTrailerBytes, ref.size);
  auto state = std::make_unique<State>(nullptr, std::make_unique<MemoryCache>(UINT64_MAX));
  MemoryCache& cache = *state->own_cache;
  SegmentReader reader(TRY(Unseal<Footer>(sealed, ref.checksum)), cache, std::move(state));
  for (const ChunkRef* chunk : reader.state_->chunks) {
    reader.cached_->Insert(chunk->number,
                           std::make_shared<Buffer>(bytes.view().substr(chunk->offset, chunk->size)));
  }
  return reader;
}

Result<FooterRef> SegmentReader::LocateFooter(ObjectStore& store, const std::string& name,
                                              uint64_t file_size) {
  // A sealed footer ends in its checksum.
  constexpr size_t kEndBytes = sizeof(uint32_t) + kTrailerBytes;
  if (file_size < kEndBytes) return FailDamagedTrailer(store, name);
  const Buffer end = TRY(store.ReadRange(name, file_size - kEndBytes, kEndBytes));
  const auto size = LoadUnaligned<uint32_t>(end.data() + sizeof(uint32_t));
  if (size > file_size - kTrailerBytes) return FailDamagedTrailer(store, name);
  return FooterRef{file_size, size, LoadUnaligned<uint32_t>(end.data())};
}

Result<const StoredColumn*> SegmentReader::FindColumn(const ColumnSchema& wanted) const {
  const auto stored = std::ranges::find(footer_->columns, wanted.id, &StoredColumn::id);
  const bool is_stored = stored != footer_->columns.end();
  if (is_stored && IsStoredAlike(stored->type, wanted.type)) return &*stored;
  if (is_stored && !CanWiden(stored->type, wanted.type)) {
    return Fail(ErrorKind::kBusy, "Column '{}' has been changed from {} to {}: try again", wanted.name,
                wanted.type.ToString(), stored->type.ToString());
  }
  const std::scoped_lock lock(state_->mutex);
  for (const StoredColumn& column : state_->adapted) {
    if (column.id == wanted.id && column.type == wanted.type &&
        (is_stored || Compare(column.summary.zone.min, wanted.fill_value) == 0)) {
      return &column;
    }
  }
  return &state_->adapted.emplace_back(is_stored ? Widened(*stored, wanted.type) : Filled(wanted, *footer_));
}

Result<ChunkBytes> SegmentReader::ReadChunk(const ChunkRef& chunk, ChunkFetcher* fetcher) const {
  if (auto cached = cached_->Find(chunk.number)) return cached;
  if (remote() == nullptr) {
    return Admit(chunk, TRY(MustExist(state_->store->ReadRange(name(), chunk.offset, chunk.size))));
  }
  if (fetcher != nullptr) return fetcher->Fetch(*this, chunk);
  if (ChunkBytes local = ReadLocal(chunk)) return local;
  return Admit(chunk, TRY(MustExist(remote()->Fetch(name(), PartOf(chunk)))));
}

RemoteStore* SegmentReader::remote() const { return state_->remote; }

const std::string& SegmentReader::name() const { return state_->name; }

void SegmentReader::MarkAsIndex(const StoredColumn& column) const {
  if (remote() == nullptr) return;
  for (const ChunkRef& chunk : column.chunks) state_->is_index[chunk.number] = true;
}

ObjectPart SegmentReader::PartOf(const ChunkRef& chunk) const {
  return {chunk.offset, chunk.size, state_->is_index[chunk.number] ? Worth::kIndex : Worth::kData};
}

bool SegmentReader::IsLocal(const ChunkRef& chunk) const {
  return cached_->Peek(chunk.number) != nullptr || remote()->IsLocal(name(), PartOf(chunk));
}

ChunkBytes SegmentReader::ReadLocal(const ChunkRef& chunk) const {
  if (auto cached = cached_->Find(chunk.number)) return cached;
  std::optional<Buffer> bytes = remote()->ReadLocal(
      name(), PartOf(chunk), [&](std::string_view found) { return Checksum(found) == chunk.checksum; });
  return bytes ? Keep(chunk, *std::move(bytes)) : nullptr;
}

Result<ChunkBytes> SegmentReader::Admit(const ChunkRef& chunk, Buffer bytes) const {
  TRY(Verify(bytes.view(), chunk.checksum, chunk.offset));
  return Keep(chunk, std::move(bytes));
}

ChunkBytes SegmentReader::Keep(const ChunkRef& chunk, Buffer verified) const {
  ChunkBytes block = cached_->cache().MakeBlock(std::move(verified));
  cached_->Insert(chunk.number, block);
  return block;
}

const ChunkRef& SegmentReader::chunk(uint32_t number) const { return *state_->chunks[number]; }

Result<OpenObject*> SegmentReader::OpenStored(std::unique_ptr<OpenObject>& owner) const {
  if (OpenObject* kept = state_->open.load(std::memory_order_acquire)) return kept;
  if (owner) return owner.get();
  owner = TRY(MustExist(state_->store->Open(state_->name)));
  const std::scoped_lock lock(state_->mutex);
  if (state_->kept || !owner->MayBeKept()) return owner.get();
  state_->kept = std::move(owner);
  return state_->open = state_->kept.get();
}

Status SegmentReader::Verify(std::string_view bytes, uint32_t checksum, uint64_t offset) const {
  if (Checksum(bytes) == checksum) return {};
  return Fail(ErrorKind::kCorrupt, "{}: damaged: the checksum of the {} bytes at offset {} does not match",
              state_->store->Locate(state_->name), bytes.size(), offset);
}

Status SegmentReader::VerifyPieces(const ChunkRef& chunk, size_t start, std::string_view bytes) const {
  constexpr size_t kPieceBytes = ChunkRef::kPieceBytes;
  for (size_t at = start; at < start + bytes.size(); at += kPieceBytes) {
    const auto checksum =
        LoadUnaligned<uint32_t>(&chunk.piece_checksums[at / kPieceBytes * sizeof(uint32_t)]);
    TRY(Verify(bytes.substr(at - start, kPieceBytes), checksum, chunk.offset + at));
  }
  return {};
}

Status SegmentReader::VerifyChunks() const {
  const std::unique_ptr<OpenObject> object = TRY(MustExist(state_->store->Open(state_->name)));
  for (const ChunkRef* chunk : state_->chunks) {
    const Buffer bytes = TRY(object->ReadRange(chunk->offset, chunk->size));
    TRY(Verify(bytes.view(), chunk->checksum, chunk->offset));
    if (!chunk->piece_checksums.empty()) TRY(VerifyPieces(*chunk, 0, bytes.view()));
  }
  return {};
}

Result<bool> ColumnCursor::MayHoldAny(size_t page, std::span<const uint64_t> hashes) {
  CHECK(column_->filters.has_value());
  const PageFilters& filters = *column_->filters;
  if (!filters_) filters_ = TRY(segment_->ReadChunk(filters.chunk, fetcher_));
  const size_t start = page == 0 ? 0 : filters.ends[page - 1];
  const uint64_t* words = filters_->As<uint64_t>() + (start / 8);
  return std::ranges::any_of(hashes, [&](uint64_t hash) {
    return BloomFilter::Admits(words[BloomFilter::WordOf(hash, filters.ends[page] - start)], hash);
  });
}

Result<Page> ColumnCursor::Seek(size_t page) {
  const PageRef& ref = column_->pages[page];
  const char* bytes = nullptr;
  if (ref.zone.has_values() && !column_->is_absent) {
    if (!chunk_ || chunk_index_ != ref.chunk) {
      chunk_ = TRY(segment_->ReadChunk(column_->chunks[ref.chunk], fetcher_));
      chunk_index_ = ref.chunk;
    }
    bytes = chunk_->data() + ref.offset;
  }
  return Page(bytes, segment_->footer().RowsIn(page), ref.zone, *column_);
}

}  // namespace lechwe
