#include <cstddef>
#include <cstdint>

#include "segment/testing.h"

// The input's first bytes choose a table and a cache, and the rest are bytes of its segment to flip. A get
// must give the right row, or report damage that is there.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace lechwe;  // NOLINT(google-build-using-namespace)
  if (size < sizeof(uint64_t)) return 0;
  const auto* input = reinterpret_cast<const char*>(data);
  Rng rng(LoadUnaligned<uint64_t>(input));
  const size_t rows = 1 + (rng() % (rng() % 8 == 0 ? 12'000 : 1'500));
  ModelSegment model(rng, rows, 2);
  bool is_damaged = false;
  for (size_t at = sizeof(uint64_t); at + sizeof(uint32_t) <= size; at += sizeof(uint32_t)) {
    model.FlipByte(LoadUnaligned<uint32_t>(input + at) % model.footer().file_size);
    is_damaged = true;
  }
  const auto is_excused = [&](const Error& error) { return is_damaged && error.kind == ErrorKind::kCorrupt; };

  MemoryCache cache(rng() % 100'000);
  const Result<SegmentReader> segment = model.Open(cache);
  CHECK(segment || is_excused(segment.error()));
  if (!segment) return 0;
  const PointReader reader = PointReader::Open(*segment, std::make_shared<RowLayout>(model.schema())).value();
  for (const auto& [key, row] : model.rows_by_key()) {
    if (rng() % model.rows_by_key().size() >= 50) continue;
    const Result<bool> is_right = model.GetsRightly(*segment, reader, key);
    CHECK(is_right ? *is_right : is_excused(is_right.error()));
  }
  return 0;
}
