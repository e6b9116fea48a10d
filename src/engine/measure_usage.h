#pragma once

#include <string>
#include <vector>

#include "engine/snapshot.h"
#include "engine/usage.h"
#include "engine/volumes.h"

namespace lechwe {

// Lists each volume, and shares out its bytes. By volume: live tables, then dropped ones, then the rest if
// any.
Result<std::vector<TableUsage>> MeasureUsage(const Environment& environment, const Snapshot& snapshot,
                                             Volumes& volumes, const std::string& cluster);

}  // namespace lechwe
