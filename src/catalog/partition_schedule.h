#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "catalog/periods.h"
#include "catalog/table_definition.h"

namespace lechwe {

// What a table's properties ask to be done to its partitions as time passes.
struct PartitionSchedule {
  // dynamic_partition.*. Offsets count periods from the present one.
  struct Window {
    Period period;
    std::string prefix;
    int64_t first_kept = 0;
    int64_t first_made = 0;
    int64_t last_made = 0;
  };

  // Values from before this long ago have expired.
  struct Age {
    int64_t count = 0;
    TimeUnit unit = TimeUnit::kDay;
    bool from_midnight = false;  // Counted from today's start, and not from the present.
    bool keeps_boundary = true;  // Whether a value of just that age stays.
  };

  // The clock's time on the table's calendar, which is UTC's unless dynamic_partition.time_zone names
  // another.
  int64_t LocalTime(int64_t now_micros) const;

  std::optional<Window> window;
  std::vector<Age> ages;
  std::optional<int64_t> live_number;
  const std::chrono::time_zone* zone = nullptr;
  int64_t zone_offset_micros = 0;  // If there is no `zone`.
};

// Nothing if the table has no such property, which is quick to tell.
Result<std::optional<PartitionSchedule>> ReadPartitionSchedule(const TableDefinition& table);

}  // namespace lechwe
