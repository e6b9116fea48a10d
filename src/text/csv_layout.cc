#include "text/csv_layout.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>
#include <tuple>

#include "base/text.h"
#include "base/utf8.h"
#include "schema/parse_value.h"
#include "text/column_names.h"
#include "text/column_profile.h"
#include "text/csv_sample.h"
#include "text/spelling.h"

namespace lechwe {
namespace {

constexpr size_t kMostTitleRows = 30;

// The index in the sample of the header, if there is one.
using Header = std::optional<size_t>;

class LayoutDetector {
 public:
  LayoutDetector(const CsvStart& start, const Schema& table, const FileOptions& options)
      : start_(start), table_(table), columns_(table), options_(options), spelling_(options) {}

  Result<CsvLayout> Fit(Omissions& omissions) {
    const CsvSample sample = TRY(TakeSample());
    if (sample.records.empty()) return LayoutOf(sample, std::nullopt, {});
    const Header header = TRY(FindKnownHeader(sample));
    if (!header || CountKnownNames(sample.records[*header]) == 0) return ByPosition(sample, header);

    std::vector<std::string> names = TRY(HeaderNames(sample, *header));
    const auto positions = MatchColumns(names, table_, options_, omissions);
    if (!positions) return FailAt(PlaceOf(sample.records[*header]), positions.error());
    for (auto [name, position] : std::views::zip(names, *positions)) {
      name = position ? table_.columns[*position].name : "";
    }
    return LayoutOf(sample, header, std::move(names));
  }

  Result<CsvLayout> Infer() {
    const CsvSample sample = TRY(TakeSample());
    if (sample.records.empty()) return LayoutOf(sample, std::nullopt, {});
    const Header header = TRY(table_.columns.empty() ? FindNewHeader(sample) : FindKnownHeader(sample));
    if (!header && !table_.columns.empty()) return ByPosition(sample, header);

    std::vector<std::string> names;
    if (header) {
      names = TRY(HeaderNames(sample, *header));
    } else {
      const size_t width = std::min(sample.width, UsedWidth(sample, 0));
      while (names.size() < std::max<size_t>(width, 1)) names.push_back(NameByPosition(names.size()));
    }
    std::set<std::string> taken;
    for (std::string& name : names) {
      const std::string stem = name;
      for (int copy = 2; !taken.insert(LowerAscii(name)).second; ++copy) {
        name = std::format("{}_{}", stem, copy);
      }
    }
    return LayoutOf(sample, header, std::move(names));
  }

 private:
  std::string PlaceOf(const SampleRecord& record) const {
    return std::format("line {}", LinesAbove(record) + 1);
  }
  size_t LinesAbove(const SampleRecord& record) const {
    return CountByte(start_.text.substr(0, record.begin), newline_);
  }

  Result<CsvSample> TakeSample() {
    const std::string_view text = start_.text;
    if (text.substr(0, 2).contains('\0')) {
      return Fail(ErrorKind::kInvalid, "this is not UTF-8 text (if it is UTF-16, pass {} UTF-16LE or BE)",
                  options_.words.encoding);
    }
    newline_ = DetectNewline(text);
    const auto skip_line = [&] { from_ = std::min(text.find(newline_, from_), text.size() - 1) + 1; };
    for (size_t line = 0; line < options_.skip_lines && from_ < text.size(); ++line) skip_line();
    if (from_ == text.size() && !start_.ends_file) {
      return Fail(ErrorKind::kInvalid, "{} passes over more than {} MiB", options_.words.skip,
                  kMaxRecordBytes >> 20);
    }
    std::optional<char> separator = options_.separator;
    // Excel's way to name the separator.
    if (const std::string_view first = text.substr(from_, 6);
        first.size() == 6 && EqualsIgnoreCase(first.substr(0, 4), "sep=") &&
        (first[5] == '\r' || first[5] == '\n') && first[4] != '\r' && first[4] != '\n' &&
        first[4] != options_.quote) {
      separator = separator.value_or(first[4]);
      skip_line();
    }
    CsvSample sample = separator ? SampleWith(*separator) : TRY(ChooseSeparator());
    if (std::ranges::any_of(sample.records,
                            [](const auto& each) { return each.UsedWidth() > kMaxFileColumns; }) ||
        sample.width > kMaxFileColumns + 1) {
      return Fail(ErrorKind::kInvalid, "the rows have more than {} fields", kMaxFileColumns);
    }
    return sample;
  }

