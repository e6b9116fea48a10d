#include "sql/files/properties.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <utility>

#include "catalog/volume_definition.h"
#include "schema/parse_value.h"
#include "sql/statements/grammar.h"
#include "sql/statements/grammar_table.h"

namespace lechwe {
namespace {

constexpr size_t kMaxDelimiterBytes = 50;
constexpr uint64_t kDefaultFileBytes = uint64_t{1} << 30;

constexpr OptionWords kWords{.encoding = R"("encoding")",
                             .skip = R"("csv.skip_header")",
                             .no_quote = R"("csv.enclose" = "")",
                             .null = R"("null")",
                             .date_format = R"("date_format" = "%d/%m/%Y")",
                             .decimal_comma = R"("decimal_comma" = "true")",
                             .thousands_comma = R"("thousands_comma" = "true")",
                             .ignore_extra_columns = R"("ignore_extra_columns" = "true")"};

// Hands out each property once, so that those which nobody asked for are left.
class PropertyReader {
 public:
  explicit PropertyReader(FileProperties properties) : left_(std::move(properties)) {}

  bool Has(const std::string& name) const { return left_.contains(name); }

  std::optional<std::string> Text(const std::string& name) {
    auto node = left_.extract(name);
    return node ? std::optional(std::move(node.mapped())) : std::nullopt;
  }

  // In lower case. The first is the default.
  Result<std::string> Choice(const std::string& name, std::initializer_list<std::string_view> choices) {
    std::string value = LowerAscii(Text(name).value_or(std::string(*choices.begin())));
    if (std::ranges::contains(choices, value)) return value;
    std::string list;
    for (const std::string_view choice : choices) list.append(list.empty() ? "" : ", ").append(choice);
    return Fail(ErrorKind::kUnsupported, R"(FILES(): "{}" = {} is not supported (it takes {}))", name,
                QuoteForMessage(value), list);
  }

  Result<bool> Flag(const std::string& name, bool otherwise = false) {
    return Has(name) ? TRY(Choice(name, {"true", "false"})) == "true" : otherwise;
  }

  Result<uint64_t> Number(const std::string& name, uint64_t least, uint64_t otherwise) {
    const std::optional<std::string> text = Text(name);
    if (!text) return otherwise;
    int64_t number = 0;
    const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), number);
    if (error == std::errc{} && *end == '\0' && std::cmp_greater_equal(number, least)) return number;
    return Invalid(name, std::format("a whole number, at least {}", least));
  }

  // Unset if it is absent or empty.
  Result<std::optional<char>> Character(const std::string& name) {
    const std::string text = Text(name).value_or("");
    if (text.empty()) return std::nullopt;
    if (text.size() == 1 && text != "\n" && text != "\r") return text.front();
    return Invalid(name, "one ASCII character, and no line end");
  }

  Result<std::string> Delimiter(const std::string& name, const std::string& otherwise) {
    std::string text = grammar::DecodeSeparator(Text(name).value_or(otherwise));
    if (!text.empty() && text.size() <= kMaxDelimiterBytes) return text;
    return Invalid(name, std::format("1 to {} bytes", kMaxDelimiterBytes));
  }

  Result<std::vector<std::string>> Names(const std::string& name) {
    const std::string list = Text(name).value_or("");
    std::vector<std::string> names;
    for (const auto part : std::views::split(list, ',')) {
      const std::string_view each = TrimSpaces(std::string_view(part));
      const auto is_same = [&](const std::string& other) { return EqualsIgnoreCase(each, other); };
      if (each.empty() || std::ranges::any_of(names, is_same)) {
        return Invalid(name, "different names with commas between them");
      }
      names.emplace_back(each);
    }
    return names;
  }

  Result<FilesLocation> Location() {
    FilesLocation location{.path = Text("path").value_or("")};
    if (location.path.empty() || location.path.contains('\0'))
      return Invalid("path", "given, as a path or a URL");
    if (!location.path.contains("://") || location.path.starts_with("file://")) return location;
    std::erase_if(left_, [&](const auto& property) {
      return IsBucketSetting(property.first) && location.settings.insert(property).second;
    });
    return location;
  }

  Result<FileFormat> Format() {
    if (!Has("format")) return Invalid("format", "given: parquet, csv or json");
    const std::string format = TRY(Choice("format", {"parquet", "csv", "json"}));
    return format == "csv" ? FileFormat::kCsv : format == "json" ? FileFormat::kJson : FileFormat::kParquet;
  }

