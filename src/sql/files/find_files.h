#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "sql/files/properties.h"
#include "store/bucket.h"

namespace lechwe {

inline constexpr std::string_view kS3Scheme = "s3://";

// A path or a URL, taken apart.
struct FilesPath {
  std::string bucket;  // Such as "s3://sales". Empty on this machine.
  std::string name;    // The key, with no '/' at its ends, or the local path.
};
Result<FilesPath> ParseFilesPath(std::string_view path);

struct FoundFile {
  std::string path;                // For users.
  std::shared_ptr<Bucket> bucket;  // Null on this machine.
  std::string key;
  uint64_t size = 0;
  int64_t modified_micros = 0;  // Zero if it is not known.
  bool is_folder = false;
};

// The files to read, of which there is at least one, or those to list. Each path's are in the order of their
// names.
Result<std::vector<FoundFile>> FindFiles(const ReadOptions& options);

}  // namespace lechwe
