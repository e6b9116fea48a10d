#pragma once

#include <cstdint>
#include <span>

#include "tablet/tablet_state.h"

// A tablet in a bucket takes a round trip for its metadata, one for its REDO files and one for its footers.
// These take the same three for many. They leave alone the tablets of a directory, which open as they are
// used.

namespace lechwe {

enum class Opening : uint8_t { kVersions, kFooters };

Status OpenTogether(std::span<const TabletState* const> tablets, Opening depth);
Status OpenTogether(std::span<const std::shared_ptr<const TabletState>> tablets, Opening depth);

}  // namespace lechwe
