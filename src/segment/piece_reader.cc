#include "segment/piece_reader.h"

#include <algorithm>

#include "store/remote_store.h"

namespace lechwe {
namespace {

constexpr size_t kPieceBytes = ChunkRef::kPieceBytes;
// In a full cache, a chunk earns a place by being missed this often for each of its pieces. Reading it whole
// then adds little to what the misses cost, even if it is evicted before it is used again.
constexpr size_t kMissesPerPiece = 4;

}  // namespace

const char* PieceReader::ReadMissing(uint32_t chunk, Extent extent) {
  if (!misses_) {
    misses_ = std::make_unique<Misses>();
    misses_->held.reserve(16);
  }
  std::vector<Held>& held = misses_->held;
  auto found = std::ranges::find_if(held, [&](const Held& some) {
    return some.chunk == chunk && some.offset <= extent.offset &&
           extent.offset + extent.size <= some.offset + some.bytes->size();
  });
  if (found == held.end()) {
    Result<Held> loaded = Load(segment_.chunk(chunk), extent);
    if (!loaded) {
      misses_->error = std::move(loaded).error();
      return nullptr;
    }
    found = held.insert(held.end(), *std::move(loaded));
  }
  return found->bytes->data() + (extent.offset - found->offset);
}

Result<PieceReader::Held> PieceReader::Load(const ChunkRef& chunk, Extent extent) {
  const MemoryCache& cache = cached_.cache();
  const size_t pieces = chunk.piece_checksums.size() / sizeof(uint32_t);
  const auto whole = [&]() -> Result<Held> {
    return Held{chunk.number, 0, TRY(segment_.ReadChunk(chunk, fetcher_))};
  };
  if (pieces == 0 || cache.HasRoomFor(chunk.size) ||
      (cache.CanHold(chunk.size) && cached_.CountMiss(chunk.number) > pieces * kMissesPerPiece)) {
    return whole();
  }
  const size_t start = extent.offset / kPieceBytes * kPieceBytes;
  const size_t end =
      std::min<size_t>(CeilDiv(extent.offset + extent.size, kPieceBytes) * kPieceBytes, chunk.size);
  const ObjectPart part{chunk.offset + start, end - start};
  Buffer bytes;
  if (RemoteStore* remote = segment_.remote()) {
    const auto is_sound = [&](std::string_view found) {
      return segment_.VerifyPieces(chunk, start, found).has_value();
    };
    std::optional<Buffer> local =
        remote->ReadLocal(segment_.name(), {part.offset, part.size, segment_.PartOf(chunk).worth}, is_sound);
    if (!local) return whole();
    bytes = *std::move(local);
  } else {
    bytes = TRY(TRY(segment_.OpenStored(misses_->object))->ReadRange(part.offset, part.size));
    TRY(segment_.VerifyPieces(chunk, start, bytes.view()));
  }
  return Held{chunk.number, static_cast<uint32_t>(start), std::make_shared<Buffer>(std::move(bytes))};
}

}  // namespace lechwe
