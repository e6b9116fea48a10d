#pragma once

#include <algorithm>
#include <format>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "text/byte_stream.h"
#include "text/text_scan.h"

namespace lechwe {

// Gives its bytes a few at a time, as a pipe may.
class TrickleStream final : public ByteStream {
 public:
  TrickleStream(std::string_view bytes, size_t step) : bytes_(bytes), step_(step) {}

 private:
  Result<size_t> ReadSome(char* out, size_t size) override {
    const size_t given = bytes_.copy(out, std::min(size, step_));
    bytes_.remove_prefix(given);
    return given;
  }

  std::string_view bytes_;
  size_t step_;
};

// All that a scan found. A row lists its fields as "name=text;", with "name;" for NULL.
struct Transcript {
  std::vector<std::string> rows;
  std::vector<std::string> bad_rows;  // "message|text"
  std::string error;

  bool operator==(const Transcript&) const = default;
};

inline std::string DescribeRow(const RecordReader& reader, const RecordBlock& block, size_t row) {
  std::vector<std::string> fields;
  for (size_t column = 0; column < reader.names().size(); ++column) {
    const Field& field = block.column(column)[row];
    if (field.kind == FieldKind::kAbsent) continue;
    fields.push_back(LowerAscii(reader.names()[column]) +
                     (field.is_null() ? "" : "=" + std::string(field.text())) + ";");
  }
  std::ranges::sort(fields);
  return std::ranges::fold_left(fields, std::string(), std::plus());
}

inline Transcript Transcribe(std::string_view text, const TextFormat& format, size_t chunk_bytes,
                             Executor& executor) {
  Transcript transcript;
  const auto take_one_block = [&](RecordReader& reader, std::vector<BadRow>& bad) -> OrderedTasks::Delivery {
    const RecordBlock& block = reader.Read(bad);
    std::vector<std::string> rows;
    for (size_t row = 0; row < block.rows; ++row) rows.push_back(DescribeRow(reader, block, row));
    return [&transcript, rows = std::move(rows)] {
      transcript.rows.append_range(rows);
      return Status();
    };
  };
  const auto set_aside = [&](std::string_view message, std::string_view row) {
    transcript.bad_rows.push_back(std::format("{}|{}", message, row));
    return Status();
  };
  Omissions omissions;
  TrickleStream stream(text, 1000);
  const Status status =
      TextScan{executor, 2, take_one_block, set_aside, omissions, 1, chunk_bytes}.Run(stream, format);
  // How many rows come before an error depends on the chunks, and none of them is kept.
  return status ? transcript : Transcript{.error = status.error().message};
}

}  // namespace lechwe
