#pragma once

#include <cstddef>
#include <cstdint>

// Bitmaps are arrays of 64-bit words, lowest bit first.

namespace lechwe {

constexpr size_t CeilDiv(size_t count, size_t unit) { return (count + unit - 1) / unit; }
constexpr size_t WordsFor(size_t bits) { return CeilDiv(bits, 64); }

constexpr bool TestBit(const uint64_t* words, size_t bit) {
  return ((words[bit / 64] >> (bit % 64)) & 1) != 0;
}
constexpr void SetBit(uint64_t* words, size_t bit) { words[bit / 64] |= uint64_t{1} << (bit % 64); }
constexpr void ClearBit(uint64_t* words, size_t bit) { words[bit / 64] &= ~(uint64_t{1} << (bit % 64)); }

// Requires: count <= 64.
constexpr uint64_t LowBits(size_t count) { return count == 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

// Sets bit i to test(i) for each i below `count`, and clears the rest of the last word.
template <class Test>
void FillBits(size_t count, uint64_t* words, Test&& test) {
  for (size_t first = 0; first < count; first += 64) {
    const size_t in_word = count - first < 64 ? count - first : 64;
    uint64_t word = 0;
    for (size_t bit = 0; bit < in_word; ++bit) word |= static_cast<uint64_t>(test(first + bit)) << bit;
    words[first / 64] = word;
  }
}

}  // namespace lechwe
