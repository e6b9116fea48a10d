#include "cli/result_printer.h"

#include <algorithm>
#include <format>
#include <optional>
#include <utility>

#include "cli/display_text.h"
#include "sql/statements/csv_writer.h"
#include "sql/statements/json_formatter.h"

namespace lechwe {
namespace {

constexpr size_t kWriteBytes = size_t{64} << 10;

bool IsNumber(const Type& type) { return type.kind <= TypeKind::kDecimal; }

// For values that are neither text nor binary, and so need no escaping.
void AppendScalar(const Type& type, const Column& column, size_t row, std::string& out) {
  AppendValueText(type, column.ValueAt(row), out);
}

void AppendHex(std::string_view bytes, std::string& out) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  for (const char c : bytes) {
    out += kDigits[static_cast<uint8_t>(c) / 16];
    out += kDigits[static_cast<uint8_t>(c) % 16];
  }
}

// Appends `text`, with `escape(c)` called in place of each byte that `is_special`.
void AppendEscaped(std::string_view text, std::string& out, auto is_special, auto escape) {
  for (auto start = text.begin();;) {
    const auto special = std::find_if(start, text.end(), is_special);
    out += std::string_view(start, special);
    if (special == text.end()) return;
    escape(*special);
    start = special + 1;
  }
}

// Appends a value for people to read, and returns its width.
size_t AppendDisplayValue(const Type& type, const Column& column, size_t row, std::string& out) {
  const size_t start = out.size();
  if (column.IsNull(row) || column.layout() != Layout::kBytes) {
    AppendScalar(type, column, row, out);
  } else if (type.is_text()) {
    return AppendDisplayText(column.At<std::string_view>(row), out);
  } else {
    out += "0x";
    AppendHex(column.At<std::string_view>(row), out);
  }
  return out.size() - start;
}

// Holds back a block of rows, to learn how wide its columns must be. Columns never narrow; a block that
// widens them starts under a new header.
class TablePrinter final : public ResultPrinter {
 public:
  using ResultPrinter::ResultPrinter;

 private:
  static constexpr size_t kBlockRows = 10'000;
  static constexpr size_t kBlockBytes = size_t{16} << 20;
  // A longer value sticks out, so that it does not pad every other row to its length.
  static constexpr size_t kMaxPaddedWidth = 256;

  struct Cell {
    size_t bytes;
    size_t width;
  };

  void AppendHeader(std::string& /*out*/) override {
    for (const ResultColumn& column : columns()) {
      names_.emplace_back();
      name_widths_.push_back(AppendDisplayText(column.name, names_.back()));
      widths_.push_back(std::min(name_widths_.back(), kMaxPaddedWidth));
    }
  }

  void AppendRow(const RowBatch& batch, size_t row, uint64_t /*number*/, std::string& out) override {
    if (cells_.size() >= kBlockRows * batch.size() || text_.size() >= kBlockBytes) AppendBlock(out);
    for (size_t i = 0; i < batch.size(); ++i) {
      const size_t start = text_.size();
      const size_t width = AppendDisplayValue(columns()[i].type, batch[i], row, text_);
      cells_.push_back({text_.size() - start, width});
      widths_[i] = std::max(widths_[i], std::min(width, kMaxPaddedWidth));
    }
  }

  void AppendFooter(std::string& out) override {
    const bool has_rows = !cells_.empty();
    AppendBlock(out);
    if (has_rows) out += border_;
  }

  void AppendBlock(std::string& out) {
    std::string border = "+";
    for (const size_t width : widths_) border += std::string(width + 2, '-') + "+";
    border += '\n';
    if (border != border_) {
      border_ = border;
      out += border_;
      for (size_t i = 0; i < names_.size(); ++i) AppendCell(i, names_[i], name_widths_[i], false, out);
      out += border_;
    }
    std::string_view text = text_;
    for (size_t i = 0; const Cell& cell : cells_) {
      AppendCell(i, text.substr(0, cell.bytes), cell.width, IsNumber(columns()[i].type), out);
      text.remove_prefix(cell.bytes);
      if (++i == widths_.size()) i = 0;
    }
    cells_.clear();
    text_.clear();
  }

  void AppendCell(size_t column, std::string_view text, size_t width, bool right, std::string& out) const {
    const size_t padding = widths_[column] - std::min(width, widths_[column]);
    out += '|';
    out.append(right ? padding + 1 : 1, ' ').append(text).append(right ? 1 : padding + 1, ' ');
    if (column + 1 == widths_.size()) out += "|\n";
  }

  std::vector<std::string> names_;
  std::vector<size_t> name_widths_;
  std::vector<size_t> widths_;
  std::string border_;  // As last printed.
  std::vector<Cell> cells_;
  std::string text_;  // Of cells_, end to end.
};

class VerticalPrinter final : public ResultPrinter {
 public:
  using ResultPrinter::ResultPrinter;

