#include "base/glob.h"

#include <glob.h>
#include <unistd.h>

#include <cerrno>

namespace lechwe {

Result<std::vector<std::string>> ExpandGlob(const std::string& word) {
  if (word.find_first_of(kWildcards) == std::string::npos || access(word.c_str(), F_OK) == 0) return {{word}};
  glob_t found{};
  const auto fail_unless_absent = [](const char* /*path*/, int code) {
    return code == ENOENT || code == ENOTDIR ? 0 : 1;
  };
  const int outcome = glob(word.c_str(), 0, fail_unless_absent, &found);  // NOLINT(concurrency-mt-unsafe)
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (outcome == GLOB_NOMATCH) return Fail(ErrorKind::kNotFound, "{}: no file matches", word);
  if (outcome != 0) return Fail(ErrorKind::kIo, "{}: a directory on the way cannot be read", word);
  return paths;
}

}  // namespace lechwe