  CsvSample SampleWith(char separator) const {
    return {start_.text, from_, start_.ends_file, {separator, options_.quote, newline_}};
  }

  Result<CsvSample> ChooseSeparator() const {
    std::vector<CsvSample> best;
    std::tuple<size_t, bool, size_t, bool> best_score;
    for (const char separator : {',', '\t', ';', '|'}) {
      if (separator == options_.quote) continue;
      CsvSample sample = SampleWith(separator);
      size_t named = 0;
      for (const SampleRecord& record : sample.records | std::views::take(kMostTitleRows)) {
        if (record.fields.size() > 1) named = std::max(named, CountKnownNames(record));
      }
      if (sample.width == 1 || !IsPlausible(sample, named)) continue;
      const size_t columns = table_.columns.size();
      const bool fits =
          sample.width == columns || (sample.width > columns && UsedWidth(sample, 0) == columns);
      // Values seldom hold a tab or all end in one character; with a decimal comma, they often hold commas.
      const bool likely = separator == start_.usual_separator || separator == '\t' ||
                          UsedWidth(sample, 0) < sample.width || (options_.decimal_comma && separator != ',');
      const auto score = std::tuple(named, fits, sample.agreeing, likely);
      if (!best.empty() && score < best_score) continue;
      if (score > best_score) best.clear();
      best_score = score;
      best.push_back(std::move(sample));
    }
    if (best.empty()) return SampleWith(start_.usual_separator.value_or(','));
    if (best.size() == 1) return std::move(best.front());
    return Fail(ErrorKind::kInvalid, "the fields may be separated by {} or by {}: choose with --separator",
                QuoteForMessage({&best[0].dialect.separator, 1}),
                QuoteForMessage({&best[1].dialect.separator, 1}));
  }

  // Whether the file may have several columns, and not one with this separator in some of its values.
  bool IsPlausible(const CsvSample& sample, size_t named) const {
    const SampleRecord& first = sample.records.front();
    if (named > 1 || (named == 1 && first.fields.size() > 1)) return true;
    if (table_.columns.size() == 1 && UsedWidth(sample, 0) > 1 && named == 0) return false;
    if (first.fields.size() > 1) return true;
    if (CountKnownNames(first) == 1) return false;
    return sample.agreeing * 2 >= sample.records.size() || first.fields.front().starts_with('#');
  }

  // The most fields that are in use in any record of the usual width, from `first` on.
  static size_t UsedWidth(const CsvSample& sample, size_t first) {
    size_t width = 0;
    for (const SampleRecord& record : sample.records | std::views::drop(first)) {
      if (record.fields.size() == sample.width) width = std::max(width, record.UsedWidth());
    }
    return width;
  }

  // Whether a record reads as a row of the table, with a value that no name could be.
  bool IsTypedRow(const SampleRecord& record) const {
    bool typed = false;
    for (const auto& [column, text] : std::views::zip(table_.columns, record.fields)) {
      if (column.type.layout() == Layout::kBytes) continue;
      const Result<Value> value = spelling_.Parse(column.type, Field::Of(text, FieldKind::kBare));
      if (!value) return false;
      typed |= !IsNull(*value) && !columns_.Find(text);
    }
    return typed && record.fields.size() >= table_.columns.size();
  }

  size_t CountKnownNames(const SampleRecord& record) const {
    if (IsTypedRow(record)) return 0;
    return std::ranges::count_if(record.fields,
                                 [&](const auto& name) { return columns_.Find(name).has_value(); });
  }

  size_t CountValues(const SampleRecord& record) const {
    return std::ranges::count_if(record.fields,
                                 [&](const auto& text) { return LooksLikeValue(text, spelling_); });
  }

  // Whether a record above `header` can only be a title, a comment or the names of groups of columns.
  bool IsTitle(const SampleRecord& record, const SampleRecord& header) const {
    if (record.fields.size() != header.fields.size() || record.fields.front().starts_with("# ")) {
      return !LooksLikeValue(record.fields.front(), spelling_);
    }
    return record.filled < header.filled && CountValues(record) == 0;
  }

