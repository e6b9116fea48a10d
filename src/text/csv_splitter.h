#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/buffer.h"
#include "text/byte_finder.h"
#include "text/records.h"

namespace lechwe {

// RFC 4180, with two allowances: spaces may stand around a quoted field, and a quote that does not begin
// a field is ordinary text.
struct CsvDialect {
  char separator = ',';
  std::optional<char> quote = '"';
  char newline = '\n';  // Or '\r'. Carriage returns before it are dropped.
};

enum class QuoteFault : uint8_t { kNone, kTextAfterQuote, kNeverClosed };

struct CsvRecord {
  RecordSpan span;
  size_t fields = 0;
  QuoteFault fault = QuoteFault::kNone;
  size_t faulty_field = 0;
};

// Splits text, which lies in a Buffer, into records and fields.
class CsvSplitter {
 public:
  CsvSplitter(std::string_view text, const CsvDialect& dialect);

  size_t position() const { return position_; }
  bool done() const { return position_ == text_.size(); }

  // Stores the first `capacity` fields of the next record in out[0], out[stride] and so on.
  CsvRecord Next(Field* out, size_t stride, size_t capacity);

  // Reuses the memory of the fields given so far.
  void ReleaseFields() { unescaped_.Clear(); }

 private:
  // Reads the field that holds the quote at `at`, and returns where the field ends.
  size_t ReadFieldWithQuote(size_t at, Field& field, QuoteFault& fault);
  size_t NextDelimiter();
  std::string_view Unescape(std::string_view text, char quote);

  std::string_view text_;
  CsvDialect dialect_;
  size_t position_ = 0;
  Buffer unescaped_;  // Gets the capacity of the whole text, so that fields in it never move.
  ByteFinder finder_;
};

// See TextFormat::WholeRecords.
size_t WholeCsvRecords(std::string_view text, const CsvDialect& dialect);

}  // namespace lechwe
