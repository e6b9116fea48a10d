#pragma once

#include <cstdint>
#include <memory>

#include "base/disk.h"
#include "base/environment.h"

namespace lechwe {

// Parts of buckets' objects, kept in a folder across restarts. Thread-safe.
class DiskCache {
 public:
  // The caller holds a lock that keeps others out of the folder.
  static std::unique_ptr<DiskCache> Open(const Environment& environment, Path folder, uint64_t capacity_bytes);
};

}  // namespace lechwe
