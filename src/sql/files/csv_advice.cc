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

Status CheckSeparator(const CsvStart& start, const CsvSample& sample) {
  for (const char separator : {',', '\t', ';', '|'}) {
    if (separator == sample.dialect.separator) continue;
    const CsvSample other(start.text, sample.records.front().begin, start.ends_file,
                          {separator, '"', sample.dialect.newline});
    // Fields may hold a decimal comma, but seldom a tab or the same number of other marks in every row.
    const bool is_better =
        sample.agreeing == 0 || (sample.agreeing < other.agreeing && other.width > sample.width);
    if (!is_better || other.agreeing < other.records.size()) continue;
    return Fail(
        ErrorKind::kInvalid,
        R"(the fields seem to be separated by {}, not {}: set "csv.column_separator", or give a "schema" of one column)",
        QuoteForMessage({&separator, 1}), QuoteForMessage({&sample.dialect.separator, 1}));
  }
  return {};
}

Status CheckQuotes(const CsvStart& start, const CsvSample& sample) {
  for (const SampleRecord& record : sample.records) {
    if (std::ranges::none_of(record.fields, [](const std::string& text) { return text.starts_with('"'); }))
      continue;
    return Fail(
        ErrorKind::kInvalid,
        R"(line {}: a field begins with a quote: set "csv.enclose" = '"', or "csv.enclose" = "" if quotes are text)",
        LineOf(start, sample, record));
  }
  return {};
}

// Whether the first row is all words, above a column of numbers or dates.
bool BeginsWithHeader(const CsvSample& sample, const FileOptions& options) {
  const Spelling spelling(options);
  const auto is_value = [&](const std::string& text) {
    return spelling.SpellsNull(text) || LooksLikeValue(text, spelling);
  };
  const std::vector<std::string>& first = sample.records.front().fields;
  if (sample.records.size() < 3 || first.size() != sample.width || std::ranges::any_of(first, is_value))
    return false;
  return std::ranges::any_of(std::views::iota(size_t{0}, first.size()), [&](size_t column) {
    const auto below = sample.records | std::views::drop(1);
    const auto has_value = [&](const SampleRecord& row) {
      return column < row.fields.size() && LooksLikeValue(row.fields[column], spelling);
    };
    const auto has_word = [&](const SampleRecord& row) {
      return column < row.fields.size() && !is_value(row.fields[column]);
    };
    return std::ranges::any_of(below, has_value) && std::ranges::none_of(below, has_word);
  });
}

}  // namespace

Status CheckCsvOptionsFit(const CsvStart& start, const CsvSample& sample, const ReadOptions& options,
                          bool is_one_column) {
  if (sample.records.empty()) return {};
  if (!is_one_column && !options.foreign) TRY(CheckSeparator(start, sample));
  if (!options.says_enclose && !options.foreign) TRY(CheckQuotes(start, sample));
  // With nothing skipped, the user may just be looking at the file.
  const bool skips = options.text.skip_lines > 0 || options.text.header == true;
  if (!skips || !BeginsWithHeader(sample, options.text)) return {};
  const size_t line = LineOf(start, sample, sample.records.front());
  return Fail(ErrorKind::kInvalid, R"(line {} looks like a header: set "csv.skip_header" = "{}")", line,
              options.text.header == true ? line - 1 : line);
}

}  // namespace lechwe
