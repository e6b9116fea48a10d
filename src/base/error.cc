#include "base/error.h"

#include <cstdio>
#include <cstdlib>

namespace lechwe {

std::string FormatMessage(std::string_view format, std::format_args args) {
  return std::vformat(format, args);
}

std::unexpected<Error> FailAt(std::string_view place, const Error& error) {
  return Fail(error.kind, "{}: {}", place, error.message);
}

void CheckFailed(const char* condition, std::source_location where) {
  std::fprintf(stderr, "%s:%u: broken invariant: %s\n", where.file_name(), where.line(), condition);
  std::abort();
}

}  // namespace lechwe
