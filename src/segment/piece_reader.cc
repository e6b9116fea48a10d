#include "segment/piece_reader.h"

#include <algorithm>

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
  if (pieces == 0 || cache.HasRoomFor(chunk.size) ||
      (cache.CanHold(chunk.size) && cached_.CountMiss(chunk.number) > pieces * kMissesPerPiece)) {
    return Held{chunk.number, 0, TRY(segment_.ReadChunk(chunk))};
  }
  const size_t start = extent.offset / kPieceBytes * kPieceBytes;
  const size_t end =
      std::min<size_t>(CeilDiv(extent.offset + extent.size, kPieceBytes) * kPieceBytes, chunk.size);
  Buffer bytes = TRY(TRY(segment_.OpenStored(misses_->object))->ReadRange(chunk.offset + start, end - start));
  TRY(segment_.VerifyPieces(chunk, start, bytes.view()));
  return Held{chunk.number, static_cast<uint32_t>(start), std::make_shared<Buffer>(std::move(bytes))};
}

}  // namespace lechwe
