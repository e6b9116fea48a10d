#include "segment/page.h"

#include <algorithm>
#include <utility>

#include "schema/widening.h"
#include "segment/floats.h"
#include "segment/integers.h"
#include "segment/strings.h"

namespace lechwe {
namespace {

void ReadValues(Block block, const Picks& picks, Column& out) {
  VisitLayout(out.layout(), [&]<class T>() {
    if constexpr (kIsBytes<T>) {
      ReadStrings(block, picks, out);
    } else if constexpr (std::is_integral_v<T>) {
      ReadIntegers(block, picks, out.Extend<T>(picks.count()));
    } else {
      ReadFloats(block, picks, out.Extend<T>(picks.count()));
    }
  });
}

// What a block's values are tested by: the integer form if there is one, else the predicate.
struct Condition {
  std::optional<IntegerTest> integers;
  const Predicate* predicate = nullptr;
  bool only_selected = false;  // It may be shown no value that only other rows have.
};

void FilterBlock(Block block, Layout layout, const Condition& condition, Selection& selection);

void FilterDecoded(Block block, Layout layout, const Condition& condition, Selection& selection) {
  Column values(layout);
  ReadValues(block, selection, values);
  PageBits verdicts;
  if (condition.integers) {
    condition.integers->Test(values, verdicts.data());
  } else {
    condition.predicate->Test(values, verdicts.data());
  }
  selection.Refine(verdicts);
}

// Moves the test into the space of the codes, and tests them where they lie.
void FilterPacked(const PackedBlock<int64_t>& block, const IntegerTest& test, Selection& selection) {
  const Int128 top = block.base + (Int128{block.step} * LowBits(block.width));
  const Int128 lower = std::max<Int128>(test.lower, block.base);
  const Int128 upper = std::min(test.upper, top);
  if (lower > upper) return selection.Clear();
  const auto first = static_cast<uint64_t>((lower - block.base + block.step - 1) / block.step);
  const auto last = static_cast<uint64_t>((upper - block.base) / block.step);
  if (first > last) return selection.Clear();
  const kernels::CodeTest codes_test{
      static_cast<uint32_t>(first), static_cast<uint32_t>(last - first), test.bitmap,
      test.bitmap != nullptr ? static_cast<uint32_t>(lower - test.bitmap_base) : 0};

  // Comparing is cheaper than picking codes out first; looking them up in a large bitmap is not.
  const bool is_costly = test.bitmap != nullptr && last - first >= 512;
  PageBits verdicts;
  if (selection.count() * (is_costly ? 1.5 : 24) >= block.count) {
    kernels::Test(block.plane(0), block.count, codes_test, verdicts.data());
    selection.Intersect(verdicts.data());
  } else {
    PageArray<uint32_t> codes;
    ReadCodes(block.plane(0), block.count, selection, codes.data());
    kernels::Test({codes.data(), 32}, selection.count(), codes_test, verdicts.data());
    selection.Refine(verdicts);
  }
}

// Tests each run once.
void FilterRuns(Block block, Layout layout, const Condition& condition, Selection& selection) {
  Selection runs(block.first().count());
  FilterBlock(block.first(), layout, condition, runs);
  PageBits scratch;
  PageBits verdicts;
  kernels::SpreadOverRuns(RunStarts(block, scratch), runs.bits(), selection.words(), verdicts.data());
  selection.Intersect(verdicts.data());
}

// Narrows a selection of all of a dictionary's entries to those of the selected rows.
void KeepUsed(Block codes, const Selection& selection, Selection& entries) {
  PageArray<uint32_t> picked;
  ReadPositions(codes, selection, picked.data());
  PageArray<bool> is_used;
  std::fill_n(is_used.begin(), entries.size(), false);
  size_t unused = entries.size();
  for (const uint32_t code : std::span(picked.data(), selection.count())) {
    if (!std::exchange(is_used[code], true) && --unused == 0) return;
  }
  PageBits used;
  FillBits(entries.size(), used.data(), [&](size_t entry) { return is_used[entry]; });
  entries.Intersect(used.data());
}

// Tests each entry once.
void FilterDictionary(Block block, Layout layout, const Condition& condition, Selection& selection) {
  Selection entries(block.first().count());
  if (condition.only_selected) KeepUsed(block.first().next(), selection, entries);
  FilterBlock(block.first(), layout, condition, entries);
  if (entries.count() == 0) return selection.Clear();
  if (entries.count() == entries.size()) return;
  const std::span<const uint32_t> passing = entries.rows();
  const bool is_range = passing.back() - passing.front() + 1 == passing.size();
  const IntegerTest codes_test{passing.front(), passing.back(), is_range ? nullptr : entries.bits()};
  FilterBlock(block.first().next(), Layout::kInt32, {codes_test}, selection);
}

void FilterBlock(Block block, Layout layout, const Condition& condition, Selection& selection) {
  if (block.encoding() == Encoding::kPacked && condition.integers && layout != Layout::kInt128) {
    // Every narrower type stores its base as an int64_t too.
    const PackedBlock<int64_t> packed(block);
    if (packed.width > 0 && packed.width <= 32 &&
        (packed.step == 1 || condition.integers->bitmap == nullptr)) {
      return FilterPacked(packed, *condition.integers, selection);
    }
  } else if (block.encoding() == Encoding::kRuns && !condition.only_selected &&
             block.first().count() <= 4 * selection.count()) {
    return FilterRuns(block, layout, condition, selection);
  } else if (block.encoding() == Encoding::kDictionary && block.first().count() <= selection.count()) {
    return FilterDictionary(block, layout, condition, selection);
  }
  FilterDecoded(block, layout, condition, selection);
}

double CostOf(Block block, const std::optional<IntegerTest>& integers) {
  constexpr double kSpread = 0.3;
  constexpr double kLookUp = 4;
  constexpr double kDecodeNumber = 10;
  constexpr double kDecodeString = 60;
  const auto inner_cost = [&] {
    return CostOf(block.first(), integers) * static_cast<double>(block.first().count()) /
           static_cast<double>(block.count());
  };
  switch (block.encoding()) {
    case Encoding::kPacked: return !integers ? kDecodeNumber : integers->bitmap != nullptr ? kLookUp : 1;
    case Encoding::kRuns: return kSpread + inner_cost();
    case Encoding::kDictionary: return 1 + inner_cost();
    case Encoding::kDelta:
    case Encoding::kAlp:
    case Encoding::kFloatBits: return kDecodeNumber;
    default: return kDecodeString;
  }
}

}  // namespace

Page::Page(const char* bytes, size_t rows, const Zone& zone, const StoredColumn& column)
    : zone_(&zone), column_(&column), layout_(column.narrow_type.value_or(column.type).layout()) {
  if (!zone.has_values() || column.is_absent) return;
  if (zone.nulls > 0) {
    present_ = reinterpret_cast<const uint64_t*>(bytes);
    bytes += 8 * WordsFor(rows);
  }
  block_.emplace(bytes);
}

template <class Visit>
void Page::ForEachNull(const Picks& picks, Visit visit) const {
  if (present_ == nullptr) return;
  if (picks.is_all()) {
    for (size_t word = 0; word < WordsFor(picks.count()); ++word) {
      uint64_t nulls = ~present_[word] & LowBits(std::min<size_t>(64, picks.count() - (64 * word)));
      for (; nulls != 0; nulls &= nulls - 1) visit((64 * word) + std::countr_zero(nulls));
    }
    return;
  }
  const std::span<const uint32_t> rows = picks.rows();
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!TestBit(present_, rows[i])) visit(i);
  }
}

