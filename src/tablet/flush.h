#pragma once

#include "tablet/next_version.h"

namespace lechwe {

// Adds the writes that the base holds in memory so far, of which there is at least one: each key's last
// row as segments, its earlier ones as UNDO, and the stored rows that they replace as REDO.
Status AddFlush(NextVersion& next);

}  // namespace lechwe
