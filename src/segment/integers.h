#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "segment/block.h"
#include "segment/selection.h"

// Blocks of integers. T is any of the five signed types.

namespace lechwe {

// The encodings from which a block may be chosen, each with those after it. A block's inner blocks are
// limited to later ones, which bounds the depth.
enum class IntegerEncodings : uint8_t { kAny, kNoRuns, kPackedOnly };

// Appends a block of at least one value, in the encoding that suits them.
template <class T>
void EncodeIntegers(std::span<const T> values, Buffer& out,
                    IntegerEncodings allowed = IntegerEncodings::kAny);

// A dictionary's codes: packed, or runs of packed.
void EncodeCodes(std::span<const int32_t> codes, Buffer& out);

// May write up to Buffer::kSlack bytes past the picked values.
template <class T>
void ReadIntegers(Block block, const Picks& picks, T* out);

// For blocks of int32_t whose values are positions, and so not negative.
inline void ReadPositions(Block block, const Picks& picks, uint32_t* out) {
  ReadIntegers(block, picks, reinterpret_cast<int32_t*>(out));
}

// A kPacked block: value = base + step * code. Codes of more than 32 bits lie in planes of 32.
template <class T>
struct PackedBlock {
  // Unsigned, and no narrower than an int, which the language would turn it into.
  using Word = std::conditional_t<(sizeof(T) <= 4), uint32_t, std::make_unsigned_t<T>>;
  using StoredBase = std::conditional_t<(sizeof(T) <= 8), int64_t, Int128>;

  static Word ToWord(T value) { return static_cast<std::make_unsigned_t<T>>(value); }

  explicit PackedBlock(Block block)
      : base(static_cast<T>(LoadUnaligned<StoredBase>(block.body()))),
        step(LoadUnaligned<uint64_t>(block.body() + sizeof(StoredBase))),
        width(block.parameter()),
        count(block.count()),
        words(block.body() + sizeof(StoredBase) + sizeof(uint64_t)) {}

  kernels::Packed plane(size_t index) const {
    return {reinterpret_cast<const uint32_t*>(words + (index * kernels::PackedBytes(count, 32))),
            std::min<uint32_t>(32, width - (32 * index))};
  }

  T base;
  uint64_t step;
  uint32_t width;
  size_t count;
  const char* words;
};

void ReadCodes(kernels::Packed plane, size_t count, const Picks& picks, uint32_t* codes);

// The bitmap of the rows that start a run in a kRuns block. It may lie in `scratch`.
const uint64_t* RunStarts(Block block, PageBits& scratch);
// Few runs are stored as a list of 16-bit rows, many as that bitmap.
constexpr bool AreRunsListed(size_t runs, size_t rows) { return runs * 16 < rows; }

// A kDelta block stores every so-manyth value whole, so that one value costs at most this many additions.
inline constexpr size_t kDeltaStride = 64;

}  // namespace lechwe