 private:
  void AppendHeader(std::string& /*out*/) override {
    std::vector<size_t> widths;
    for (const ResultColumn& column : columns()) {
      widths.push_back(AppendDisplayText(column.name + ": ", labels_.emplace_back()));
      label_width_ = std::max(label_width_, widths.back());
    }
    for (size_t i = 0; i < labels_.size(); ++i) labels_[i].insert(0, label_width_ - widths[i], ' ');
  }

  void AppendRow(const RowBatch& batch, size_t row, uint64_t number, std::string& out) override {
    out += std::format("{0} {1}. row {0}\n", "***************************", number);
    for (size_t i = 0; i < batch.size(); ++i) {
      out += labels_[i];
      // Lines stay lines, so that SHOW CREATE TABLE and plans can be read and copied.
      if (columns()[i].type.is_text() && !batch[i].IsNull(row)) {
        out += DisplayLines(batch[i].At<std::string_view>(row));
      } else {
        AppendDisplayValue(columns()[i].type, batch[i], row, out);
      }
      out += '\n';
    }
  }

  std::vector<std::string> labels_;
  size_t label_width_ = 0;
};

class TsvPrinter final : public ResultPrinter {
 public:
  using ResultPrinter::ResultPrinter;

 private:
  // What follows the backslash in the escape for `c`, or zero if it needs none.
  static char EscapeLetter(char c) {
    switch (c) {
      case '\0': return '0';
      case '\t': return 't';
      case '\n': return 'n';
      case '\\': return '\\';
      default: return 0;
    }
  }

  void AppendRow(const RowBatch& batch, size_t row, uint64_t /*number*/, std::string& out) override {
    for (size_t i = 0; i < batch.size(); ++i) {
      if (i > 0) out += '\t';
      if (batch[i].IsNull(row) || batch[i].layout() != Layout::kBytes) {
        AppendScalar(columns()[i].type, batch[i], row, out);
      } else {
        AppendEscaped(
            batch[i].At<std::string_view>(row), out, [](char c) { return EscapeLetter(c) != 0; },
            [&](char c) { out += {'\\', EscapeLetter(c)}; });
      }
    }
    out += '\n';
  }
};

class CsvPrinter final : public ResultPrinter {
 public:
  using ResultPrinter::ResultPrinter;

 private:
  void AppendHeader(std::string& out) override { formatter_.AppendHeader(columns(), out); }

  void AppendRow(const RowBatch& batch, size_t row, uint64_t /*number*/, std::string& out) override {
    formatter_.AppendRow(batch, row, out);
  }

  CsvFormatter formatter_{syntax::CsvFormat()};
};

class JsonPrinter final : public ResultPrinter {
 public:
  using ResultPrinter::ResultPrinter;

 private:
  void AppendHeader(std::string& out) override {
    formatter_.emplace(columns());
    out += '[';
  }

  void AppendRow(const RowBatch& batch, size_t row, uint64_t number, std::string& out) override {
    if (number > 1) out += ",\n";
    formatter_->AppendRow(batch, row, out);
  }

  void AppendFooter(std::string& out) override { out += "]\n"; }

  std::optional<JsonFormatter> formatter_;
};

}  // namespace

Status ResultPrinter::Begin(std::span<const ResultColumn> columns) {
  columns_.assign(columns.begin(), columns.end());
  begun_ = true;
  AppendHeader(unwritten_);
  return {};
}

Status ResultPrinter::Write(const RowBatch& rows) {
  for (size_t row = 0; row < rows.front().size(); ++row) {
    AppendRow(rows, row, ++rows_, unwritten_);
    if (unwritten_.size() >= kWriteBytes) TRY(Flush());
  }
  return {};
}

Status ResultPrinter::Finish() {
  if (!begun_) return {};
  AppendFooter(unwritten_);
  return Flush();
}

Status ResultPrinter::Flush() {
  TRY(destination_(unwritten_));
  unwritten_.clear();
  return {};
}

std::unique_ptr<ResultPrinter> MakeResultPrinter(ResultFormat format,
                                                 ResultPrinter::Destination destination) {
  switch (format) {
    case ResultFormat::kTable: return std::make_unique<TablePrinter>(std::move(destination));
    case ResultFormat::kVertical: return std::make_unique<VerticalPrinter>(std::move(destination));
    case ResultFormat::kTsv: return std::make_unique<TsvPrinter>(std::move(destination));
    case ResultFormat::kCsv: return std::make_unique<CsvPrinter>(std::move(destination));
    case ResultFormat::kJson: return std::make_unique<JsonPrinter>(std::move(destination));
  }
  std::unreachable();
}

}  // namespace lechwe
