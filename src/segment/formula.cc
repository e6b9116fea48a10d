#include "segment/formula.h"

#include "base/error.h"

namespace lechwe {

bool FinishTogether(std::span<Evaluation> evaluations, PieceReader& reader) {
  CHECK(evaluations.size() <= 64);
  uint64_t unfinished = 0;
  for (size_t i = 0; i < evaluations.size(); ++i) {
    if (evaluations[i].is_done()) continue;
    evaluations[i].PrefetchStep(reader);
    unfinished |= uint64_t{1} << i;
  }
  while (unfinished != 0) {
    for (uint64_t round = unfinished; round != 0; round &= round - 1) {
      Evaluation& evaluation = evaluations[std::countr_zero(round)];
      if (!evaluation.TakeStep(reader)) return false;
      if (evaluation.is_done()) {
        unfinished ^= round & -round;
      } else {
        evaluation.PrefetchStep(reader);
      }
    }
  }
  return true;
}

Result<const char*> FormulaWriter::Read(Extent extent) {
  const char* bytes = reader_.Read(chunk_, extent);
  if (bytes == nullptr) return reader_.Failure();
  return bytes;
}

Result<BlockPlace> FormulaWriter::BlockAt(uint32_t offset) {
  return BlockPlace{offset, LoadUnaligned<BlockHeader>(TRY(Read({offset, sizeof(BlockHeader)})))};
}

Result<Term::Scale> FormulaWriter::ScaleOf(const BlockPlace& packed) {
  CHECK(packed.header.encoding == Encoding::kPacked);
  return LoadUnaligned<Term::Scale>(TRY(Read({packed.body(), sizeof(Term::Scale)})));
}

void FormulaWriter::AddLinear(uint64_t base, uint64_t step) {
  terms_.push_back({.scale = {base, step}, .ends_step = true});
}

void FormulaWriter::AddBitmap(uint32_t offset) {
  terms_.push_back({.scale = {}, .offset = offset, .kind = Term::Kind::kBit, .ends_step = true});
}

// A term for each plane. It leaves the step open.
Status FormulaWriter::AddPacked(const BlockPlace& block, Term::Kind kind) {
  Term term{
      .scale = TRY(ScaleOf(block)), .offset = block.body() + uint32_t{sizeof(Term::Scale)}, .kind = kind};
  if (block.header.parameter == 0) terms_.push_back({.scale = {term.scale.base, 0}});
  for (int left = block.header.parameter; left > 0; left -= 32) {
    term.width = std::min(left, 32);
    terms_.push_back(term);
    term.scale = {0, term.scale.step << 32};
    term.offset += kernels::PackedBytes(block.header.count, 32);
  }
  return {};
}

Status FormulaWriter::AddDelta(const BlockPlace& block) {
  const BlockPlace anchors = TRY(BlockAt(block.body()));
  const BlockPlace deltas = TRY(BlockAt(anchors.end()));
  const size_t start = terms_.size();
  TRY(AddPacked(anchors, Term::Kind::kAnchor));
  if (deltas.header.parameter > 0) return AddPacked(deltas, Term::Kind::kDeltas);

  // Evenly spaced values, such as the offsets of strings of one length, need no bytes.
  terms_.back().ends_step = true;
  Evaluation first{&terms_[start], terms_.data() + terms_.size(), 0, chunk_};
  if (!first.Finish(reader_)) return reader_.Failure();
  terms_.resize(start);
  AddLinear(first.number, TRY(ScaleOf(deltas)).base);
  return {};
}

Status FormulaWriter::AddRuns(const BlockPlace& block) {
  const BlockPlace values = TRY(BlockAt(block.body()));
  const size_t rows = block.header.count;
  const bool is_listed = AreRunsListed(values.header.count, rows);
  const uint32_t size = is_listed ? 2 * values.header.count : 8 * WordsFor(rows);
  const char* starts = TRY(Read({values.end(), size}));
  const auto runs_through = [&](size_t row) -> size_t {
    if (!is_listed) return kernels::CountBitsThrough(reinterpret_cast<const uint64_t*>(starts), row);
    const std::span list(reinterpret_cast<const uint16_t*>(starts), values.header.count);
    return std::ranges::upper_bound(list, row) - list.begin();
  };
  Term::RunCounts runs;
  for (size_t i = 0; i < runs.size(); ++i)
    runs[i] = runs_through(std::min(rows, (i + 1) * Term::kStretchRows) - 1);
  terms_.push_back({.runs = runs,
                    .offset = values.end(),
                    .kind = is_listed ? Term::Kind::kListedRun : Term::Kind::kMarkedRun,
                    .ends_step = true});
  return AddIntegers(values);
}

Status FormulaWriter::AddIntegers(const BlockPlace& block) {
  switch (block.header.encoding) {
    case Encoding::kPacked: TRY(AddPacked(block, Term::Kind::kCode)); break;
    case Encoding::kDelta: TRY(AddDelta(block)); break;
    case Encoding::kRuns: return AddRuns(block);
    case Encoding::kDictionary: {
      const BlockPlace entries = TRY(BlockAt(block.body()));
      TRY(AddIntegers(TRY(BlockAt(entries.end()))));
      return AddIntegers(entries);
    }
    default: CheckFailed("the block holds integers");
  }
  terms_.back().ends_step = true;
  return {};
}

}  // namespace lechwe
