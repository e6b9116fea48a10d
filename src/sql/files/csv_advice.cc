#include "sql/files/csv_advice.h"

#include <algorithm>
#include <ranges>

#include "schema/parse_value.h"
#include "text/column_profile.h"

namespace lechwe {
namespace {

size_t LineOf(const CsvStart& start, const CsvSample& sample, const SampleRecord& record) {
  return CountByte(start.text.substr(0, record.begin), sample.dialect.newline) + 1;
}

Status CheckSeparator(const CsvStart& start, const CsvSample& sample, bool may_be_ragged) {
  for (const char separator : {',', '\t', ';', '|'}) {
    if (separator == sample.dialect.separator) continue;
    const CsvSample other(start.text, sample.records.front().begin, start.ends_file,
                          {separator, '"', sample.dialect.newline});
    // The user's separator stands unless it divides no row, or would fail on some.
    const bool is_better = sample.agreeing == 0 || (!may_be_ragged && sample.agreeing < other.agreeing);
    if (!is_better || other.agreeing < other.records.size()) continue;
    return Fail(ErrorKind::kInvalid,
                R"(the fields seem to be separated by {}, not {}: set "csv.column_separator", )"
                R"(or give a "schema" of one column)",
                QuoteForMessage({&separator, 1}), QuoteForMessage({&sample.dialect.separator, 1}));
  }
  return {};
}

Status CheckQuotes(const CsvStart& start, const CsvSample& sample) {
  for (const SampleRecord& record : sample.records) {
    if (std::ranges::none_of(record.fields, [](const std::string& text) { return text.starts_with('"'); })) {
      continue;
    }
    return Fail(ErrorKind::kInvalid,
                R"(line {}: a field begins with a quote: set "csv.enclose" = '"', )"
                R"(or "csv.enclose" = "" if quotes are text)",
                LineOf(start, sample, record));
  }
  return {};
}

Status CheckPadding(const CsvSample& sample) {
  if (sample.records.size() < 2 || !std::ranges::all_of(sample.records, &SampleRecord::padded)) return {};
  return Fail(ErrorKind::kInvalid, R"(a space follows every separator: set "csv.trim_space" to true, )"
                                   "or to false if it is text");
}

// Whether the first row is all words, above a column of numbers or dates.
bool BeginsWithHeader(std::span<const SampleRecord> rows, const FileOptions& options) {
  const Spelling spelling(options);
  const auto is_word = [&](const std::string& text) {
    return !spelling.SpellsNull(text) && !LooksLikeValue(text, spelling);
  };
  if (rows.size() < 3 || !std::ranges::all_of(rows.front().fields, is_word)) return false;
  return std::ranges::any_of(std::views::iota(size_t{0}, rows.front().fields.size()), [&](size_t column) {
    const auto has_value = [&](const SampleRecord& row) {
      return column < row.fields.size() && LooksLikeValue(row.fields[column], spelling);
    };
    const auto has_word = [&](const SampleRecord& row) {
      return column < row.fields.size() && is_word(row.fields[column]);
    };
    return std::ranges::any_of(rows, has_value) && std::ranges::none_of(rows.subspan(1), has_word);
  });
}

Status CheckHeader(const CsvStart& start, const CsvSample& sample, const FileOptions& options) {
  const auto is_title = [&](const SampleRecord& record) { return record.fields.size() < sample.width; };
  const std::span rows(std::ranges::find_if_not(sample.records, is_title), sample.records.end());
  if (!BeginsWithHeader(rows, options)) return {};
  const size_t line = LineOf(start, sample, rows.front());
  return Fail(ErrorKind::kInvalid,
              R"(line {} looks like a header: set "csv.skip_header" = "{}", )"
              R"(or give a "schema" of text if it is data)",
              line, options.header == true ? line - 1 : line);
}

}  // namespace

Status CheckCsvOptionsFit(const CsvStart& start, const CsvSample& sample, const ReadOptions& options,
                          std::span<const ColumnSchema> given) {
  if (sample.records.empty()) return {};
  if (given.size() != 1 && !options.foreign) TRY(CheckSeparator(start, sample, options.fills_missing));
  if (!options.says_enclose && !options.foreign) TRY(CheckQuotes(start, sample));
  if (!options.says_trim && options.text.header == false) TRY(CheckPadding(sample));
  // With nothing skipped, the user may just be looking at the file.
  const bool skips = options.text.skip_lines > 0 || options.text.header == true;
  const auto is_text = [](const ColumnSchema& column) { return column.type.is_text(); };
  if (!skips || (!given.empty() && std::ranges::all_of(given, is_text))) return {};
  return CheckHeader(start, sample, options.text);
}

}  // namespace lechwe
