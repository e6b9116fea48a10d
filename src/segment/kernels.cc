#include "segment/kernels.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/bits.h"

// These would add compile time, and no instruction that the kernels use.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "segment/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lechwe::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<uint32_t, kLanes>;
using SignedTag = hn::RebindToSigned<Tag>;
using Vector = hn::Vec<Tag>;
using Mask = hn::Mask<Tag>;
constexpr Tag kTag;

HWY_INLINE Vector LowBitsVector(uint32_t width) {
  return hn::Set(kTag, static_cast<uint32_t>(LowBits(width)));
}

HWY_INLINE uint64_t ToBits(Mask mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(kTag, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

HWY_INLINE Mask ToMask(uint64_t bits) {
  return hn::LoadMaskBits(kTag, reinterpret_cast<const uint8_t*>(&bits));
}

HWY_INLINE Vector Gather(const uint32_t* words, Vector indexes) {
  return hn::GatherIndex(kTag, words, hn::BitCast(SignedTag(), indexes));
}

// The vector of codes that begins at `first`, with whatever lies above their width.
HWY_INLINE Vector UnpackVector(Packed packed, size_t first, uint32_t skipped_bits = 0) {
  const size_t bit = skipped_bits + (first / kLanes * packed.width);
  const uint32_t* low = packed.words + (bit / 32 * kLanes) + (first % kLanes);
  const auto shift = static_cast<int>(bit % 32);
  // Codes that end within the word take it again in place of the next, which may lie past the end. That
  // rotates it, and adds bits only above their width.
  const Vector high = hn::LoadU(kTag, low + (shift + packed.width > 32 ? kLanes : 0));
  return hn::Or(hn::ShiftRightSame(hn::LoadU(kTag, low), shift), hn::ShiftLeftSame(high, -shift & 31));
}

// Spreads the low bits of `bits` over the set bits of `places`.
HWY_INLINE uint64_t Deposit(uint64_t bits, uint64_t places) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  return _pdep_u64(bits, places);
#else
  uint64_t spread = 0;
  for (; places != 0; places &= places - 1, bits >>= 1) spread |= places & -places & -(bits & 1);
  return spread;
#endif
}

HWY_INLINE uint64_t BitsFrom(const uint64_t* words, size_t bit) {
  return (words[bit / 64] >> (bit % 64)) | (words[(bit / 64) + 1] << 1 << (63 - (bit % 64)));
}

template <class Passes>
HWY_INLINE void TestEach(Packed packed, size_t count, uint64_t* verdicts, const Passes& passes) {
  const Vector keep = LowBitsVector(packed.width);
  size_t first = 0;
  for (; first + 64 <= count; first += 64) {
    uint64_t word = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < 64; i += hn::Lanes(kTag)) {
      word |= ToBits(passes(hn::And(UnpackVector(packed, first + i), keep))) << i;
    }
    verdicts[first / 64] = word;
  }
  if (first == count) return;
  uint64_t word = 0;
  for (size_t i = 0; first + i < count; i += hn::Lanes(kTag)) {
    word |= ToBits(passes(hn::And(UnpackVector(packed, first + i), keep))) << i;
  }
  verdicts[first / 64] = word & LowBits(count - first);
}

}  // namespace

void Pack(const uint32_t* codes, size_t count, uint32_t width, uint32_t* words) {
  const Vector keep = LowBitsVector(width);
  for (size_t lane = 0; lane < kLanes; lane += hn::Lanes(kTag)) {
    uint32_t* out = words + lane;
    Vector word = hn::Zero(kTag);
    uint32_t filled = 0;
    for (size_t first = lane; first < count + lane; first += kLanes) {
      const Vector code =
          hn::And(hn::LoadNOr(hn::Zero(kTag), kTag, codes + first, count - std::min(first, count)), keep);
      word = hn::Or(word, hn::ShiftLeftSame(code, static_cast<int>(filled)));
      filled += width;
      if (filled < 32) continue;
      hn::StoreU(word, kTag, out);
      out += kLanes;
      filled -= 32;
      word = filled == 0 ? hn::Zero(kTag) : hn::ShiftRightSame(code, static_cast<int>(width - filled));
    }
    if (filled > 0) hn::StoreU(word, kTag, out);
  }
}

