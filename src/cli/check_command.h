#pragma once

#include <string>

#include "base/error.h"

namespace lechwe {

// `lechwe check`. Unreferenced bytes are no failure.
Status RunCheck(const std::string& directory);

}  // namespace lechwe
