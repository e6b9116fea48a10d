#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "schema/packed_row.h"
#include "segment/formula.h"

namespace lechwe {

// How to read single rows from one page of each of some columns. It holds none of their bytes, so it outlasts
// their stay in the cache. Immutable.
class RowPlan {
 public:
  // The columns outlive the plan.
  static Result<RowPlan> Make(PieceReader& reader, std::span<const StoredColumn* const> columns, size_t page);

  void Prefetch() const {
    PrefetchBytes(cells_.data(), cells_.size() * sizeof(Cell));
    if (!terms_.empty()) PrefetchBytes(terms_.data(), terms_.size() * sizeof(Term));
  }

  // Appends the page's row number `slot`, packed. `layout` has just these columns.
  Status Read(PieceReader& reader, uint32_t slot, const RowLayout& layout, Buffer& out) const;

  // Requires a column of integers of at most 64 bits, with no NULL and not widened. The bits of the result
  // above the type's are arbitrary.
  Evaluation StartInteger(size_t column, uint32_t slot) const {
    return Start(cells_[column], cells_[column].value, slot);
  }

 private:
  enum class Form : uint8_t {
    kNull,
    kBits,   // The value's formula gives its bits.
    kAlp,    // It gives the digits.
    kPlain,  // It gives the position of a string among those of the page or its dictionary.
    kFsst,
    kOther,  // Too rare for a formula: it is read as a scan would.
  };
  // Some of the terms. With none, a number stays as it is.
  struct Formula {
    uint32_t first = 0;
    uint32_t end = 0;
  };
  struct Cell {
    Form form = Form::kOther;
    uint8_t parameter = 0;  // Of its block.
    uint32_t chunk = 0;
    Formula presence;  // Empty if no row is NULL.
    Formula value;
    Formula string_offsets;
    uint32_t strings = 0;  // Where the bytes after those offsets begin.

    bool is_string() const { return form == Form::kPlain || form == Form::kFsst; }
    bool has_nulls() const { return presence.first != presence.end; }
  };
  class RowReading;

  Result<Cell> PlanCell(PieceReader& reader, const StoredColumn& column);
  Status PlanStrings(FormulaWriter& writer, BlockPlace block, Cell& cell);
  Result<Formula> AddIntegers(FormulaWriter& writer, const BlockPlace& block);

  Evaluation Start(const Cell& cell, Formula formula, uint32_t number) const {
    return {terms_.data() + formula.first, terms_.data() + formula.end, number, cell.chunk};
  }

  std::span<const StoredColumn* const> columns_;
  size_t page_ = 0;
  std::vector<Cell> cells_;
  std::vector<Term> terms_;
};

}  // namespace lechwe