void Unpack(Packed packed, size_t count, uint32_t* codes) {
  const Vector keep = LowBitsVector(packed.width);
  for (size_t first = 0; first < count; first += hn::Lanes(kTag)) {
    hn::StoreU(hn::And(UnpackVector(packed, first), keep), kTag, codes + first);
  }
}

void UnpackSelected(Packed packed, size_t count, const uint64_t* selected, uint32_t* codes) {
  const Vector keep = LowBitsVector(packed.width);
  for (size_t first = 0; first < count; first += hn::Lanes(kTag)) {
    const uint64_t bits = (selected[first / 64] >> (first % 64)) & LowBits(hn::Lanes(kTag));
    hn::StoreU(hn::Compress(hn::And(UnpackVector(packed, first), keep), ToMask(bits)), kTag, codes);
    codes += std::popcount(bits);
  }
}

// Scalar loads beat gather instructions here: many cache misses stay in flight at once.
void UnpackListed(Packed packed, std::span<const uint32_t> rows, uint32_t* codes) {
  for (const uint32_t row : rows) {
    const size_t bit = row / kLanes * packed.width;
    *codes++ = CodeAt(packed.words + (bit / 32 * kLanes) + (row % kLanes), bit % 32, packed.width);
  }
}

uint64_t SumCodes(Packed packed, uint32_t skipped_bits, size_t last) {
  const Vector keep = LowBitsVector(packed.width);
  // By halves, so that no lane overflows.
  Vector low = hn::Zero(kTag);
  Vector high = hn::Zero(kTag);
  for (size_t first = 0; first <= last; first += hn::Lanes(kTag)) {
    const Mask counts = hn::Lt(hn::Iota(kTag, static_cast<uint32_t>(first - 1)), hn::Set(kTag, last));
    const Vector codes = hn::IfThenElseZero(counts, hn::And(UnpackVector(packed, first, skipped_bits), keep));
    low = hn::Add(low, hn::And(codes, LowBitsVector(16)));
    high = hn::Add(high, hn::ShiftRight<16>(codes));
  }
  return hn::ReduceSum(kTag, low) + (packed.width > 16 ? uint64_t{hn::ReduceSum(kTag, high)} << 16 : 0);
}

size_t FindSum(Packed packed, uint32_t skipped_bits, size_t last, uint64_t base, uint64_t step,
               uint64_t sum) {
  const Vector keep = LowBitsVector(packed.width);
  std::array<uint32_t, 64> codes;
  for (size_t first = 0; first <= last; first += hn::Lanes(kTag)) {
    hn::StoreU(hn::And(UnpackVector(packed, first, skipped_bits), keep), kTag, codes.data() + first);
  }
  uint64_t so_far = 0;
  size_t count = 0;
  while (so_far < sum && count < last) so_far += base + (step * codes[++count]);
  return so_far == sum ? count : last + 1;
}

void Scale32(const uint32_t* codes, size_t count, uint32_t base, uint32_t step, uint32_t* values) {
  for (size_t i = 0; i < count; i += hn::Lanes(kTag)) {
    hn::StoreU(hn::MulAdd(hn::LoadU(kTag, codes + i), hn::Set(kTag, step), hn::Set(kTag, base)), kTag,
               values + i);
  }
}

void Scale64(const uint32_t* codes, size_t count, uint64_t base, uint64_t step, uint64_t* values) {
  if (step == 1) {
    for (size_t i = 0; i < count; ++i) values[i] = base + codes[i];
  } else {
    for (size_t i = 0; i < count; ++i) values[i] = base + (step * codes[i]);
  }
}

