#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schema/column.h"
#include "schema/predicate.h"
#include "schema/zone.h"
#include "segment/block.h"
#include "segment/footer.h"
#include "segment/selection.h"

namespace lechwe {

// A view of one column's values for up to kMaxPageRows rows: a bitmap of the rows that are not NULL, if some
// are, then a block. A page of only NULLs has no bytes.
class Page {
 public:
  Page(const char* bytes, size_t rows, const Zone& zone, const StoredColumn& column);

  // Nothing if every row is NULL, or the column is absent.
  const std::optional<Block>& block() const { return block_; }

  // Appends the picked rows, which ascend, to `out`.
  void Read(const Picks& picks, Column& out) const;

  // Whether ReadCoded would append fewer strings than Read.
  bool IsWorthCoding(const Picks& picks) const;
  // Appends the page's dictionary to `entries`, and for each picked row its entry's position to `codes`.
  void ReadCoded(const Picks& picks, Column& entries, uint32_t* codes) const;

  // Keeps the selected rows that pass. Works on the encoded form where the encoding allows, which
  // tests the values of other rows too; but a callback, which may fail, is never shown those of a page with
  // dead rows.
  void Filter(const Predicate& predicate, Selection& selection, bool has_dead_rows = false) const;
  // Roughly what Filter costs for each row, where comparing a packed code costs 1.
  double FilterCost(const Predicate& predicate) const;

 private:
  template <class Visit>
  void ForEachNull(const Picks& picks, Visit visit) const;

  void FilterValues(const Predicate& predicate, Selection& selection, bool has_dead_rows) const;
  // The predicate as a test of the block's integers, if it can be one.
  std::optional<IntegerTest> TestOfStored(const Predicate& predicate) const;
  void ReadWidened(const Picks& picks, Column& out) const;

  const Zone* zone_;
  const StoredColumn* column_;
  Layout layout_;  // Of the block.
  const uint64_t* present_ = nullptr;
  std::optional<Block> block_;
};

}  // namespace lechwe
