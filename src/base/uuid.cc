#include "base/uuid.h"

#include <format>

namespace lechwe {

std::string NewUuid(Random& random) {
  const uint64_t high = random.Next();
  const uint64_t low = random.Next();
  return std::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32, (high >> 16) & 0xffff, high & 0xfff,
                     0x8000 | (low >> 50), low & 0xffff'ffff'ffff);
}

}  // namespace lechwe
