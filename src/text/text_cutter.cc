#include "text/text_cutter.h"

#include <algorithm>
#include <format>
#include <utility>

#include "text/byte_finder.h"
#include "text/options.h"

namespace lechwe {

Result<TextChunk> TextCutter::Next(size_t bytes) {
  for (;;) {
    const size_t wanted = std::clamp(rest_.size() * 2, bytes, kMaxRecordBytes + 1);
    TRY(stream_.Fill(rest_, wanted));
    done_ = rest_.size() < wanted;
    if (done_) return TextChunk{std::move(rest_), line_, /*ends_file=*/true};
    if (const size_t whole = format_.WholeRecords(rest_.view()); whole > 0) {
      TextChunk chunk{std::exchange(rest_, Buffer()), line_};
      rest_.Reserve(bytes);
      rest_.Append(chunk.text.view().substr(whole));
      chunk.text.Resize(whole);
      line_ += CountByte(chunk.text.view(), format_.newline());
      return chunk;
    }
    if (wanted > kMaxRecordBytes) {
      return Fail(ErrorKind::kInvalid,
                  "line {}: the record is longer than the limit of {} MiB (is a quote left open?)", line_,
                  kMaxRecordBytes >> 20);
    }
  }
}

std::string DescribeBadRow(const BadRow& row, uint64_t line) {
  return std::format("line {}{}{}: {}", line, row.column.empty() ? "" : ", column ", row.column, row.reason);
}

std::unexpected<Error> FailInFile(std::string_view file, const Error& error) {
  if (error.kind == ErrorKind::kCancelled) return std::unexpected(error);
  const bool placed = error.message.starts_with("line ") || error.message.starts_with("row ");
  return Fail(error.kind, "{}{} {}", file, placed ? ',' : ':', error.message);
}

std::unexpected<Error> FailAtRow(const TextChunk& chunk, const TextFormat& format, const BadRow& row) {
  const size_t lines = CountByte(chunk.text.view().substr(0, row.span.begin), format.newline());
  return Fail(ErrorKind::kInvalid, "{}", DescribeBadRow(row, chunk.first_line + lines));
}

}  // namespace lechwe
