#pragma once

#include <filesystem>
#include <string_view>
#include <utility>

#include "base/error.h"

namespace lechwe {

// One of the user's files, open. These may be pipes or terminals, which Disk does not serve.
class Descriptor {
 public:
  // `flags` are those of open(2).
  static Result<Descriptor> Open(const std::filesystem::path& path, int flags);

  // Takes what a system call returned, and reports its errno if that is negative.
  static Result<Descriptor> Adopt(int number);

  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }
  Status Write(std::string_view bytes) const;

 private:
  explicit Descriptor(int number) : number_(number) {}

  int number_;
};

// The error in errno.
std::unexpected<Error> FailWithErrno();

}  // namespace lechwe
