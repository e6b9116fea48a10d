// Any bytes, as a file for a new table and for one that exists: nothing crashes, where chunks end changes
// nothing, and every field converts to the type that was found for its column.
#include "base/simulated_environment.h"
#include "base/text.h"
#include "text/column_builder.h"
#include "text/column_profile.h"
#include "text/csv_layout.h"
#include "text/json_format.h"
#include "text/testing.h"

namespace lechwe {
namespace {

void CheckFormat(std::string_view text, const TextFormat& format, const FileOptions& options,
                 size_t chunk_bytes) {
  InlineExecutor executor;
  const auto read = [&](size_t bytes) {
    Transcript transcript = Transcribe(text, format, bytes, executor);
    // Each chunk spells a JSON key as it first meets it.
    for (std::string& row : transcript.bad_rows) row = LowerAscii(row);
    return transcript;
  };
  CHECK(read(chunk_bytes) == read(text.size() + 1));

  const Spelling spelling(options);
  std::vector<BadRow> bad;
  const std::unique_ptr<RecordReader> reader = format.NewReader(text, /*ends_file=*/true);
  const RecordBlock& block = reader->Read(bad);
  for (size_t column = 0; column < reader->names().size(); ++column) {
    ColumnProfile profile;
    profile.Add(block.column(column), spelling);
    for (const bool is_key : {false, true}) {
      const ColumnSchema schema{.type = profile.BestType(is_key)};
      std::vector<FieldFault> faults;
      ColumnBuilder(schema, spelling, nullptr).Append(block.column(column), faults);
      CHECK(faults.empty());
    }
  }
}

void CheckFile(std::string_view text, uint8_t choices) {
  FileOptions options{.trim = (choices & 1) != 0, .decimal_comma = (choices & 2) != 0};
  if ((choices & 4) != 0) options.date_formats = {"%d/%m/%Y"};
  if ((choices & 8) != 0) options.null_texts = {"-"};
  const size_t chunk_bytes = 1 + choices / 4;
  Schema table;
  table.AddColumn({.name = "a", .type = {TypeKind::kInt}});
  table.AddColumn({.name = "b", .type = {TypeKind::kDate}});

  Omissions omissions;
  for (const auto& layout :
       {InferCsvLayout({text}, {}, options), FitCsvLayout({text}, table, options, omissions)}) {
    if (!layout || layout->names.empty()) continue;
    CheckFormat(text.substr(layout->data_begin), *NewCsvFormat(*layout, options), options, chunk_bytes);
  }
  CheckFormat(text, *NewJsonFormat(text, nullptr, options), options, chunk_bytes);
  CheckFormat(text, *NewJsonFormat(text, &table, options), options, chunk_bytes);
}

}  // namespace
}  // namespace lechwe

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const lechwe::Buffer text({reinterpret_cast<const char*>(data) + 1, size - 1});
  lechwe::CheckFile(text.view(), data[0]);
  return 0;
}