void Test(Packed packed, size_t count, const CodeTest& test, uint64_t* verdicts) {
  const Vector first = hn::Set(kTag, test.first);
  const Vector span = hn::Set(kTag, test.span);
  if (test.bitmap == nullptr) {
    TestEach(packed, count, verdicts,
             [&](Vector codes) HWY_ATTR { return hn::Le(hn::Sub(codes, first), span); });
    return;
  }
  const auto* bitmap = reinterpret_cast<const uint32_t*>(test.bitmap) + (test.first_bit / 32);
  const Vector first_bit = hn::Set(kTag, test.first_bit % 32);
  const auto test_with = [&](auto word_at) HWY_ATTR {
    TestEach(packed, count, verdicts, [&](Vector codes) HWY_ATTR {
      const Vector offset = hn::Sub(codes, first);
      const Vector bit = hn::Add(hn::Min(offset, span), first_bit);
      const Vector shifted = hn::Shr(word_at(hn::ShiftRight<5>(bit)), hn::And(bit, hn::Set(kTag, 31)));
      return hn::And(hn::Le(offset, span), hn::TestBit(shifted, hn::Set(kTag, 1)));
    });
  };
  const size_t words = CeilDiv(size_t{test.first_bit % 32} + test.span + 1, 32);
  if (words <= hn::Lanes(kTag)) {
    const Vector table = hn::LoadN(kTag, bitmap, words);
    test_with([&](Vector index)
                  HWY_ATTR { return hn::TableLookupLanes(table, hn::IndicesFromVec(kTag, index)); });
  } else {
    test_with([&](Vector index) HWY_ATTR { return Gather(bitmap, index); });
  }
}

size_t Intersect(uint64_t* bits, const uint64_t* other, size_t words) {
  size_t count = 0;
  for (size_t i = 0; i < words; ++i) count += std::popcount(bits[i] &= other[i]);
  return count;
}

size_t Refine(uint64_t* bits, const uint64_t* verdicts, size_t words) {
  size_t count = 0;
  for (size_t i = 0, used = 0; i < words; ++i) {
    const uint64_t before = bits[i];
    bits[i] = Deposit(BitsFrom(verdicts, used), before);
    used += std::popcount(before);
    count += std::popcount(bits[i]);
  }
  return count;
}

size_t CountBitsThrough(const uint64_t* bits, size_t last) {
  size_t count = std::popcount(bits[last / 64] << (63 - (last % 64)));
  for (size_t i = 0; i < last / 64; ++i) count += std::popcount(bits[i]);
  return count;
}

void ListBits(const uint64_t* bits, size_t words, size_t count, uint32_t* positions) {
  constexpr size_t kBurst = 4;
  const bool is_dense = count > words * (64 / hn::Lanes(kTag));
  for (size_t i = 0; i < words; ++i) {
    uint64_t word = bits[i];
    uint32_t* const end = positions + std::popcount(word);
    if (is_dense) {
      for (size_t bit = 0; bit < 64; bit += hn::Lanes(kTag)) {
        const uint64_t part = (word >> bit) & LowBits(hn::Lanes(kTag));
        hn::StoreU(hn::Compress(hn::Iota(kTag, (64 * i) + bit), ToMask(part)), kTag, positions);
        positions += std::popcount(part);
      }
    } else {
      // Writing a few too many costs less than a branch on how many there are.
      do {
        for (size_t n = 0; n < kBurst; ++n, word &= word - 1) {
          *positions++ = (64 * i) + std::countr_zero(word);
        }
      } while (word != 0);
    }
    positions = end;
  }
}

void SpreadOverRuns(const uint64_t* starts, const uint64_t* verdicts, size_t words, uint64_t* rows) {
  uint64_t carry = 0;  // The verdict of the row before this word, in every bit.
  for (size_t i = 0, used = 0; i < words; ++i) {
    // Mark the starts at which the verdict changes; a running XOR then fills the runs.
    const uint64_t next = BitsFrom(verdicts, used);
    uint64_t word = Deposit(next ^ ((next << 1) | (carry & 1)), starts[i]);
    for (int shift = 1; shift < 64; shift *= 2) word ^= word << shift;
    rows[i] = word ^ carry;
    carry = -(rows[i] >> 63);
    used += std::popcount(starts[i]);
  }
}

