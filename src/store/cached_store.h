#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/environment.h"
#include "store/bucket.h"

namespace lechwe {

class DiskCache;

// A bucket as tablets use it: behind the disk cache. Only reads that come with a checksum use the cache, so
// Read and Open show what the bucket has. Destruction waits for the reads ahead that are under way.
class CachedStore : public ObjectStore {
 public:
  // `cache` may be null. Both outlive it.
  static std::unique_ptr<CachedStore> Make(const Environment& environment, Bucket& bucket, DiskCache* cache);

  // The folders of the tables whose data is not to be cached. Replaces the earlier list.
  virtual void SetUncached(std::vector<std::string> folders) = 0;

  // For an object, or a folder that ends in '/', that has been deleted from the bucket.
  virtual void Forget(std::string_view name) = 0;
};

}  // namespace lechwe