  // `action` completes "is not supported for".
  Status RefuseRest(std::string_view action) const {
    if (left_.empty()) return {};
    const std::string& name = left_.begin()->first;
    return Fail(ErrorKind::kUnsupported, "FILES(): the property {} is not supported for {}",
                QuoteForMessage(name), IsBucketSetting(name) ? "a local path" : action);
  }

  static std::unexpected<Error> Invalid(std::string_view name, std::string_view rule) {
    return Fail(ErrorKind::kInvalid, R"(FILES(): "{}" must be {})", name, rule);
  }

 private:
  FileProperties left_;
};

std::string_view NameOf(FileFormat format) {
  return format == FileFormat::kCsv ? "CSV" : format == FileFormat::kJson ? "JSON" : "Parquet";
}

Result<std::vector<ColumnSchema>> ParseSchema(std::string_view text) {
  Schema schema;
  TokenCursor tokens(text);
  do {
    const Located name = TRY(tokens.Name("a column name"));
    if (name.text.empty() || schema.Find(name.text))
      return tokens.Invalid("each column needs a name of its own");
    schema.AddColumn({.name = name.text, .type = TRY(grammar::ColumnType(tokens))});
  } while (tokens.Accept(","));
  TRY(tokens.ExpectEnd());
  return std::move(schema.columns);
}

Status ReadColumnOptions(PropertyReader& properties, ReadOptions& options) {
  options.path_columns = TRY(properties.Names("columns_from_path"));
  options.fills_missing = TRY(properties.Choice("fill_mismatch_column_with", {"none", "null"})) == "null";
  const std::optional<std::string> schema = properties.Text("schema");
  if (!schema) {
    options.sample_files = TRY(properties.Number("auto_detect_sample_files", 1, options.sample_files));
    options.sample_rows = TRY(properties.Number("auto_detect_sample_rows", 1, options.sample_rows));
    if (options.format == FileFormat::kCsv)
      options.detects_types = TRY(properties.Flag("auto_detect_types", true));
    return {};
  }
  for (const char* name : {"auto_detect_sample_files", "auto_detect_sample_rows", "auto_detect_types"}) {
    if (properties.Has(name)) return PropertyReader::Invalid(name, R"(left out where "schema" is given)");
  }
  Result<std::vector<ColumnSchema>> declared = ParseSchema(*schema);
  if (!declared) return FailAt(R"(FILES(): in "schema")", declared.error());
  options.declared = *std::move(declared);
  for (const std::string& name : options.path_columns) {
    if (Schema{.columns = options.declared}.Find(name)) {
      return PropertyReader::Invalid("schema", R"(without the columns of "columns_from_path")");
    }
  }
  return {};
}

Result<ForeignCsv> CsvMarks(PropertyReader& properties) {
  ForeignCsv csv;
  csv.separator = TRY(properties.Delimiter("csv.column_separator", "\t"));
  csv.line_end = TRY(properties.Delimiter("csv.row_delimiter", "\n"));
  csv.quote = TRY(properties.Character("csv.enclose"));
  csv.escape = TRY(properties.Character("csv.escape"));
  if (csv.escape == csv.quote) csv.escape.reset();  // A doubled quote is always understood.
  const std::string marks = csv.separator + csv.line_end;
  if (csv.separator.starts_with(csv.line_end) || csv.line_end.starts_with(csv.separator) ||
      (csv.quote && marks.contains(*csv.quote)) || (csv.escape && marks.contains(*csv.escape))) {
    return Fail(ErrorKind::kInvalid, "FILES(): the separator, row delimiter, enclose and escape must differ");
  }
  return csv;
}

Status ReadCsvOptions(PropertyReader& properties, ReadOptions& options) {
  FileOptions& text = options.text;
  options.says_enclose = properties.Has("csv.enclose");
  options.says_trim = properties.Has("csv.trim_space");
  ForeignCsv csv = TRY(CsvMarks(properties));
  text.skip_lines = TRY(properties.Number("csv.skip_header", 0, 0));
  text.trim = TRY(properties.Flag("csv.trim_space"));
  text.header = TRY(properties.Flag("csv.include_header"));
  text.null_texts.emplace_back("\\N");  // So an empty field is the empty text, as in StarRocks.
  const CsvDialect dialect = csv.ReadAs();
  text.separator = dialect.separator;
  text.quote = dialect.quote;
  if (csv.NeedsRewriting()) options.foreign = std::move(csv);
  return {};
}

