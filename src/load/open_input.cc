#include "load/open_input.h"

#include "text/json_format.h"

namespace lechwe {
namespace {

std::optional<char> UsualSeparator(std::string_view extension) {
  if (extension == ".tsv" || extension == ".tab") return '\t';
  if (extension == ".tbl" || extension == ".psv") return '|';
  return std::nullopt;
}

// Parquet begins with its name and then a page header or footer, which no text would.
bool LooksLikeParquet(std::string_view start) { return start.starts_with("PAR1\x15"); }

Status CheckOptionsApply(FileFormat format, const FileOptions& options) {
  const bool csv = format == FileFormat::kCsv;
  const bool text = format != FileFormat::kParquet;
  for (const auto& [name, given, applies] : {
           std::tuple{"--separator", options.separator.has_value(), csv},
           {"--quote", options.quote != '"', csv},
           {"--header", options.header.has_value(), csv},
           {"--skip", options.skip_lines > 0, csv},
           {"--trim", options.trim, csv},
           {"--null", !options.null_texts.empty(), text},
           {"--encoding", !options.encoding.empty(), text},
           {"--date-format", !options.date_formats.empty(), text},
           {"--decimal-comma", options.decimal_comma, text},
           {"--thousands-comma", options.thousands_comma, text},
       }) {
    if (given && !applies) {
      return Fail(ErrorKind::kInvalid, "{} does not apply to {}", name, text ? "JSON" : "Parquet");
    }
  }
  return {};
}

}  // namespace

Result<OpenedInput> OpenInput(Input& input, const FileOptions& options, bool rereadable,
                              const std::filesystem::path& scratch_folder,
                              const Input::ReadObserver& observer) {
  constexpr size_t kSignatureBytes = 8;
  std::unique_ptr<ByteStream> raw = TRY(input.Open(observer));
  if (rereadable && !input.size()) {
    TRY(input.ReplaceWithCopy(*raw, scratch_folder));
    raw = TRY(input.Open(observer));
  }
  const ByteStream* in_place = input.size() ? raw.get() : nullptr;
  std::unique_ptr<ByteStream> bytes = TRY(Decompress(std::move(raw)));

  const std::string extension = input.extension();
  const bool parquet = LooksLikeParquet(TRY(bytes->Peek(kSignatureBytes))) || extension == ".parquet";
  if (options.format ? options.format == FileFormat::kParquet : parquet) {
    TRY(CheckOptionsApply(FileFormat::kParquet, options));
    if (bytes.get() != in_place) TRY(input.ReplaceWithCopy(*bytes, scratch_folder));
    return OpenedInput{FileFormat::kParquet};
  }

  OpenedInput opened{.text = TRY(Decode(std::move(bytes), options.encoding))};
  const std::string_view start = TRY(opened.text->Peek(kMaxRecordBytes + 1));
  opened.start = {start, start.size() <= kMaxRecordBytes, UsualSeparator(extension)};
  const bool json =
      extension == ".json" || extension == ".jsonl" || extension == ".ndjson" ||
      (extension != ".csv" && !opened.start.usual_separator && !options.separator && LooksLikeJson(start));
  opened.format = options.format.value_or(json ? FileFormat::kJson : FileFormat::kCsv);
  TRY(CheckOptionsApply(opened.format, options));
  return opened;
}

}  // namespace lechwe
