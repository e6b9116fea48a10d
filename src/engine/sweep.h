#pragma once

#include <vector>

#include "engine/state.h"

namespace lechwe {

// What a crash or a failed change left in a volume: the objects, and whole folders of tables or partitions,
// that the state does not account for. Where metadata cannot be read it leaves the partition alone. They may
// be deleted only if no load is pending and nothing else is writing.
Result<std::vector<ObjectInfo>> FindLeftovers(const Environment& environment, const State& state, Id volume);

// Has the versions of a volume's tablets read, many at a time. A failure shows when one is asked for.
void ReadVersions(const Environment& environment, const Snapshot& snapshot, Id volume);

}  // namespace lechwe