Status ReadTextOptions(PropertyReader& properties, ReadOptions& options) {
  FileOptions& text = options.text;
  text.words = kWords;
  text.encoding = properties.Text("encoding").value_or("");
  if (auto null = properties.Text("null")) text.null_texts.push_back(*std::move(null));
  if (auto format = properties.Text("date_format")) text.date_formats.push_back(*std::move(format));
  text.decimal_comma = TRY(properties.Flag("decimal_comma"));
  text.thousands_comma = TRY(properties.Flag("thousands_comma"));
  if (text.decimal_comma && text.thousands_comma) {
    return PropertyReader::Invalid("thousands_comma", R"(false where "decimal_comma" is true)");
  }
  text.ignore_extra_columns = TRY(properties.Flag("ignore_extra_columns", !options.declared.empty()));
  if (options.format == FileFormat::kCsv) TRY(ReadCsvOptions(properties, options));
  return CheckFileOptions(text);
}

Result<syntax::CsvFormat> CsvToWrite(PropertyReader& properties) {
  const ForeignCsv csv = TRY(CsvMarks(properties));
  if (csv.escape && !csv.quote) return PropertyReader::Invalid("csv.enclose", R"(given with "csv.escape")");
  const char quote = csv.quote.value_or('"');
  const bool header = TRY(properties.Flag("csv.include_header"));
  return syntax::CsvFormat{.separator = csv.separator,
                           .line_end = csv.line_end,
                           .null_text = "\\N",
                           .header = header,
                           .quoting = csv.quote ? syntax::Quoting::kAlways : syntax::Quoting::kNever,
                           .quote = quote,
                           .escape = csv.escape.value_or(quote)};
}

}  // namespace

Result<ReadOptions> ToReadOptions(FileProperties given) {
  PropertyReader properties(std::move(given));
  ReadOptions options;
  options.location = TRY(properties.Location());
  options.lists_only = TRY(properties.Flag("list_files_only"));
  options.lists_recursively = TRY(properties.Flag("list_recursively"));
  if (options.lists_recursively && !options.lists_only) {
    return PropertyReader::Invalid("list_files_only", R"(true where "list_recursively" is)");
  }
  // A statement that reads may be made to list with no other change.
  if (options.lists_only && !properties.Has("format")) {
    TRY(properties.RefuseRest("listing files"));
    return options;
  }
  options.format = TRY(properties.Format());
  TRY(ReadColumnOptions(properties, options));
  if (options.format != FileFormat::kParquet) TRY(ReadTextOptions(properties, options));
  TRY(properties.RefuseRest(std::format("reading {}", NameOf(options.format))));
  return options;
}

Result<WriteOptions> ToWriteOptions(FileProperties given) {
  PropertyReader properties(std::move(given));
  WriteOptions options;
  options.location = TRY(properties.Location());
  options.format = TRY(properties.Format());
  options.partition_by = TRY(properties.Names("partition_by"));
  const bool is_parquet = options.format == FileFormat::kParquet;
  const bool is_single = TRY(properties.Flag("single"));
  if (is_single && !options.partition_by.empty()) {
    return PropertyReader::Invalid("single", R"(false where "partition_by" is given)");
  }
  if (is_single && properties.Has("target_max_file_size")) {
    return PropertyReader::Invalid("single", R"(false where "target_max_file_size" is given)");
  }
  // DuckDB's writer cannot both partition and split.
  const bool may_split = !is_parquet || options.partition_by.empty();
  if (may_split) options.file_bytes = TRY(properties.Number("target_max_file_size", 1, kDefaultFileBytes));
  if (is_single) options.file_bytes.reset();

  if (is_parquet) {
    options.compression =
        TRY(properties.Choice("compression", {"uncompressed", "snappy", "zstd", "gzip", "lz4"}));
    TRY(properties.Choice("parquet.use_legacy_encoding", {"false"}));
    TRY(properties.Choice("parquet.version", {"2.6"}));
  } else {
    TRY(properties.Choice("compression", {"uncompressed"}));
  }
  if (options.format == FileFormat::kCsv) options.csv = TRY(CsvToWrite(properties));
  TRY(properties.RefuseRest(
      std::format("writing {}{}", NameOf(options.format), may_split ? "" : R"( with "partition_by")")));
  return options;
}

bool IsPathColumn(const ReadOptions& options, std::string_view name) {
  return std::ranges::any_of(options.path_columns,
                             [&](const std::string& each) { return EqualsIgnoreCase(each, name); });
}

std::string DescribeMissingColumn(std::string_view name) {
  return std::format(R"(it has no column {} (to read NULL there, set "fill_mismatch_column_with" = "null"))",
                     QuoteForMessage(name));
}

}  // namespace lechwe
