#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "schema/parse_value.h"
#include "sql/statements/grammar.h"

namespace lechwe::grammar {
namespace {

using syntax::CsvFormat;
using syntax::Export;
using syntax::ParquetFormat;

constexpr auto kCodecs =
    std::to_array<std::string_view>({"snappy", "zstd", "gzip", "brotli", "lz4", "uncompressed"});
// Writing CSV under one of these extensions would mislead whoever opens the file.
constexpr auto kUnbuiltFormats =
    std::to_array<std::string_view>({"arrow", "avro", "bz2", "gz", "json", "jsonl", "lz4", "ndjson", "orc",
                                     "xls", "xlsx", "xz", "zip", "zst"});

Result<Located> LocalPath(TokenCursor& tokens) {
  constexpr std::string_view kLocalScheme = "file://";
  Located path = TRY(tokens.String("a file name in quotes"));
  if (path.text.starts_with(kLocalScheme)) path.text.erase(0, kLocalScheme.size());
  if (const size_t scheme = path.text.find("://"); scheme != std::string::npos) {
    return FailAtOffset(ErrorKind::kUnsupported, tokens.source(), path.offset,
                        std::format("export to {}:// is not supported", path.text.substr(0, scheme)));
  }
  if (path.text.empty() || path.text.contains('\0')) {
    return FailAtOffset(ErrorKind::kInvalid, tokens.source(), path.offset,
                        QuoteForMessage(path.text) + " is not a file name");
  }
  return path;
}

std::string ExtensionOf(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  return dot != std::string_view::npos && path[dot] == '.' ? LowerAscii(path.substr(dot + 1)) : "";
}

// Sets the format that the user named, or else the one that the file's extension suggests.
Status ChooseFormat(std::string_view source, const Located& path, const std::optional<Located>& named,
                    const CsvFormat& csv, Export& out) {
  const std::string format = named ? LowerAscii(named->text) : ExtensionOf(path.text);
  out.path = path.text;
  if (format == "parquet") {
    out.format = ParquetFormat{};
  } else if (named ? format == "csv" : !std::ranges::contains(kUnbuiltFormats, format)) {
    out.format = csv;
  } else {
    return FailAtOffset(
        ErrorKind::kUnsupported, source, named.value_or(path).offset,
        std::format("export as {} is not supported: use CSV or Parquet", QuoteForMessage(format)));
  }
  return {};
}

// Both statements' options, under both statements' names.
Status SetCsvOption(std::string_view name, const std::string& value, CsvFormat& csv) {
  if (name == "column_separator" || name == "delimiter" || name == "delim" || name == "sep") {
    csv.separator = DecodeSeparator(value);
    if (!csv.separator.empty() && csv.separator.find_first_of("\"\r\n") == std::string::npos) return {};
    return Fail(ErrorKind::kInvalid, "a separator cannot be empty or hold a quote or a line break");
  }
  if (name == "line_delimiter" || name == "new_line") {
    csv.line_end = value;
    if (value == "\n" || value == "\r\n") return {};
    return Fail(ErrorKind::kUnsupported, R"(a line ending other than \n or \r\n is not supported)");
  }
  if (name == "null" || name == "nullstr") {
    csv.null_text = value;
    return {};
  }
  if (name != "header") {
    return Fail(ErrorKind::kUnsupported, "the option {} is not supported for CSV", QuoteForMessage(name));
  }
  csv.header = TRY(ParseValue({TypeKind::kBoolean}, value)) == Value(Int128{1});
  return {};
}

Status SetParquetOption(std::string_view name, const std::string& value, ParquetFormat& parquet) {
  if (name != "compression" && name != "compression_type" && name != "codec") {
    return Fail(ErrorKind::kUnsupported, "the option {} is not supported for Parquet", QuoteForMessage(name));
  }
  parquet.compression = EqualsIgnoreCase(value, "none") ? "uncompressed" : LowerAscii(value);
  if (std::ranges::contains(kCodecs, parquet.compression)) return {};
  return Fail(ErrorKind::kUnsupported, "the compression {} is not supported", QuoteForMessage(value));
}

Status SetOptions(std::string_view source, std::span<const syntax::Property> options, Export& out) {
  auto* csv = std::get_if<CsvFormat>(&out.format);
  for (const auto& [name, value] : options) {
    const std::string key = LowerAscii(name.text);
    const Status set = csv != nullptr
                           ? SetCsvOption(key, value.text, *csv)
                           : SetParquetOption(key, value.text, std::get<ParquetFormat>(out.format));
    if (!set) return FailAtOffset(set.error().kind, source, name.offset, set.error().message);
  }
  if (csv != nullptr && csv->null_text.find_first_of(csv->separator + "\"\r\n") != std::string::npos) {
    return Fail(ErrorKind::kInvalid, "the text for NULL cannot hold the separator, a quote or a line break");
  }
  return {};
}

Result<syntax::WholeTable> WholeTable(TokenCursor& tokens, std::string_view database) {
  syntax::WholeTable table{.name = TRY(TableName(tokens, database))};
  if (tokens.Sees("(")) table.columns = TRY(tokens.NameList("a column name"));
  return table;
}

// name [value]
Result<syntax::Property> CopyOption(TokenCursor& tokens) {
  Located name = TRY(tokens.Name("an option"));
  if (tokens.Sees(",") || tokens.Sees(")")) return syntax::Property{name, {"true", name.offset}};
  if (tokens.Sees("(")) return tokens.Unsupported("the option " + QuoteForMessage(name.text));
  return syntax::Property{name,
                          TRY(tokens.Peek().IsName() ? tokens.Name("a value") : tokens.Literal("a value"))};
}

}  // namespace

std::string DecodeSeparator(std::string_view text) {
  std::string decoded;
  if (text.starts_with("\\x") && text.size() > 2 && text.size() % 2 == 0) {
    for (const char* at = text.data() + 2; at != text.data() + text.size(); at += 2) {
      uint8_t byte = 0;
      if (std::from_chars(at, at + 2, byte, 16).ptr != at + 2) return std::string(text);
      decoded += static_cast<char>(byte);
    }
    return decoded;
  }
  while (!text.empty()) {
    const size_t letter =
        text.size() > 1 && text[0] == '\\' ? std::string_view("tnr").find(text[1]) : std::string_view::npos;
    const bool is_escape = letter != std::string_view::npos;
    decoded += is_escape ? "\t\n\r"[letter] : text[0];
    text.remove_prefix(is_escape ? 2 : 1);
  }
  return decoded;
}

Result<syntax::Statement> Copy(TokenCursor& tokens, std::string_view database) {
  Export copy{.may_replace = true};
  if (tokens.Accept("(")) {
    if (!SeesQuery(tokens)) return tokens.Expected("a query");
    copy.rows = SkipBalanced(tokens, "INTO");
    TRY(tokens.Expect(")"));
  } else {
    copy.rows = TRY(WholeTable(tokens, database));
  }
  if (tokens.Sees("FROM")) return tokens.Unsupported("COPY ... FROM (use `lechwe load`)");
  TRY(tokens.Expect("TO"));
  const Located path = TRY(LocalPath(tokens));

  std::optional<Located> format;
  std::vector<syntax::Property> options;
  if (tokens.AcceptAny({"(", "WITH ("})) {
    do {
      syntax::Property option = TRY(CopyOption(tokens));
      if (EqualsIgnoreCase(option.name.text, "FORMAT")) {
        format = std::move(option.value);
      } else {
        options.push_back(std::move(option));
      }
    } while (tokens.Accept(","));
    TRY(tokens.Expect(")"));
  }
  const CsvFormat csv{.separator = ExtensionOf(path.text) == "tsv" ? "\t" : ","};
  TRY(ChooseFormat(tokens.source(), path, format, csv, copy));
  TRY(SetOptions(tokens.source(), options, copy));
  return copy;
}

Result<syntax::Statement> IntoOutfile(TokenCursor& tokens, syntax::Span query) {
  Export outfile{.rows = query};
  const Located path = TRY(LocalPath(tokens));
  std::optional<Located> format;
  if (tokens.Accept("FORMAT AS")) format = TRY(tokens.Name("CSV or PARQUET"));
  TRY(ChooseFormat(tokens.source(), path, format, {.separator = "\t", .null_text = "\\N", .header = false},
                   outfile));
  TRY(tokens.Refuse({"FIELDS", "COLUMNS", "LINES"}, "INTO OUTFILE ... "));
  if (tokens.Accept("PROPERTIES")) TRY(SetOptions(tokens.source(), TRY(Properties(tokens)), outfile));
  // To StarRocks the path is a prefix for numbered files.
  if (ExtensionOf(path.text).empty()) {
    outfile.path += std::holds_alternative<CsvFormat>(outfile.format) ? "0.csv" : "0.parquet";
  }
  return outfile;
}

}  // namespace lechwe::grammar
