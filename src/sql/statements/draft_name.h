#pragma once

#include <format>
#include <string>

#include "base/environment.h"

namespace lechwe {

// For what an export writes before it is whole. Wildcards pass over it.
inline std::string NewDraftName(Random& random) {
  return std::format(".lechwe-export-{:016x}", random.Next());
}

}  // namespace lechwe
