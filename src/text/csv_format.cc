#include "text/csv_format.h"

#include <algorithm>
#include <format>

#include "schema/parse_value.h"

namespace lechwe {
namespace {

class CsvReader final : public RecordReader {
 public:
  CsvReader(std::string_view text, const CsvLayout& layout, const FileOptions& options)
      : text_(text),
        layout_(layout),
        options_(options),
        full_width_(layout.names.size() + layout.trailing_fields),
        splitter_(text, layout.dialect) {
    block_.fields.resize(full_width_ * RecordBlock::kMaxRows);
  }

  bool done() const override { return splitter_.done(); }
  std::span<const std::string> names() const override { return layout_.names; }

  const RecordBlock& Read(std::vector<BadRow>& bad) override {
    splitter_.ReleaseFields();
    block_.rows = 0;
    for (size_t taken = 0; taken < RecordBlock::kMaxRows && !done(); ++taken) {
      const CsvRecord record = splitter_.Next(&block_.at(0, block_.rows), RecordBlock::kMaxRows, full_width_);
      if (IsEmpty(record)) {
        // Only a row of the right width could have been meant as NULLs.
        if (record.fields == full_width_) ++omissions_.empty_rows;
      } else if (record.fault == QuoteFault::kNone && HasRightWidth(record)) {
        block_.spans[block_.rows++] = record.span;
      } else {
        bad.push_back(Describe(record));
      }
    }
    if (layout_.padded || options_.trim || !options_.null_texts.empty()) {
      for (size_t column = 0; column < layout_.names.size(); ++column) {
        for (size_t row = 0; row < block_.rows; ++row) ApplyOptions(block_.at(column, row), column);
      }
    }
    return block_;
  }

 private:
  bool IsEmpty(const CsvRecord& record) const {
    const char separator = layout_.dialect.separator;
    // Beside separators, or in a file of one column, spaces are a value.
    const bool spaces_count = record.fields == full_width_ && !layout_.padded && !options_.trim;
    return std::all_of(text_.begin() + record.span.begin, text_.begin() + record.span.end,
                       [&](char c) { return c == separator || (!spaces_count && (c == ' ' || c == '\t')); });
  }

  bool IsBlank(size_t column) { return TrimSpaces(block_.at(column, block_.rows).text()).empty(); }

  bool HasRightWidth(const CsvRecord& record) {
    const size_t width = layout_.names.size();
    if (layout_.fills_short_rows && record.fields <= width) {
      for (size_t column = record.fields; column < width; ++column) {
        block_.at(column, block_.rows) = {.kind = FieldKind::kNull};
      }
      return true;
    }
    if (record.fields != full_width_) {
      // Where rows end in a separator, one that is a field short also has `width` fields.
      return record.fields == width && !IsBlank(width - 1);
    }
    for (size_t column = width; column < full_width_; ++column) {
      if (!IsBlank(column)) return false;
    }
    return true;
  }

  BadRow Describe(const CsvRecord& record) {
    const size_t width = layout_.names.size();
    const auto name = [&](size_t field) {
      return field < width && !layout_.names[field].empty() ? layout_.names[field]
                                                            : std::to_string(field + 1);
    };
    if (record.fault == QuoteFault::kNeverClosed) {
      return {record.span, name(record.faulty_field),
              std::format("a quote opens here and never closes (if quotes are ordinary text, pass {})",
                          options_.words.no_quote),
              true};
    }
    if (record.fault == QuoteFault::kTextAfterQuote) {
      return {record.span, name(record.faulty_field),
              std::format("text follows the closing quote (double a quote within quotes, or pass {})",
                          options_.words.no_quote)};
    }
    const bool ends_in_separator = text_[record.span.end - 1] == layout_.dialect.separator;
    const size_t found = record.fields - (layout_.trailing_fields > 0 && ends_in_separator ? 1 : 0);
    return {record.span, name(std::min(found, width)),
            std::format("expected {} field{} separated by {}, but found {}", width, width == 1 ? "" : "s",
                        QuoteForMessage({&layout_.dialect.separator, 1}),
                        found == width ? record.fields : found)};
  }

  void ApplyOptions(Field& field, size_t column) const {
    if (field.kind != FieldKind::kBare) return;
    std::string_view text = field.text();
    if (layout_.padded && column > 0 && text.starts_with(' ')) text.remove_prefix(1);
    if (options_.trim) text = TrimSpaces(text);
    field = Field::Of(text, options_.null_texts.empty() ? FieldKind::kBare : FieldKind::kQuoted);
    if (std::ranges::contains(options_.null_texts, text)) field = {.kind = FieldKind::kNull};
  }

  std::string_view text_;
  const CsvLayout& layout_;
  const FileOptions& options_;
  size_t full_width_;
  CsvSplitter splitter_;
  RecordBlock block_;
};

class CsvFormat final : public TextFormat {
 public:
  CsvFormat(CsvLayout layout, const FileOptions& options) : layout_(std::move(layout)), options_(options) {}

  char newline() const override { return layout_.dialect.newline; }
  size_t WholeRecords(std::string_view text) const override { return WholeCsvRecords(text, layout_.dialect); }
  std::unique_ptr<RecordReader> NewReader(std::string_view text, bool /*ends_file*/) const override {
    return std::make_unique<CsvReader>(text, layout_, options_);
  }

 private:
  CsvLayout layout_;
  const FileOptions& options_;
};

}  // namespace

std::unique_ptr<TextFormat> NewCsvFormat(CsvLayout layout, const FileOptions& options) {
  return std::make_unique<CsvFormat>(std::move(layout), options);
}

}  // namespace lechwe
