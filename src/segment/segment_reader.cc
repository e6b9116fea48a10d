#include "segment/segment_reader.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "base/checksum.h"
#include "base/codec.h"
#include "schema/widening.h"

namespace lechwe {
namespace {

constexpr size_t kTrailerBytes = sizeof(uint32_t);

std::unexpected<Error> FailDamagedTrailer(const ObjectStore& store, const std::string& name) {
  return Fail(ErrorKind::kCorrupt, "{}: damaged: it does not end in its footer's size", store.Locate(name));
}

template <class Visit>
void ForEachChunk(Footer& footer, Visit visit) {
  for (StoredColumn& column : footer.columns) std::ranges::for_each(column.chunks, std::ref(visit));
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
  ObjectStore* store = nullptr;  // Null for a segment in memory.
  MemoryCache* cache = nullptr;
  uint64_t cache_id = 0;
  std::string name;
  std::vector<std::shared_ptr<const Buffer>> held;  // In memory: each chunk.

  std::mutex mutex;
  std::list<StoredColumn> adapted;  // Guarded by the mutex.
};

SegmentReader::SegmentReader(Footer footer, std::unique_ptr<State> state)
    : footer_(std::move(footer)), state_(std::move(state)) {
  ForEachChunk(footer_, [count = uint32_t{0}](ChunkRef& chunk) mutable { chunk.number = count++; });
}

SegmentReader::SegmentReader(SegmentReader&&) noexcept = default;
SegmentReader& SegmentReader::operator=(SegmentReader&&) noexcept = default;
SegmentReader::~SegmentReader() = default;

Result<SegmentReader> SegmentReader::Open(ObjectStore& store, MemoryCache& cache, std::string name,
                                          const FooterRef& ref) {
  const size_t tail_size = ref.size + kTrailerBytes;
  const Buffer tail = TRY(MustExist(store.ReadRange(name, ref.file_size - tail_size, tail_size)));
  if (LoadUnaligned<uint32_t>(tail.data() + ref.size) != ref.size) return FailDamagedTrailer(store, name);
  Result<Footer> footer = Unseal<Footer>(tail.view().substr(0, ref.size), ref.checksum);
  if (!footer) return FailAt(store.Locate(name) + ", footer", footer.error());
  return SegmentReader(*std::move(footer),
                       std::make_unique<State>(&store, &cache, cache.NewObjectId(), std::move(name)));
}

Result<SegmentReader> SegmentReader::FromMemory(Buffer bytes, const FooterRef& ref) {
  const std::string_view sealed = bytes.view().substr(ref.file_size - ref.size - kTrailerBytes, ref.size);
  SegmentReader reader(TRY(Unseal<Footer>(sealed, ref.checksum)), std::make_unique<State>());
  ForEachChunk(reader.footer_, [&](const ChunkRef& chunk) {
    reader.state_->held.push_back(std::make_shared<Buffer>(bytes.view().substr(chunk.offset, chunk.size)));
  });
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
  const auto stored = std::ranges::find(footer_.columns, wanted.id, &StoredColumn::id);
  const bool is_stored = stored != footer_.columns.end();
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
  return &state_->adapted.emplace_back(is_stored ? Widened(*stored, wanted.type) : Filled(wanted, footer_));
}

Result<std::shared_ptr<const Buffer>> SegmentReader::ReadChunk(const ChunkRef& chunk) const {
  const State& state = *state_;
  if (state.store == nullptr) return state.held[chunk.number];
  if (auto cached = state.cache->Find(state.cache_id, chunk.offset)) return cached;
  auto bytes = std::make_shared<const Buffer>(
      TRY(MustExist(state.store->ReadRange(state.name, chunk.offset, chunk.size))));
  if (Checksum(bytes->view()) != chunk.checksum) {
    return Fail(ErrorKind::kCorrupt, "{}: damaged: the checksum of the {} bytes at offset {} does not match",
                state.store->Locate(state.name), chunk.size, chunk.offset);
  }
  state.cache->Insert(state.cache_id, chunk.offset, bytes);
  return bytes;
}

Result<Page> ColumnCursor::Seek(size_t page) {
  const PageRef& ref = column_->pages[page];
  const char* bytes = nullptr;
  // A chunk of pages that hold only NULLs is empty, and shares its offset with the next: it is never read.
  if (ref.zone.has_values() && !column_->is_absent) {
    if (!chunk_ || chunk_index_ != ref.chunk) {
      chunk_ = TRY(segment_->ReadChunk(column_->chunks[ref.chunk]));
      chunk_index_ = ref.chunk;
    }
    bytes = chunk_->data() + ref.offset;
  }
  return Page(bytes, segment_->footer().RowsIn(page), ref.zone, *column_);
}

}  // namespace lechwe
