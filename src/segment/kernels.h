#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

// The inner loops of the encodings, each compiled for several instruction sets and chosen at run time.
//
// They work in whole vectors: arrays of 32-bit values may be read and written up to kLanes values past
// their count, and bitmaps have zeros past theirs.

namespace lechwe::kernels {

inline constexpr size_t kLanes = 16;

// The instruction sets, as Highway numbers them, that the kernels are compiled for and this processor has.
std::vector<int64_t> RunnableTargets();

// Codes of `width` bits, 0 to 32. Code i lies in lane i % kLanes; each lane is a stream of bits, and the
// lanes' 32-bit words are interleaved. So one shift unpacks a vector of neighbours, and a single code is
// still found by arithmetic. With width 32 this is a plain array.
struct Packed {
  const uint32_t* words;
  uint32_t width;
};

constexpr size_t PackedBytes(size_t count, uint32_t width) {
  return (((count + kLanes - 1) / kLanes * width) + 31) / 32 * kLanes * sizeof(uint32_t);
}

// Keeps the low `width` bits of each code.
void Pack(const uint32_t* codes, size_t count, uint32_t width, uint32_t* words);
void Unpack(Packed packed, size_t count, uint32_t* codes);
void UnpackSelected(Packed packed, size_t count, const uint64_t* selected, uint32_t* codes);
void UnpackListed(Packed packed, std::span<const uint32_t> rows, uint32_t* codes);

// The code that begins `shift` bits into a lane's word.
inline uint32_t CodeAt(const uint32_t* word, uint32_t shift, uint32_t width) {
  const uint64_t high = word[kLanes * static_cast<size_t>(shift + width > 32)];
  return static_cast<uint32_t>((((high << 32) | *word) >> shift) & ((uint64_t{1} << width) - 1));
}
// The sum of codes 1 to `last`, where each lane's first `skipped_bits` bits, fewer than 32, are not codes.
uint64_t SumCodes(Packed packed, uint32_t skipped_bits, size_t last);

// Of the running sums of base + step * code, for codes 1 to `last` (below 64) and with bits skipped likewise,
// which one is `sum`: zero for none of the codes, and more than `last` if there is none. The sums must
// ascend.
size_t FindSum(Packed packed, uint32_t skipped_bits, size_t last, uint64_t base, uint64_t step, uint64_t sum);

// values[i] = base + step * codes[i], wrapping. The 32-bit form may work in place.
void Scale(const uint32_t* codes, size_t count, uint32_t base, uint32_t step, uint32_t* values);
void Scale(const uint32_t* codes, size_t count, uint64_t base, uint64_t step, uint64_t* values);

// Codes in [first, first + span] that, if there is a bitmap, have bit (first_bit + code - first) set in it.
struct CodeTest {
  uint32_t first;
  uint32_t span;
  const uint64_t* bitmap;
  uint32_t first_bit;
};
void Test(Packed packed, size_t count, const CodeTest& test, uint64_t* verdicts);

// Each of these takes bitmaps of `words` words, and returns how many bits are set in the one it changes.
size_t Intersect(uint64_t* bits, const uint64_t* other, size_t words);
// Keeps the n-th set bit only if bit n of `verdicts` is set. Reads one word past the verdicts.
size_t Refine(uint64_t* bits, const uint64_t* verdicts, size_t words);

// How many of the bits up to and including `last` are set.
size_t CountBitsThrough(const uint64_t* bits, size_t last);
void ListBits(const uint64_t* bits, size_t words, size_t count, uint32_t* positions);

// Runs are given by a bitmap of the rows that start one, of at most this many words.
inline constexpr size_t kMaxRunWords = 256;
// Gives each row its run's verdict. Reads one word past the verdicts, and leaves ones past the last row.
void SpreadOverRuns(const uint64_t* starts, const uint64_t* verdicts, size_t words, uint64_t* rows);
void FindRuns(const uint64_t* starts, size_t words, std::span<const uint32_t> rows, uint32_t* runs);

// What the choice of an encoding needs. Deltas are between neighbours, and wrap.
template <class T>
struct Survey {
  T min;
  T max;
  T min_delta;
  T max_delta;
  size_t runs;
};

// Plain C++, which each instruction set's compiler pass vectorises. Requires at least one value.
template <class T>
[[gnu::always_inline]] inline Survey<T> SurveyLoop(const T* values, size_t count) {
  const auto delta = [values](size_t i) {
    using Unsigned = std::make_unsigned_t<T>;
    return static_cast<T>(static_cast<Unsigned>(values[i]) - static_cast<Unsigned>(values[i - 1]));
  };
  T min = values[0];
  T max = min;
  T min_delta = count > 1 ? delta(1) : 0;
  T max_delta = min_delta;
  uint32_t runs = 1;
  for (size_t i = 1; i < count; ++i) {
    min = values[i] < min ? values[i] : min;
    max = values[i] > max ? values[i] : max;
    min_delta = delta(i) < min_delta ? delta(i) : min_delta;
    max_delta = delta(i) > max_delta ? delta(i) : max_delta;
    runs += delta(i) != 0 ? 1 : 0;
  }
  return {min, max, min_delta, max_delta, runs};
}

Survey<int32_t> SurveyOf(std::span<const int32_t> values);
Survey<int64_t> SurveyOf(std::span<const int64_t> values);
template <class T>
Survey<T> SurveyOf(std::span<const T> values) {
  return SurveyLoop(values.data(), values.size());
}

}  // namespace lechwe::kernels
