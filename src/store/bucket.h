#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "store/object_store.h"

namespace lechwe {

// How to reach a bucket, under StarRocks' keys, such as "aws.s3.endpoint". They may hold secrets.
using BucketSettings = std::map<std::string, std::string>;

// Since the bucket was opened. Every attempt counts, as every attempt is billed.
struct RequestCounts {
  uint64_t gets = 0;
  uint64_t puts = 0;  // Each part of an upload is one, and so are its start and its end.
  uint64_t lists = 0;
  uint64_t deletes = 0;
  uint64_t failed = 0;  // Of all those, the ones that timed out, were throttled or met a fault.
  uint64_t bytes_read = 0;
  uint64_t bytes_written = 0;
};

// An object store across a network, which others may write to as well. After kIo, a write or a delete may
// have happened, or may yet happen. A write that is repeated because its reply was lost still succeeds.
class Bucket : public ObjectStore {
 public:
  struct Tagged {
    Buffer bytes;
    std::string tag;  // Tells these contents from any others that the name has had.
  };

  // kNotFound if it is absent.
  virtual Result<Tagged> ReadTagged(std::string_view name) = 0;

  // Overwrites an object if it still has that tag, or with an empty tag makes one that is absent. Returns the
  // new tag; kBusy if the condition failed. Never delete such an object: some stores take any tag for an
  // absent one.
  virtual Result<std::string> Replace(std::string_view name, std::string_view bytes,
                                      std::string_view tag) = 0;

  // In as few requests as may be. After a failure, any of them may be left.
  virtual Status DeleteMany(std::span<const std::string> names) = 0;

  // For later requests. kInvalid, and no change, if the settings are not sound.
  virtual Status Configure(const BucketSettings& settings) = 0;

  virtual RequestCounts counts() const = 0;
};

// Takes a location such as "s3://bucket/prefix", which object names follow. It makes no request, so it fails
// only for a location or a setting that is not sound.
using BucketOpener = std::function<Result<std::unique_ptr<Bucket>>(const std::string& location,
                                                                   const BucketSettings& settings)>;

}  // namespace lechwe