void FindRuns(const uint64_t* starts, size_t words, std::span<const uint32_t> rows, uint32_t* runs) {
  std::array<uint32_t, kMaxRunWords> before;
  for (uint32_t i = 0, seen = 0; i < words; seen += std::popcount(starts[i++])) before[i] = seen;
  for (const uint32_t row : rows) {
    *runs++ = before[row / 64] + std::popcount(starts[row / 64] << (63 - (row % 64))) - 1;
  }
}

Survey<int32_t> Survey32(std::span<const int32_t> values) { return SurveyLoop(values.data(), values.size()); }
Survey<int64_t> Survey64(std::span<const int64_t> values) { return SurveyLoop(values.data(), values.size()); }

}  // namespace lechwe::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lechwe::kernels {

std::vector<int64_t> RunnableTargets() { return hwy::SupportedAndGeneratedTargets(); }

#define DISPATCH(kernel, ...)  \
  HWY_EXPORT_T(table, kernel); \
  return HWY_DYNAMIC_DISPATCH_T(table)(__VA_ARGS__)

void Pack(const uint32_t* codes, size_t count, uint32_t width, uint32_t* words) {
  DISPATCH(Pack, codes, count, width, words);
}
void Unpack(Packed packed, size_t count, uint32_t* codes) { DISPATCH(Unpack, packed, count, codes); }
void UnpackSelected(Packed packed, size_t count, const uint64_t* selected, uint32_t* codes) {
  DISPATCH(UnpackSelected, packed, count, selected, codes);
}
void UnpackListed(Packed packed, std::span<const uint32_t> rows, uint32_t* codes) {
  DISPATCH(UnpackListed, packed, rows, codes);
}
uint64_t SumCodes(Packed packed, uint32_t skipped_bits, size_t last) {
  DISPATCH(SumCodes, packed, skipped_bits, last);
}
size_t CountBitsThrough(const uint64_t* bits, size_t last) { DISPATCH(CountBitsThrough, bits, last); }
size_t FindSum(Packed packed, uint32_t skipped_bits, size_t last, uint64_t base, uint64_t step,
               uint64_t sum) {
  DISPATCH(FindSum, packed, skipped_bits, last, base, step, sum);
}
void Scale(const uint32_t* codes, size_t count, uint32_t base, uint32_t step, uint32_t* values) {
  DISPATCH(Scale32, codes, count, base, step, values);
}
void Scale(const uint32_t* codes, size_t count, uint64_t base, uint64_t step, uint64_t* values) {
  DISPATCH(Scale64, codes, count, base, step, values);
}
void Test(Packed packed, size_t count, const CodeTest& test, uint64_t* verdicts) {
  DISPATCH(Test, packed, count, test, verdicts);
}
size_t Intersect(uint64_t* bits, const uint64_t* other, size_t words) {
  DISPATCH(Intersect, bits, other, words);
}
size_t Refine(uint64_t* bits, const uint64_t* verdicts, size_t words) {
  DISPATCH(Refine, bits, verdicts, words);
}
void ListBits(const uint64_t* bits, size_t words, size_t count, uint32_t* positions) {
  DISPATCH(ListBits, bits, words, count, positions);
}
void SpreadOverRuns(const uint64_t* starts, const uint64_t* verdicts, size_t words, uint64_t* rows) {
  DISPATCH(SpreadOverRuns, starts, verdicts, words, rows);
}
void FindRuns(const uint64_t* starts, size_t words, std::span<const uint32_t> rows, uint32_t* runs) {
  DISPATCH(FindRuns, starts, words, rows, runs);
}
Survey<int32_t> SurveyOf(std::span<const int32_t> values) { DISPATCH(Survey32, values); }
Survey<int64_t> SurveyOf(std::span<const int64_t> values) { DISPATCH(Survey64, values); }

}  // namespace lechwe::kernels
#endif