void Page::ReadWidened(const Picks& picks, Column& out) const {
  CHECK(block_.has_value());
  if (!column_->narrow_type) return ReadValues(*block_, picks, out);
  Column narrow(layout_);
  ReadValues(*block_, picks, narrow);
  out.AppendColumn(WidenColumn(*column_->narrow_type, column_->type, narrow));
}

void Page::Read(const Picks& picks, Column& out) const {
  if (!block_) {
    for (size_t i = 0; i < picks.count(); ++i) out.AppendValue(zone_->min);
    return;
  }
  const size_t first = out.size();
  ReadWidened(picks, out);
  ForEachNull(picks, [&](size_t i) { out.MarkNull(first + i); });
}

bool Page::IsWorthCoding(const Picks& picks) const {
  return layout_ == Layout::kBytes && block_ && block_->encoding() == Encoding::kDictionary &&
         block_->first().count() < picks.count();
}

void Page::ReadCoded(const Picks& picks, Column& entries, uint32_t* codes) const {
  CHECK(block_.has_value());
  const Block dictionary = block_->first();
  const auto first = static_cast<uint32_t>(entries.size());
  ReadStrings(dictionary, Picks::All(dictionary.count()), entries);
  ReadPositions(dictionary.next(), picks, codes);
  if (first > 0) kernels::Scale(codes, picks.count(), first, 1, codes);
  if (present_ == nullptr) return;
  entries.AppendNull();
  ForEachNull(picks, [&](size_t i) { codes[i] = entries.size() - 1; });
}

std::optional<IntegerTest> Page::TestOfStored(const Predicate& predicate) const {
  if (!KeepsNumbers(column_->narrow_type.value_or(column_->type), column_->type)) return std::nullopt;
  return predicate.AsIntegerTest();
}

double Page::FilterCost(const Predicate& predicate) const {
  return block_ ? CostOf(*block_, TestOfStored(predicate)) : 0;
}

void Page::FilterValues(const Predicate& predicate, Selection& selection, bool has_dead_rows) const {
  const Condition condition{TestOfStored(predicate), &predicate, has_dead_rows && predicate.is_callback()};
  if (block_ && (condition.integers || !column_->narrow_type)) {
    return FilterBlock(*block_, layout_, condition, selection);
  }
  Column values(column_->type.layout());
  Read(block_ ? Picks(selection) : Picks::All(1), values);
  PageBits verdicts;
  predicate.Test(values, verdicts.data());
  if (block_) {
    selection.Refine(verdicts);
  } else if (!TestBit(verdicts.data(), 0)) {
    selection.Clear();
  }
}

void Page::Filter(const Predicate& predicate, Selection& selection, bool has_dead_rows) const {
  const bool keeps_nulls = predicate.matches_null() && zone_->nulls > 0;
  if (!zone_->has_values()) {
    if (!keeps_nulls) selection.Clear();
    return;
  }
  PageBits kept;
  if (keeps_nulls) {
    for (size_t i = 0; i < selection.words(); ++i) kept[i] = selection.bits()[i] & ~present_[i];
  }
  if (present_ != nullptr) selection.Intersect(present_);

  const Coverage coverage = predicate.CoversValues(*zone_);
  if (coverage == Coverage::kNone) {
    selection.Clear();
  } else if (coverage == Coverage::kSome && selection.count() > 0) {
    FilterValues(predicate, selection, has_dead_rows);
  }

  if (keeps_nulls) {
    for (size_t i = 0; i < selection.words(); ++i) kept[i] |= selection.bits()[i];
    selection.SelectAll(selection.size());
    selection.Intersect(kept.data());
  }
}

}  // namespace lechwe
