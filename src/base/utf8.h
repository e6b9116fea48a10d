#pragma once

#include <string_view>

namespace lechwe {

bool IsUtf8(std::string_view bytes);

}  // namespace lechwe
