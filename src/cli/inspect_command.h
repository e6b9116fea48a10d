#pragma once

#include <string>

#include "base/error.h"

namespace lechwe {

// `lechwe inspect`.
Status RunInspect(const std::string& file);

}  // namespace lechwe
