#pragma once

#include <cstdint>
#include <string>

#include "store/bucket.h"

namespace lechwe {

// What one table has in its volume. Writes that are not flushed take no room there.
struct TableUsage {
  enum class State : uint8_t {
    kLive,
    kDropped,  // It, or a partition of it, can be recovered. All its bytes count as history.
    kGone,     // Stands for all that belongs to no table any more, and has no names.
  };

  std::string volume;
  std::string database;
  std::string table;
  std::string partition;  // If only that was dropped.
  State state = State::kLive;
  uint64_t live_bytes = 0;
  // UNDO and REDO files, and the share of segments that deleted rows have.
  uint64_t history_bytes = 0;
  // Objects that the table's versions do not name: work in progress, and what waits for readers to finish.
  uint64_t garbage_bytes = 0;
};

struct VolumeRequests {
  std::string volume;
  RequestCounts counts;
};

}  // namespace lechwe
