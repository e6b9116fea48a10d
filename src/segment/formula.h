#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "segment/integers.h"
#include "segment/piece_reader.h"

// A block of integers of up to 64 bits, restated as a formula for its n-th value. The formula holds all that
// the block's headers say, so that finding a value touches only the bytes that differ from row to row.
//
// A formula is a series of steps, each of which turns a number into another: a row into its run, that into a
// dictionary's code, that into a value. A step is a sum of terms, which wraps.

namespace lechwe {

struct Term {
  enum class Kind : uint8_t {
    kLinear,     // base + step * n.
    kCode,       // base + step * code n.
    kAnchor,     // The same with code n / kDeltaStride.
    kDeltas,     // The sum of that over the codes after n's anchor, through n.
    kMarkedRun,  // The run of row n, from a bitmap of the runs' first rows.
    kListedRun,  // The same from a list.
    kBit,        // Bit n.
  };
  struct Scale {
    uint64_t base;
    uint64_t step;
  };
  static constexpr size_t kStretchRows = 1024;
  // How many runs have begun by the end of each stretch.
  using RunCounts = std::array<uint16_t, kMaxPageRows / kStretchRows>;

  // Which bytes its value for n depends on.
  [[gnu::always_inline]] Extent Needs(uint32_t n) const;
  // Given those bytes.
  [[gnu::always_inline]] uint64_t ValueFor(uint32_t n, const char* bytes) const;
  // For kDeltas, given the bytes that `last` needs: how many rows after the anchor of `last` its value is
  // `sum`. It passes `last` if there is none. The values must ascend.
  size_t FindSum(uint32_t last, const char* bytes, uint64_t sum) const {
    const uint32_t count = last % kDeltaStride;
    return kernels::FindSum({reinterpret_cast<const uint32_t*>(bytes), width}, BitOf(last - count) % 32,
                            count, scale.base, scale.step, sum);
  }

  union {
    Scale scale;
    RunCounts runs;
  };
  uint32_t offset = 0;  // Of its bytes in the chunk.
  Kind kind = Kind::kLinear;
  uint8_t width = 0;  // Of a code.
  bool ends_step = false;

 private:
  static constexpr uint32_t kLaneRowBytes = kernels::kLanes * sizeof(uint32_t);

  uint32_t CodeIndex(uint32_t n) const { return kind == Kind::kAnchor ? n / kDeltaStride : n; }
  // Where code n begins in its lane.
  uint32_t BitOf(uint32_t n) const { return n / kernels::kLanes * width; }
  uint32_t RunsBefore(uint32_t n) const { return n < kStretchRows ? 0 : runs[(n / kStretchRows) - 1]; }
};

// A formula on its way from a number to a value.
struct Evaluation {
  const Term* next;
  const Term* end;
  uint64_t number;
  uint32_t chunk;

  bool is_done() const { return next == end; }

  [[gnu::always_inline]] void PrefetchStep(const PieceReader& reader) const {
    for (const Term* term = next;; ++term) {
      if (term->kind != Term::Kind::kLinear)
        PieceReader::Prefetch(reader.segment(), chunk, term->Needs(number));
      if (term->ends_step) return;
    }
  }

  // These are false if the reader fails.
  [[gnu::always_inline]] bool TakeStep(PieceReader& reader) {
    const auto n = static_cast<uint32_t>(number);
    number = 0;
    do {
      const char* bytes = next->kind == Term::Kind::kLinear ? "" : reader.Read(chunk, next->Needs(n));
      if (bytes == nullptr) return false;
      number += next->ValueFor(n, bytes);
    } while (!next++->ends_step);
    return true;
  }
  bool Finish(PieceReader& reader) {
    while (!is_done()) {
      if (!TakeStep(reader)) return false;
    }
    return true;
  }
};

// Finishes them all a step at a time, so that their waits for memory overlap. False if the reader fails.
bool FinishTogether(std::span<Evaluation> evaluations, PieceReader& reader);

// A block that need not be in memory.
struct BlockPlace {
  uint32_t offset;  // In its chunk.
  BlockHeader header;

  uint32_t body() const { return offset + sizeof(BlockHeader); }
  uint32_t end() const { return offset + header.size; }
};

// Appends formulas for the blocks of one chunk to a list of terms.
class FormulaWriter {
 public:
  FormulaWriter(PieceReader& reader, uint32_t chunk, std::vector<Term>& terms)
      : reader_(reader), chunk_(chunk), terms_(terms) {}

  Result<BlockPlace> BlockAt(uint32_t offset);

  Status AddIntegers(const BlockPlace& block);
  void AddLinear(uint64_t base, uint64_t step);
  void AddBitmap(uint32_t offset);

 private:
  Result<const char*> Read(Extent extent);
  Result<Term::Scale> ScaleOf(const BlockPlace& packed);
  Status AddPacked(const BlockPlace& block, Term::Kind kind);
  Status AddDelta(const BlockPlace& block);
  Status AddRuns(const BlockPlace& block);

  PieceReader& reader_;
  uint32_t chunk_;
  std::vector<Term>& terms_;
};

inline Extent Term::Needs(uint32_t n) const {
  switch (kind) {
    case Kind::kLinear: return {};
    case Kind::kCode:
    case Kind::kAnchor: {
      const uint32_t index = CodeIndex(n);
      const uint32_t bit = BitOf(index);
      const uint32_t lane = index % kernels::kLanes;
      return {offset + (bit / 32 * kLaneRowBytes) + (4 * lane),
              4 + (((bit % 32) + width - 1) / 32 * kLaneRowBytes)};
    }
    case Kind::kDeltas: {
      const uint32_t first = BitOf(n - (n % kDeltaStride)) / 32;
      return {offset + (first * kLaneRowBytes), (((BitOf(n) + width + 31) / 32) - first) * kLaneRowBytes};
    }
    case Kind::kMarkedRun: {
      const uint32_t within = n % kStretchRows;
      return {offset + ((n - within) / 8), 8 * ((within / 64) + 1)};
    }
    case Kind::kListedRun:
      return {offset + (2 * RunsBefore(n)), 2 * (runs[n / kStretchRows] - RunsBefore(n))};
    case Kind::kBit: return {offset + (n / 8), 1};
  }
  std::unreachable();
}

inline uint64_t Term::ValueFor(uint32_t n, const char* bytes) const {
  const auto* words = reinterpret_cast<const uint32_t*>(bytes);
  switch (kind) {
    case Kind::kLinear: return scale.base + (scale.step * n);
    case Kind::kCode:
    case Kind::kAnchor:
      return scale.base + (scale.step * kernels::CodeAt(words, BitOf(CodeIndex(n)) % 32, width));
    case Kind::kDeltas: {
      const uint32_t count = n % kDeltaStride;
      return (scale.base * count) +
             (scale.step * kernels::SumCodes({words, width}, BitOf(n - count) % 32, count));
    }
    case Kind::kMarkedRun:
      return RunsBefore(n) +
             kernels::CountBitsThrough(reinterpret_cast<const uint64_t*>(bytes), n % kStretchRows) - 1;
    case Kind::kListedRun: {
      const std::span starts(reinterpret_cast<const uint16_t*>(bytes),
                             runs[n / kStretchRows] - RunsBefore(n));
      return RunsBefore(n) + (std::ranges::upper_bound(starts, n) - starts.begin()) - 1;
    }
    case Kind::kBit: return (*bytes >> (n % 8)) & 1;
  }
  std::unreachable();
}

}  // namespace lechwe
