#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/error.h"
#include "text/byte_stream.h"
#include "text/records.h"

namespace lechwe {

// Whole records, which any thread can read.
struct TextChunk {
  Buffer text;
  uint64_t first_line = 1;
  bool ends_file = false;
};

// Cuts a stream into chunks. It and the format must outlive this.
class TextCutter {
 public:
  TextCutter(ByteStream& stream, const TextFormat& format, uint64_t first_line)
      : stream_(stream), format_(format), line_(first_line) {}

  bool done() const { return done_; }
  // Of about that size, or larger if one record is. The last may be empty.
  Result<TextChunk> Next(size_t bytes);

 private:
  ByteStream& stream_;
  const TextFormat& format_;
  Buffer rest_;
  uint64_t line_;  // Where `rest_` begins.
  bool done_ = false;
};

// "line 3, column qty: ...".
std::string DescribeBadRow(const BadRow& row, uint64_t line);
// The same as an error, for a row of that chunk.
std::unexpected<Error> FailAtRow(const TextChunk& chunk, const TextFormat& format, const BadRow& row);

// The error, after the name of its file: "a.csv, line 3: ..." or "a.csv: ...".
std::unexpected<Error> FailInFile(std::string_view file, const Error& error);

}  // namespace lechwe
