#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/error.h"

namespace lechwe {

// Bytes that are read once, from first to last. Errors leave naming the file to the caller.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // The next `size` bytes, or fewer only at the end, without taking them. They lie in a Buffer, until the
  // next call.
  Result<std::string_view> Peek(size_t size);
  // Drops bytes that Peek has shown.
  void Skip(size_t size) { ahead_begin_ += size; }

  // Appends to `out` until it holds `size` bytes, or fewer only at the end.
  Status Fill(Buffer& out, size_t size);

 private:
  // Gives at least one byte, or none at the end. `size` is at least kLeastRead.
  virtual Result<size_t> ReadSome(char* out, size_t size) = 0;

  static constexpr size_t kLeastRead = 64;

  Buffer ahead_;
  size_t ahead_begin_ = 0;
  bool ended_ = false;
};

// `bytes` itself, unless it begins as gzip does. Refuses other archives by name.
Result<std::unique_ptr<ByteStream>> Decompress(std::unique_ptr<ByteStream> bytes);

// The text as UTF-8 with no byte order mark. A mark overrides `encoding`; with neither, it is UTF-8 already.
Result<std::unique_ptr<ByteStream>> Decode(std::unique_ptr<ByteStream> bytes, std::string encoding);

}  // namespace lechwe
