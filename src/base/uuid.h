#pragma once

#include <string>

#include "base/environment.h"

namespace lechwe {

// A random (version 4) UUID: 36 characters, in lower case.
std::string NewUuid(Random& random);

}  // namespace lechwe
