#include "text/csv_sample.h"

#include <algorithm>
#include <map>

#include "schema/parse_value.h"
#include "text/options.h"

namespace lechwe {
namespace {

constexpr size_t kSampleRecords = 100;

}  // namespace

size_t SampleRecord::UsedWidth() const {
  size_t width = fields.size();
  while (width > 0 && fields[width - 1].empty()) --width;
  return width;
}

CsvSample::CsvSample(std::string_view start, size_t from, bool ends_file, const CsvDialect& dialect)
    : dialect(dialect) {
  const std::string_view text = start.substr(from);
  CsvSplitter splitter(text, dialect);
  std::vector<Field> fields(kMaxFileColumns + 2);  // A separator may end the row; one more shows the excess.
  std::map<size_t, size_t> records_by_width;
  bool after_gap = false;
  while (!splitter.done() && records.size() < kSampleRecords) {
    const CsvRecord split = splitter.Next(fields.data(), 1, fields.size());
    if (splitter.done() && !ends_file && !records.empty()) break;
    SampleRecord record{.begin = from + split.span.begin,
                        .next = from + splitter.position(),
                        .padded = split.fields > 1,
                        .malformed = split.fault != QuoteFault::kNone,
                        .after_gap = after_gap};
    const size_t count = std::min(split.fields, fields.size());
    bool quoted = false;
    for (size_t index = 0; index < count; ++index) {
      const Field& field = fields[index];
      record.filled += record.fields.emplace_back(TrimSpaces(field.text())).empty() ? 0 : 1;
      quoted |= field.kind == FieldKind::kQuoted;
      const bool may_lack_space =
          index == 0 || field.kind == FieldKind::kQuoted || (index + 1 == count && field.size == 0);
      record.padded &= may_lack_space || field.text().starts_with(' ');
    }
    const std::string_view raw = text.substr(split.span.begin, split.span.end - split.span.begin);
    record.padded &= raw.contains(std::string{dialect.separator, ' '});
    after_gap = record.filled == 0 && !quoted;
    if (after_gap) continue;
    if (count > 1 && !record.malformed) ++records_by_width[count];
    records.push_back(std::move(record));
  }
  for (const auto [each_width, count] : records_by_width) {
    if (count < agreeing) continue;
    width = each_width;
    agreeing = count;
  }
}

}  // namespace lechwe
