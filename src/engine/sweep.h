#pragma once

#include <vector>

#include "engine/state.h"

namespace lechwe {

// What a crash or a failed change left in the store: the objects, and whole folders, that the state does not
// account for. Where metadata cannot be read it leaves the partition alone. They may be deleted only if no
// load is pending and nothing else is writing.
Result<std::vector<ObjectInfo>> FindLeftovers(const State& state);

}  // namespace lechwe
