#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

namespace lechwe {

// Memory in the processor's large pages, where the system allows them. Random reads of a large cache
// otherwise wait longer for addresses to be translated than for their bytes. Thread-safe.
class HugePagePool {
 public:
  static constexpr size_t kPageBytes = 2 << 20;

  // Takes addresses for about so many bytes, and memory only as it is used.
  explicit HugePagePool(size_t bytes);
  HugePagePool(const HugePagePool&) = delete;
  HugePagePool& operator=(const HugePagePool&) = delete;
  ~HugePagePool();

  // Null if no free stretch is that long.
  char* Take(size_t bytes);
  // Pages that become wholly free go back to the system.
  void Give(char* start, size_t bytes);

 private:
  void* mapping_ = nullptr;
  size_t mapped_bytes_ = 0;
  char* first_page_ = nullptr;

  std::mutex mutex_;
  std::map<size_t, size_t> free_;  // The start of each stretch, by its end. No two touch.
};

}  // namespace lechwe
