#pragma once

#include <cstdint>
#include <string_view>

namespace lechwe {

// CRC-32C: the checksum of every stored byte.
uint32_t Checksum(std::string_view bytes);

}  // namespace lechwe
