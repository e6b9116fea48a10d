#include "sql/files/text_rows.h"

#include <algorithm>

#include "base/utf8.h"

namespace lechwe {
namespace {

// What a table would refuse. DuckDB takes all text to be UTF-8.
void CheckBytes(const Type& type, const Column& column, size_t first, const OptionWords& words,
                std::vector<FieldFault>& faults) {
  const bool may_be_invalid = type.is_text() && !IsUtf8(column.bytes().substr(column.offsets()[first]));
  for (size_t row = first; row < column.size(); ++row) {
    const auto text = column.At<std::string_view>(row);
    const bool starts_within_character = !text.empty() && (text.front() & 0xC0) == 0x80;
    if (type.is_text() && (may_be_invalid || starts_within_character) && !IsUtf8(text)) {
      faults.push_back({row - first, std::format("{} is not UTF-8 (name the file's encoding with {})",
                                                 QuoteForMessage(text), words.encoding)});
    } else if (type.length < kMaxVarcharLength && text.size() > type.length) {
      faults.push_back(
          {row - first, std::format("{} is too long for {}", QuoteForMessage(text), type.ToString())});
    }
  }
}

// A type that the user chose may round, but one that was guessed may not.
void CheckScale(const Type& type, std::span<const Field> fields, const Spelling& spelling,
                std::vector<FieldFault>& faults) {
  std::string scratch;
  for (size_t row = 0; row < fields.size(); ++row) {
    const std::optional<NumberText> number = SplitNumber(spelling.StandardNumber(fields[row], scratch));
    if (!number || std::ssize(number->fraction) - number->exponent.value_or(0) <= type.scale) continue;
    faults.push_back({row, std::format("{} has more digits than {} keeps",
                                       QuoteForMessage(fields[row].text()), type.ToString())});
  }
}

}  // namespace

TextRows::TextRows(const TextTable& table, const ReadOptions& options, std::span<const size_t> wanted)
    : table_(table), options_(options), spelling_(options.text) {
  const auto append_nulls = [](size_t rows, Column& out) {
    while (rows-- > 0) out.AppendNull();
  };
  for (const size_t position : wanted) {
    if (position >= table.schema().columns.size()) continue;
    builders_.try_emplace(position, table.schema().columns[position], spelling_, append_nulls);
  }
}

void TextRows::Begin(const TextChunk& chunk, const TextFormat& format) {
  chunk_ = &chunk;
  format_ = &format;
  reader_ = format.NewReader(chunk.text.view(), chunk.ends_file);
  matched_names_ = 0;
  sources_.assign(table_.schema().columns.size(), std::nullopt);
}

Result<size_t> TextRows::Read(size_t most_rows) {
  for (auto& [position, builder] : builders_) builder.column().Truncate(0);
  size_t rows = 0;
  std::vector<BadRow> bad;
  while (!reader_->done() && rows + RecordBlock::kMaxRows <= most_rows) {
    const RecordBlock& block = reader_->Read(bad);
    if (auto fault = MatchNames(block)) bad.push_back(*std::move(fault));
    for (auto& [position, builder] : builders_) {
      if (auto fault = Convert(block, position, builder)) bad.push_back(*std::move(fault));
    }
    if (!bad.empty()) {
      return FailAtRow(*chunk_, *format_,
                       *std::ranges::min_element(bad, {}, [](const BadRow& row) { return row.span.begin; }));
    }
    rows += block.rows;
  }
  if (reader_->done()) reader_.reset();
  return rows;
}

std::optional<BadRow> TextRows::MatchNames(const RecordBlock& block) {
  for (; matched_names_ < reader_->names().size(); ++matched_names_) {
    const std::string& name = reader_->names()[matched_names_];
    if (const std::optional<size_t> position = table_.schema().Find(name)) {
      sources_[*position] = matched_names_;
    } else if (!options_.text.ignore_extra_columns && !IsPathColumn(options_, name)) {
      const std::span<const Field> fields = block.column(matched_names_);
      const auto first =
          std::ranges::find_if(fields, [](const Field& field) { return field.kind != FieldKind::kAbsent; });
      if (first == fields.end()) continue;  // Its record is a bad one already.
      return BadRow{block.spans[first - fields.begin()], "",
                    std::format(R"(the sample had no column {} (raise "auto_detect_sample_rows" or )"
                                R"("auto_detect_sample_files", give "schema", or pass {}))",
                                QuoteForMessage(name), options_.text.words.ignore_extra_columns)};
    }
  }
  return std::nullopt;
}

std::optional<BadRow> TextRows::Convert(const RecordBlock& block, size_t position, ColumnBuilder& builder) {
  if (!sources_[position]) {
    builder.AppendAbsent(block.rows);
    return std::nullopt;
  }
  const ColumnSchema& column = table_.schema().columns[position];
  const std::span<const Field> fields = block.column(*sources_[position]);
  const size_t first = builder.column().size();
  std::vector<FieldFault> faults;
  builder.Append(fields, faults);
  const bool is_bytes = column.type.layout() == Layout::kBytes;
  const bool is_guessed = table_.IsGuessed(position) && !is_bytes;
  if (is_bytes) CheckBytes(column.type, builder.column(), first, options_.text.words, faults);
  if (is_guessed && column.type.kind == TypeKind::kDecimal)
    CheckScale(column.type, fields, spelling_, faults);
  if (faults.empty()) return std::nullopt;
  BadRow bad{block.spans[faults.front().row], column.name, std::move(faults.front().reason)};
  if (is_guessed) {
    bad.reason += R"(; the type was found from a sample: raise "auto_detect_sample_rows" or )"
                  R"("auto_detect_sample_files", or give "schema")";
  } else if (!is_bytes && options_.text.header == false && chunk_->first_line == 1 && bad.span.begin == 0) {
    bad.reason += R"( (if this line is a header, set "csv.skip_header" = "1"))";
  }
  return bad;
}

}  // namespace lechwe
