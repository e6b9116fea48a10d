#pragma once

#include "engine/state.h"

namespace lechwe {

// Deletes what a crash or a failed change left in the store: objects that neither a current version, one
// since its latest merge, nor the pending load accounts for. Where metadata cannot be read it leaves the
// partition alone. Requires that nothing else is writing.
Status SweepLeftovers(const State& state);

}  // namespace lechwe
