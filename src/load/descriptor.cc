#include "load/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace lechwe {

Result<Descriptor> Descriptor::Open(const std::filesystem::path& path, int flags) {
  constexpr mode_t kLeftToUmask = 0666;
  return Adopt(open(path.c_str(), flags | O_CLOEXEC, kLeftToUmask));
}

Result<Descriptor> Descriptor::Adopt(int number) {
  if (number < 0) return FailWithErrno();
  return Descriptor(number);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Status Descriptor::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return FailWithErrno();
    if (written > 0) bytes.remove_prefix(written);
  }
  return {};
}

std::unexpected<Error> FailWithErrno() {
  const int code = errno;
  return Fail(code == ENOENT ? ErrorKind::kNotFound : ErrorKind::kIo, "{}",
              std::generic_category().message(code));
}

}  // namespace lechwe
