#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "segment/integers.h"

namespace lechwe {
namespace {

// Whether more than one value in `share` is picked: the point at which a pass over all of them is quicker.
bool IsDense(const Picks& picks, size_t count, size_t share) { return picks.count() * share > count; }

template <class T>
void ReadAllThenPick(Block block, const Picks& picks, T* out) {
  PageArray<T> values;
  ReadIntegers(block, Picks::All(block.count()), values.data());
  if (sizeof(T) == sizeof(uint32_t) && picks.selection() != nullptr) {
    // Codes of 32 bits are a plain array.
    kernels::UnpackSelected({reinterpret_cast<const uint32_t*>(values.data()), 32}, block.count(),
                            picks.selection()->bits(), reinterpret_cast<uint32_t*>(out));
  } else {
    for (const uint32_t row : picks.rows()) *out++ = values[row];
  }
}

template <class T>
void ReadPacked(const PackedBlock<T> block, const Picks& picks, T* out) {
  using Word = PackedBlock<T>::Word;
  const Word base = PackedBlock<T>::ToWord(block.base);
  const auto step = static_cast<Word>(block.step);
  const size_t count = picks.count();
  if (block.width == 0) {
    std::fill_n(out, count, block.base);
    return;
  }
  PageArray<uint32_t> codes;
  ReadCodes(block.plane(0), block.count, picks, codes.data());
  if constexpr (sizeof(T) == sizeof(Word) && sizeof(T) <= 8) {
    kernels::Scale(codes.data(), count, base, step, reinterpret_cast<Word*>(out));
  } else {
    for (size_t i = 0; i < count; ++i) out[i] = static_cast<T>(base + (step * codes[i]));
  }
  if constexpr (sizeof(T) > 4) {
    for (uint32_t shift = 32; shift < block.width; shift += 32) {
      ReadCodes(block.plane(shift / 32), block.count, picks, codes.data());
      for (size_t i = 0; i < count; ++i) {
        out[i] = static_cast<T>(static_cast<Word>(out[i]) + ((step << shift) * codes[i]));
      }
    }
  }
}

template <class T>
void ReadDelta(Block block, const Picks& picks, T* out) {
  using Word = PackedBlock<T>::Word;
  const Block anchors = block.first();
  const Block deltas = anchors.next();
  if (picks.is_all()) {
    ReadIntegers(deltas, picks, out);
    std::array<T, kDeltaStride + kernels::kLanes> first;
    ReadIntegers(anchors, Picks::All(1), first.data());
    out[0] = first[0];
    Word sum = 0;
    for (size_t i = 0; i < block.count(); ++i) out[i] = static_cast<T>(sum += PackedBlock<T>::ToWord(out[i]));
    return;
  }
  if (IsDense(picks, block.count(), 2 * kDeltaStride)) return ReadAllThenPick(block, picks, out);
  for (const uint32_t row : picks.rows()) {
    std::array<uint32_t, kDeltaStride> rows;
    std::array<T, kDeltaStride + kernels::kLanes> terms;
    rows[0] = row / kDeltaStride;
    ReadIntegers(anchors, Picks({rows.data(), 1}), terms.data());
    const size_t steps = row % kDeltaStride;
    std::iota(rows.begin(), rows.begin() + steps, row - steps + 1);
    ReadIntegers(deltas, Picks({rows.data(), steps}), terms.data() + 1);
    Word sum = 0;
    for (size_t i = 0; i <= steps; ++i) sum += PackedBlock<T>::ToWord(terms[i]);
    *out++ = static_cast<T>(sum);
  }
}

template <class T>
void ReadRuns(Block block, const Picks& picks, T* out) {
  if (!picks.is_all() && IsDense(picks, block.count(), 2)) return ReadAllThenPick(block, picks, out);
  PageBits scratch;
  const uint64_t* starts = RunStarts(block, scratch);
  if (!picks.is_all()) {
    PageArray<uint32_t> runs;
    kernels::FindRuns(starts, WordsFor(block.count()), picks.rows(), runs.data());
    ReadIntegers(block.first(), Picks({runs.data(), picks.count()}), out);
    return;
  }
  PageArray<T> values;
  ReadIntegers(block.first(), Picks::All(block.first().count()), values.data());
  size_t begun = 0;
  for (size_t first = 0; first < block.count(); first += 64) {
    const size_t rows = std::min<size_t>(64, block.count() - first);
    uint64_t word = starts[first / 64];
    if (word == 0) {
      std::fill_n(out + first, rows, values[begun - 1]);
      continue;
    }
    for (size_t i = 0; i < rows; ++i, word >>= 1) out[first + i] = values[(begun += word & 1) - 1];
  }
}

template <class T>
void ReadDictionary(Block block, const Picks& picks, T* out) {
  PageArray<uint32_t> codes;
  ReadPositions(block.first().next(), picks, codes.data());
  ReadIntegers(block.first(), Picks({codes.data(), picks.count()}), out);
}

}  // namespace

void ReadCodes(kernels::Packed plane, size_t count, const Picks& picks, uint32_t* codes) {
  if (picks.is_all()) {
    kernels::Unpack(plane, picks.count(), codes);
  } else if (picks.selection() != nullptr && IsDense(picks, count, 16)) {
    kernels::UnpackSelected(plane, count, picks.selection()->bits(), codes);
  } else {
    kernels::UnpackListed(plane, picks.rows(), codes);
  }
}

const uint64_t* RunStarts(Block block, PageBits& scratch) {
  const Block values = block.first();
  if (!AreRunsListed(values.count(), block.count())) return reinterpret_cast<const uint64_t*>(values.end());
  scratch.fill(0);
  for (size_t run = 0; run < values.count(); ++run) {
    SetBit(scratch.data(), LoadUnaligned<uint16_t>(values.end() + (2 * run)));
  }
  return scratch.data();
}

template <class T>
void ReadIntegers(Block block, const Picks& picks, T* out) {
  if (!picks.is_all() && picks.selection() == nullptr && IsDense(picks, block.count(), 4)) {
    return ReadAllThenPick(block, picks, out);
  }
  switch (block.encoding()) {
    case Encoding::kPacked: return ReadPacked(PackedBlock<T>(block), picks, out);
    case Encoding::kDelta: return ReadDelta(block, picks, out);
    case Encoding::kRuns: return ReadRuns(block, picks, out);
    case Encoding::kDictionary: return ReadDictionary(block, picks, out);
    default: CheckFailed("the block holds integers");
  }
}

template void ReadIntegers(Block, const Picks&, int8_t*);
template void ReadIntegers(Block, const Picks&, int16_t*);
template void ReadIntegers(Block, const Picks&, int32_t*);
template void ReadIntegers(Block, const Picks&, int64_t*);
template void ReadIntegers(Block, const Picks&, Int128*);

}  // namespace lechwe