  // The header among the first records, known by the table's names in it.
  Result<Header> FindKnownHeader(const CsvSample& sample) const {
    if (options_.header == false) return std::nullopt;
    const std::vector<SampleRecord>& records = sample.records;
    size_t best = 0;
    size_t most_known = CountKnownNames(records[0]);
    for (size_t index = 1; index < std::min(records.size(), kMostTitleRows); ++index) {
      const size_t known = CountKnownNames(records[index]);
      if (known <= most_known || known * 2 <= records[index].filled) continue;
      best = index;
      most_known = known;
    }
    const SampleRecord& header = records[best];
    const auto above = std::span(records).first(best);
    if (!std::ranges::all_of(above, [&](const auto& record) { return IsTitle(record, header); })) {
      if (most_known > 1 && most_known == header.filled) {
        return Fail(
            ErrorKind::kInvalid,
            "{} names the columns, but the lines above it look like data: pass --skip {} or --header no",
            PlaceOf(header), LinesAbove(header));
      }
    } else if (most_known * 2 > header.filled) {
      return best;
    }

    const SampleRecord& first = records[0];
    if (options_.header == true) return 0;
    if (CountValues(first) > 0) return std::nullopt;
    const bool names_some = CountKnownNames(first) > 0;
    for (const auto& [column, text] : std::views::zip(table_.columns, first.fields)) {
      if (column.type.layout() == Layout::kBytes) continue;
      const Result<Value> value = spelling_.Parse(column.type, Field::Of(text, FieldKind::kBare));
      if (value) continue;
      if (names_some) return 0;
      if (first.UsedWidth() != table_.columns.size() || !options_.bad_rows.empty()) break;
      return Fail(
          ErrorKind::kInvalid,
          "{}, column {}: {} (if this line is a header, it names no column of the table: pass --header "
          "yes to load by position)",
          PlaceOf(first), column.name, value.error().message);
    }
    const bool fits = first.UsedWidth() == table_.columns.size();
    if (names_some && !fits) return 0;
    if (names_some || (fits && options_.bad_rows.empty() && !IsSurelyData(sample) &&
                       CountWordsAboveValues(sample, 0) > 0)) {
      return AskForHeader(first);
    }
    return std::nullopt;
  }

  // Whether the first record cannot be a header, not even one with other names than the table's.
  bool IsSurelyData(const CsvSample& sample) const {
    const SampleRecord& first = sample.records.front();
    return IsTypedRow(first) || CountValues(first) == first.filled ||
           std::ranges::contains(first.fields, std::string_view("\\N")) || RepeatsBelow(sample, 0);
  }

  std::unexpected<Error> AskForHeader(const SampleRecord& record) const {
    return Fail(ErrorKind::kInvalid, "{} may be a header or data: pass --header yes or --header no",
                PlaceOf(record));
  }

  // The fields of a record that are words where all the records below have numbers, dates or nothing.
  size_t CountWordsAboveValues(const CsvSample& sample, size_t index) const {
    const std::vector<std::string>& fields = sample.records[index].fields;
    size_t count = 0;
    for (size_t column = 0; column < fields.size(); ++column) {
      if (spelling_.SpellsNull(fields[column]) || LooksLikeValue(fields[column], spelling_)) continue;
      size_t values = 0;
      size_t words = 0;
      for (const SampleRecord& below : sample.records | std::views::drop(index + 1)) {
        if (below.fields.size() != sample.width || column >= sample.width) continue;
        if (spelling_.SpellsNull(below.fields[column])) continue;
        ++(LooksLikeValue(below.fields[column], spelling_) ? values : words);
      }
      if (values > 0 && words == 0) ++count;
    }
    return count;
  }

