#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/table.h"

namespace lechwe {

struct LoadOptions {
  // If there is a list, a row whose key is already there changes only these columns of it. An empty list
  // makes INSERT IGNORE.
  std::optional<std::vector<ColumnId>> changed_columns;
  // If any are named, rows of other partitions are rejected.
  std::vector<std::string> partitions;
  // The load replaces all rows of the named partitions, or of the table if none is named.
  bool overwrites = false;
  // Whether a few rows may ride in the log, and write no file. Then those that simply replace a row are not
  // counted as `replaced`.
  bool may_ride_in_log = true;

  bool ignores_known_keys() const { return changed_columns && changed_columns->empty(); }
};

struct LoadTarget {
  std::shared_ptr<const Table> table;  // As it was when the load began.
  Id transaction = 0;
  bool is_new = false;  // The table is not in the catalog until the load commits.
  // If there is one, the commit gives kBusy when a row that it changes has been changed since.
  std::optional<Timestamp> read_time;
};

struct LoadSummary {
  uint64_t loaded = 0;    // Rows appended.
  uint64_t replaced = 0;  // Of those, how many met a row with their key, of the table or of this load.
};

}  // namespace lechwe
