#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"

namespace lechwe {

// Stored: append only. docs/format.md has each one's layout.
enum class Encoding : uint8_t {
  kPacked,      // Integers.
  kDelta,       // Integers.
  kRuns,        // Integers.
  kDictionary,  // Integers and bytes.
  kAlp,         // Floats.
  kFloatBits,   // Floats.
  kPlain,       // Bytes.
  kFsst,        // Bytes.
  kZstd,        // Bytes.
};

struct BlockHeader {
  Encoding encoding;
  uint8_t parameter;  // kPacked: bits a value. kAlp: the exponent. kFsst: the number of symbols.
  uint16_t count;     // Of values; never zero.
  uint32_t size;      // In bytes, with this header and padding to a multiple of 8.
};

// A view of encoded values, in a Buffer and aligned to 8 bytes. Its checksum has been verified, so readers
// trust it. The body of most encodings is one or two blocks, then bytes of its own.
class Block {
 public:
  explicit Block(const char* bytes) : bytes_(bytes), header_(LoadUnaligned<BlockHeader>(bytes)) {}

  Encoding encoding() const { return header_.encoding; }
  uint8_t parameter() const { return header_.parameter; }
  size_t count() const { return header_.count; }
  size_t size() const { return header_.size; }

  const char* body() const { return bytes_ + sizeof(BlockHeader); }
  const char* end() const { return bytes_ + header_.size; }
  Block first() const { return Block(body()); }
  Block next() const { return Block(end()); }

 private:
  const char* bytes_;
  BlockHeader header_;
};

// What is appended to `out` while this lives is the body of one block.
class BlockScope {
 public:
  BlockScope(Buffer& out, Encoding encoding, size_t count, size_t parameter = 0)
      : out_(out),
        start_(out.size()),
        header_{encoding, static_cast<uint8_t>(parameter), static_cast<uint16_t>(count), 0} {
    out.Extend(sizeof(BlockHeader));
  }
  BlockScope(const BlockScope&) = delete;
  BlockScope& operator=(const BlockScope&) = delete;
  ~BlockScope() {
    out_.AppendZeros(-out_.size() % 8);
    header_.size = static_cast<uint32_t>(out_.size() - start_);
    StoreUnaligned(out_.data() + start_, header_);
  }

 private:
  Buffer& out_;
  size_t start_;
  BlockHeader header_;
};

}  // namespace lechwe
