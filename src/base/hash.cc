#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace lechwe {

uint64_t Hash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

uint64_t MurmurHash64(std::string_view bytes, uint64_t seed) {
  constexpr uint64_t kMultiplier = 0xc6a4a7935bd1e995;
  const auto fold = [](uint64_t bits) { return bits ^ (bits >> 47); };
  uint64_t hash = seed ^ (bytes.size() * kMultiplier);
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    hash = (hash ^ (fold(LoadUnaligned<uint64_t>(bytes.data()) * kMultiplier) * kMultiplier)) * kMultiplier;
  }
  if (!bytes.empty()) {
    uint64_t tail = 0;
    std::memcpy(&tail, bytes.data(), bytes.size());
    hash = (hash ^ tail) * kMultiplier;
  }
  return fold(fold(hash) * kMultiplier);
}

}  // namespace lechwe
