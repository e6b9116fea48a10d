#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace lechwe {

inline constexpr std::string_view kWildcards = "*?[";

// The paths of this machine that match, in order. A word with no wildcard is given as it is, and so is a name
// that exists, even with brackets in it.
Result<std::vector<std::string>> ExpandGlob(const std::string& word);

}  // namespace lechwe
