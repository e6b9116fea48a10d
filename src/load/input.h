#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "load/descriptor.h"
#include "text/byte_stream.h"

namespace lechwe {

// A file to load.
class Input {
 public:
  // Hears of each read, and of zero bytes now and then while a pipe is silent. Its error ends the reading.
  using ReadObserver = std::function<Status(size_t bytes)>;

  // Each word is a path, a glob that matches some, or "-" for standard input.
  static Result<std::vector<Input>> Find(std::span<const std::string> words);

  // For messages.
  const std::string& name() const { return name_; }
  // In lower case, and that before any .gz: ".csv".
  std::string extension() const;

  // Known if this is a regular file, which can be read many times. Anything else can be opened once.
  std::optional<uint64_t> size() const { return size_; }
  const std::filesystem::path& path() const { return path_; }

  Result<std::unique_ptr<ByteStream>> Open(ReadObserver observer) const;

  // Makes this a regular file holding `bytes`. It lies in `folder` with no name, so no crash leaves it there.
  Status ReplaceWithCopy(ByteStream& bytes, const std::filesystem::path& folder);

 private:
  static Result<Input> AtPath(const std::string& path);

  std::string name_;
  std::filesystem::path path_;  // Empty for standard input.
  std::optional<uint64_t> size_;
  std::optional<Descriptor> copy_;
};

}  // namespace lechwe