  // The first record that is neither a title nor a comment.
  Result<size_t> SkipTitles(const CsvSample& sample) const {
    const std::vector<SampleRecord>& records = sample.records;
    const auto may_be_title = [&](const SampleRecord& record) {
      const std::string& text = record.fields.front();
      if (text.starts_with('#') && record.fields.size() != sample.width) return true;
      return record.UsedWidth() == 1 && !LooksLikeValue(text, spelling_);
    };
    if (UsedWidth(sample, 0) <= 1) return 0;
    size_t index = std::ranges::find_if_not(records, may_be_title) - records.begin();
    // A title may itself hold the separator.
    if (index == 0 && records.size() > 2 && records[0].fields.size() < sample.width &&
        records[1].filled == sample.width && CountWordsAboveValues(sample, 1) > 0) {
      index = 1;
    }
    if (index == 0 || index >= std::min(records.size(), kMostTitleRows)) return 0;
    const std::string& title = records[0].fields.front();
    const SampleRecord& next = records[index];
    if (CountValues(next) == 0 &&
        (next.after_gap || title.starts_with('#') || CountWordsAboveValues(sample, index) > 0 ||
         (title.contains(' ') && records[0].fields.size() == 1))) {
      return index;
    }
    if (records[0].fields.size() > 1 || options_.header == true) return 0;
    return Fail(
        ErrorKind::kInvalid,
        "{} has one field and {} has {}: pass --skip {} if it is a title, or another --separator if the "
        "file has one column",
        PlaceOf(records[0]), PlaceOf(next), next.fields.size(), LinesAbove(next));
  }

  // The header of a file for which no table gives names, known by being unlike the rows below.
  Result<Header> FindNewHeader(const CsvSample& sample) const {
    if (options_.header == false) return std::nullopt;
    const size_t index = TRY(SkipTitles(sample));
    if (options_.header == true) return index;
    const SampleRecord& first = sample.records[index];
    const auto is_key = [&](const std::string& name) {
      return std::ranges::any_of(options_.key, [&](const auto& key) { return EqualsIgnoreCase(key, name); });
    };
    const bool names_key = std::ranges::any_of(first.fields, is_key);
    if (const Header lower = names_key ? std::nullopt : FindLowerHeader(sample, index)) {
      return AskForSkip(sample.records[*lower]);
    }
    const bool above_values = CountWordsAboveValues(sample, index) > 0;
    if (const size_t values = CountValues(first); values > 0 && !names_key) {
      const auto is_year = [](const std::string& text) {
        return text.size() == 4 && text >= "1900" && text < "2100";
      };
      const bool years = values > 1 && std::cmp_equal(std::ranges::count_if(first.fields, is_year), values);
      if (above_values || years) return AskForHeader(first);
      return std::nullopt;
    }
    if (!names_key && !above_values && (RepeatsBelow(sample, index) || LacksName(sample, index))) {
      return AskForHeader(first);
    }
    if (index + 2 < sample.records.size()) {
      const SampleRecord& second = sample.records[index + 1];
      if (CountValues(second) == 0 &&
          CountWordsAboveValues(sample, index + 1) > (first.filled < second.filled ? 0 : 1)) {
        return AskForSkip(second);
      }
    }
    return index;
  }

  std::unexpected<Error> AskForSkip(const SampleRecord& record) const {
    return Fail(ErrorKind::kInvalid,
                "{} looks like a second header row, or the header below a title: pass --skip {} to take the "
                "names from it, or --header yes or --header no to load it as data",
                PlaceOf(record), LinesAbove(record));
  }

  // A full row of words below the record `top` that may be the true header, with titles above it.
  Header FindLowerHeader(const CsvSample& sample, size_t top) const {
    const std::vector<SampleRecord>& records = sample.records;
    const size_t width = UsedWidth(sample, top);
    const auto is_word = [&](const std::string& text) {
      return !spelling_.SpellsNull(text) && !LooksLikeValue(text, spelling_) &&
             spelling_.SuggestOption(text).empty();  // As n/a, which stands for a value.
    };
    const auto is_all_words = [&](const SampleRecord& record) {
      return std::cmp_equal(std::ranges::count_if(record.fields, is_word), width);
    };
    Header below_short_rows;
    bool short_rows = !records[top].fields.front().empty() || records[top].filled + 1 < width;
    for (size_t index = top + 1; index < std::min(records.size(), kMostTitleRows); ++index) {
      short_rows &= records[index - 1].filled < width;
      if (!is_all_words(records[index])) continue;
      const auto below = std::span(records).subspan(index + 1);
      // An empty row sets titles apart, unless it follows a header or is one of many.
      const bool set_apart = records[index].after_gap && !is_all_words(records[top]) && !below.empty() &&
                             std::ranges::none_of(below, &SampleRecord::after_gap);
      const bool near_top = records[index].after_gap || below.size() >= index - top;
      if (set_apart || (near_top && CountWordsAboveValues(sample, index) > 0)) return index;
      if (short_rows) below_short_rows = index;
    }
    return below_short_rows;
  }

