#pragma once

#include <string_view>

#include "base/error.h"

namespace lechwe {

// Passes the StarRocks table properties that tune its own storage and change no answer. They are kept, so
// that pasted DDL runs and is shown again as it was. `name` is in lower case.
Status CheckTableProperty(std::string_view name, std::string_view value);

}  // namespace lechwe
