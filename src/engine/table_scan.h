#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/snapshot.h"
#include "tablet/scanner.h"

namespace lechwe {

struct PruningCounts {
  size_t partitions = 0;
  size_t partitions_kept = 0;
  size_t tablets = 0;  // Of the partitions that were kept; and so on down.
  size_t tablets_kept = 0;
  size_t segments = 0;
  size_t segments_kept = 0;

  std::string ToString() const;
};

// The parts of a table that can hold rows passing some predicates, cut into morsels for Scanners.
// It keeps them readable for as long as it lives.
class TableScan {
 public:
  // Looks at the given partitions, by ascending position, or at all of them.
  static Result<TableScan> Plan(const Table& table, const std::optional<std::vector<size_t>>& partitions,
                                std::span<const Predicate> predicates);

  // Cuts the morsels so that this many threads can share them.
  void CutFor(size_t threads);
  // Cuts them small, and puts first those with the column's least values, or its greatest. A search for the
  // top rows then soon has a bound that prunes the rest.
  Status CutInOrderOf(ColumnId column, bool is_descending);

  // Whole segments in stored order, until they are cut.
  const std::vector<Morsel>& morsels() const { return morsels_; }
  const PruningCounts& counts() const { return counts_; }

 private:
  Status AddTablet(const Table& table, size_t tablet, std::span<const Predicate> predicates);
  void Cut(size_t pages);

  std::vector<std::shared_ptr<const std::vector<LiveSegment>>> segments_;  // What the morsels point into.
  std::shared_ptr<const Schema> schema_;
  std::vector<Morsel> morsels_;
  PruningCounts counts_;
};

}  // namespace lechwe
