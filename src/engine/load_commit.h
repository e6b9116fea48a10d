#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "engine/journal.h"
#include "engine/load_buffer.h"
#include "engine/load_options.h"

// The two ways in which a load commits.

namespace lechwe {

// A bitmap for each segment, by tablet and then by the segment's position in the target's Table::Read.
using RemovedRows = std::map<Id, std::map<uint32_t, std::vector<uint64_t>>>;

struct LoadContents {
  const LoadTarget& target;
  const LoadOptions& options;
  const Table& routing;  // The target, with the partitions that have been made for it.
  LoadBuffer& added;
  LoadBuffer& removed_keys;
  const RemovedRows& removed_rows;
};

// As one record of rows. Nothing, and no change, if the load is not of a kind or a size for that.
Result<std::optional<LoadSummary>> CommitInLog(Journal& journal, const LoadContents& load);

Result<LoadSummary> CommitAsFiles(Journal& journal, const LoadContents& load);

}  // namespace lechwe
