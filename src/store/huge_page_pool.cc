#include "store/huge_page_pool.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/bits.h"

namespace lechwe {
namespace {

constexpr size_t kAlignment = 64;
constexpr size_t kMaxPoolBytes = size_t{1} << 40;

size_t RoundUp(size_t bytes, size_t unit) { return CeilDiv(bytes, unit) * unit; }

}  // namespace

HugePagePool::HugePagePool(size_t bytes) {
  const size_t usable = RoundUp(std::min(bytes, kMaxPoolBytes), kPageBytes);
  size_t mapped = usable + kPageBytes;
  void* start =
      mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return;  // The pool is empty.
  mapping_ = start;
  mapped_bytes_ = mapped;
  first_page_ = static_cast<char*>(std::align(kPageBytes, usable, start, mapped));
  madvise(first_page_, usable, MADV_HUGEPAGE);  // Small pages serve too.
  free_.emplace(usable, 0);
}

HugePagePool::~HugePagePool() {
  if (mapping_ != nullptr) munmap(mapping_, mapped_bytes_);
}

char* HugePagePool::Take(size_t bytes) {
  bytes = RoundUp(bytes, kAlignment);
  const std::scoped_lock lock(mutex_);
  // The lowest that fits, so that the pages in use stay few.
  const auto stretch =
      std::ranges::find_if(free_, [&](auto some) { return some.first - some.second >= bytes; });
  if (stretch == free_.end()) return nullptr;
  char* const start = first_page_ + stretch->second;
  stretch->second += bytes;
  if (stretch->second == stretch->first) free_.erase(stretch);
  return start;
}

void HugePagePool::Give(char* start, size_t bytes) {
  const size_t given_start = start - first_page_;
  const size_t given_end = given_start + RoundUp(bytes, kAlignment);
  const std::scoped_lock lock(mutex_);
  const auto before = free_.extract(given_start);
  auto stretch = free_.upper_bound(given_end);
  if (stretch == free_.end() || stretch->second != given_end)
    stretch = free_.emplace_hint(stretch, given_end, 0);
  stretch->second = before ? before.mapped() : given_start;

  const size_t first = std::max(CeilDiv(stretch->second, kPageBytes), given_start / kPageBytes);
  const size_t end = std::min(stretch->first / kPageBytes, CeilDiv(given_end, kPageBytes));
  if (first < end) madvise(first_page_ + (first * kPageBytes), (end - first) * kPageBytes, MADV_DONTNEED);
}

}  // namespace lechwe
