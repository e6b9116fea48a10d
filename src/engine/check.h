#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/environment.h"
#include "store/bucket.h"

namespace lechwe {

struct CheckReport {
  uint64_t tables = 0;
  uint64_t tablets = 0;
  // Those that the tablets' versions and a load in progress name.
  uint64_t objects = 0;
  uint64_t bytes = 0;
  std::vector<std::string> faults;  // Each names its table and its file.
  // What the next writer would delete, named as users find it. A whole folder's name ends in '/'. Beside a
  // writer this includes its work in progress, and what it keeps for readers.
  std::vector<ObjectInfo> unreferenced;
};

// Verifies the log, and every byte of every object that it leads to. Changes nothing, and works beside a
// writer. An error, rather than a fault, means that there is no database or that its log or checkpoint cannot
// be read.
Result<CheckReport> CheckDirectory(const Environment& environment, const std::filesystem::path& directory,
                                   const BucketOpener& open_bucket = {});
// The same for the latest checkpoint in a bucket.
Result<CheckReport> CheckBucket(const Environment& environment, const std::string& location,
                                const BucketOpener& open_bucket);

}  // namespace lechwe
