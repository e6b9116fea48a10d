#include "cli/output.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "cli/display_text.h"

namespace lechwe {
namespace {

bool Write(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

}  // namespace

Status PrintOutput(std::string_view text) {
  if (isatty(STDOUT_FILENO) != 0 ? Write(stdout, DisplayLines(text)) : Write(stdout, text)) return {};
  return Fail(ErrorKind::kIo, "Cannot write to standard output: {}", std::generic_category().message(errno));
}

void PrintNotice(std::string_view text) { Write(stderr, DisplayLines(text)); }

void PrintError(const Error& error) { PrintNotice("Error: " + error.message + "\n"); }

}  // namespace lechwe
