#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"

// Stored filters and sketches depend on these functions: they never change.

namespace lechwe {

// XXH3, 64 bits.
uint64_t Hash(std::string_view bytes);

// Equal numbers hash alike, whatever their type.
inline uint64_t Hash(int64_t number) {
  uint64_t bits = static_cast<uint64_t>(number) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
  return bits ^ (bits >> 32);
}

inline uint64_t Hash(Int128 number) {
  const auto low = static_cast<int64_t>(number);
  return low == number ? Hash(low)
                       : Hash(low ^ static_cast<int64_t>(Hash(static_cast<int64_t>(number >> 64))));
}

// MurmurHash2, variant 64A, by which Kudu's clients pick a row's bucket.
uint64_t MurmurHash64(std::string_view bytes, uint64_t seed);

}  // namespace lechwe
