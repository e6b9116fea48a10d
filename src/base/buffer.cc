#include "base/buffer.h"

#include <algorithm>

namespace lechwe {

void Buffer::Grow(size_t size) {
  const size_t capacity = std::max(size, 2 * capacity_);
  auto bytes = std::make_unique_for_overwrite<char[]>(capacity + kSlack);
  if (size_ > 0) std::memcpy(bytes.get(), bytes_.get(), size_);
  bytes_ = std::move(bytes);
  capacity_ = capacity;
}

}  // namespace lechwe
