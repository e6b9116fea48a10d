#pragma once

#include <cstdint>
#include <vector>

#include "segment/merged_read.h"
#include "tablet/scanner.h"

namespace lechwe {

// Tells from footers alone which chunks a Scanner may read.
class ScanNeeds {
 public:
  // Takes what the Scanner does.
  ScanNeeds(const Schema& schema, const std::vector<ColumnId>& columns, std::vector<Predicate> predicates);

  // Those that are returned or tested, once each.
  const std::vector<ColumnSchema>& columns() const { return columns_; }

  // Each has a list for each of columns().
  struct Lists {
    std::vector<SegmentChunks> pages;
    std::vector<SegmentChunks> filters;
  };
  // In the order of their use. A chunk that morsels far apart share is listed for each.
  Result<Lists> List(const std::vector<Morsel>& morsels) const;

 private:
  size_t AddColumn(const ColumnSchema& column);
  // False if the page is pruned. Else marks the columns that it is read from.
  bool MarkColumnsRead(const std::vector<const StoredColumn*>& stored, size_t page,
                       std::vector<bool>& is_read) const;

  std::vector<ColumnSchema> columns_;  // Those that are returned come first.
  size_t returned_ = 0;
  std::vector<std::pair<size_t, Predicate>> predicates_;  // With the position of its column.
};

}  // namespace lechwe