  // Whether a record has NULL in a column that the rows below use, as data may and a header seldom does.
  bool LacksName(const CsvSample& sample, size_t index) const {
    const std::vector<std::string>& fields = sample.records[index].fields;
    const size_t width = UsedWidth(sample, index + 1);
    if (width == 0) return false;
    // pandas and R give no name to their row numbers.
    const std::string& below = sample.records[index + 1].fields.front();
    const bool numbered = fields.front().empty() && (below == "0" || below == "1");
    return std::ranges::any_of(fields | std::views::take(width) | std::views::drop(numbered ? 1 : 0),
                               [&](const std::string& text) { return spelling_.SpellsNull(text); });
  }

  static bool RepeatsBelow(const CsvSample& sample, size_t index) {
    for (const SampleRecord& below : sample.records | std::views::drop(index + 1)) {
      for (const auto& [name, text] : std::views::zip(sample.records[index].fields, below.fields)) {
        if (!name.empty() && name == text) return true;
      }
    }
    return false;
  }

  // Unnamed fields at the end count only if rows use them.
  Result<std::vector<std::string>> HeaderNames(const CsvSample& sample, size_t header) const {
    std::vector<std::string> names = sample.records[header].fields;
    names.resize(std::max<size_t>(
        1, std::min(names.size(), std::max(sample.records[header].UsedWidth(), UsedWidth(sample, header)))));
    for (size_t index = 0; index < names.size(); ++index) {
      if (names[index].empty()) names[index] = NameByPosition(index);
      if (IsUtf8(names[index])) continue;
      return Fail(ErrorKind::kInvalid, "{}, column {}: {} is not UTF-8 (name the file's encoding with {})",
                  PlaceOf(sample.records[header]), index + 1, QuoteForMessage(names[index]),
                  options_.words.encoding);
    }
    return names;
  }

  CsvLayout ByPosition(const CsvSample& sample, Header header) const {
    std::vector<std::string> names;
    for (const ColumnSchema& column : table_.columns) names.push_back(column.name);
    CsvLayout layout = LayoutOf(sample, header, std::move(names));
    layout.may_have_header = !header && !options_.header.has_value() && !IsSurelyData(sample);
    return layout;
  }

  CsvLayout LayoutOf(const CsvSample& sample, Header header, std::vector<std::string> names) const {
    CsvLayout layout{.dialect = sample.dialect, .names = std::move(names)};
    layout.data_begin = header ? sample.records[*header].next : from_;
    layout.title_rows = header.value_or(0);
    const size_t width = layout.names.size();
    const auto records = std::span(sample.records).subspan(header.value_or(0));
    // Rows end in a separator if most of them do: a lone one more likely has a separator in a value.
    const auto ends_in_separator = [&](const SampleRecord& record) {
      return record.fields.size() == sample.width && record.UsedWidth() <= width;
    };
    const auto rows = records.subspan(header ? 1 : 0);
    const bool header_does = header && ends_in_separator(records.front());
    if (sample.width > width &&
        (header_does || std::ranges::count_if(rows, ends_in_separator) * 2 > std::ssize(rows))) {
      layout.trailing_fields = sample.width - width;
    }
    layout.padded = (header || records.size() > 1) && std::ranges::all_of(records, &SampleRecord::padded);
    return layout;
  }

  const CsvStart& start_;
  const Schema& table_;
  ColumnNames columns_;
  const FileOptions& options_;
  Spelling spelling_;
  char newline_ = '\n';
  size_t from_ = 0;  // Past the lines that the options or Excel put first.
};

}  // namespace

Result<CsvLayout> FitCsvLayout(const CsvStart& start, const Schema& table, const FileOptions& options,
                               Omissions& omissions) {
  return LayoutDetector(start, table, options).Fit(omissions);
}

Result<CsvLayout> InferCsvLayout(const CsvStart& start, const Schema& so_far, const FileOptions& options) {
  return LayoutDetector(start, so_far, options).Infer();
}

}  // namespace lechwe
