#include "segment/segment_reader.h"

#include <algorithm>

#include "base/checksum.h"
#include "base/codec.h"

namespace lechwe {
namespace {

constexpr size_t kTrailerBytes = sizeof(uint32_t);

std::unexpected<Error> FailDamagedTrailer(const ObjectStore& store, const std::string& name) {
  return Fail(ErrorKind::kCorrupt, "{}: damaged: it does not end in its footer's size", store.Locate(name));
}

}  // namespace

SegmentReader::SegmentReader(ObjectStore& store, MemoryCache& cache, std::string name, Footer footer)
    : store_(&store),
      cache_(&cache),
      cache_id_(cache.NewObjectId()),
      name_(std::move(name)),
      footer_(std::move(footer)) {}

Result<SegmentReader> SegmentReader::Open(ObjectStore& store, MemoryCache& cache, std::string name,
                                          const FooterRef& ref) {
  const size_t tail_size = ref.size + kTrailerBytes;
  const Buffer tail = TRY(MustExist(store.ReadRange(name, ref.file_size - tail_size, tail_size)));
  if (LoadUnaligned<uint32_t>(tail.data() + ref.size) != ref.size) return FailDamagedTrailer(store, name);
  Result<Footer> footer = Unseal<Footer>(tail.view().substr(0, ref.size), ref.checksum);
  if (!footer) return FailAt(store.Locate(name) + ", footer", footer.error());
  return SegmentReader(store, cache, std::move(name), *std::move(footer));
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

Result<const StoredColumn*> SegmentReader::FindColumn(ColumnId id) const {
  const auto found = std::ranges::find(footer_.columns, id, &StoredColumn::id);
  if (found != footer_.columns.end()) return &*found;
  return Fail(ErrorKind::kCorrupt, "{}: it has no column with id {}", store_->Locate(name_), id);
}

Result<std::shared_ptr<const Buffer>> SegmentReader::ReadChunk(const ChunkRef& chunk) const {
  if (auto cached = cache_->Find(cache_id_, chunk.offset)) return cached;
  auto bytes =
      std::make_shared<const Buffer>(TRY(MustExist(store_->ReadRange(name_, chunk.offset, chunk.size))));
  if (Checksum(bytes->view()) != chunk.checksum) {
    return Fail(ErrorKind::kCorrupt, "{}: damaged: the checksum of the {} bytes at offset {} does not match",
                store_->Locate(name_), chunk.size, chunk.offset);
  }
  cache_->Insert(cache_id_, chunk.offset, bytes);
  return bytes;
}

Result<Page> ColumnCursor::Seek(size_t page) {
  const PageRef& ref = column_->pages[page];
  const char* bytes = nullptr;
  // A chunk of pages that hold only NULLs is empty, and shares its offset with the next: it is never read.
  if (ref.zone.has_values()) {
    if (!chunk_ || chunk_index_ != ref.chunk) {
      chunk_ = TRY(segment_->ReadChunk(column_->chunks[ref.chunk]));
      chunk_index_ = ref.chunk;
    }
    bytes = chunk_->data() + ref.offset;
  }
  return Page(bytes, segment_->footer().RowsIn(page), ref.zone, column_->type.layout());
}

}  // namespace lechwe
