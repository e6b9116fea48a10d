#include "base/checksum.h"

#include <crc32c/crc32c.h>

namespace lechwe {

uint32_t Checksum(std::string_view bytes) { return crc32c::Crc32c(bytes.data(), bytes.size()); }

}  // namespace lechwe
