#include "sql/statements/csv_writer.h"

#include <algorithm>
#include <utility>

#include "schema/parse_value.h"

namespace lechwe {
namespace {

constexpr std::string_view kEscapedNull = "\\N";

// Keeps the file valid text: \xHH for each byte that is not printable ASCII, and for the backslash.
std::string EscapeBytes(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '\\') {
      text += byte;
    } else {
      text += std::format("\\x{:02X}", static_cast<uint8_t>(byte));
    }
  }
  return text;
}

}  // namespace

CsvFormatter::CsvFormatter(syntax::CsvFormat format) : format_(std::move(format)) {
  for (const char byte : format_.separator + "\"\r\n") special_[static_cast<uint8_t>(byte)] = true;
}

void CsvFormatter::AppendHeader(std::span<const ResultColumn> columns, std::string& out) {
  for (const ResultColumn& column : columns) types_.push_back(column.type);
  if (!format_.header) return;
  for (const ResultColumn& column : columns) {
    AppendText(column.name, out);
    out += &column == &columns.back() ? format_.line_end : format_.separator;
  }
}

void CsvFormatter::AppendRow(const RowBatch& rows, size_t row, std::string& out) const {
  // Readers skip a row of empty fields.
  if (format_.null_text.empty() &&
      std::ranges::all_of(rows, [&](const Column& column) { return column.IsNull(row); })) {
    out += kEscapedNull;
  }
  for (size_t index = 0; index < rows.size(); ++index) {
    AppendValue(types_[index], rows[index], row, out);
    out += index + 1 == rows.size() ? format_.line_end : format_.separator;
  }
}

void CsvFormatter::AppendValue(const Type& type, const Column& column, size_t row, std::string& out) const {
  if (column.IsNull(row)) {
    out += format_.null_text;
  } else if (type.is_text()) {
    AppendText(column.At<std::string_view>(row), out);
  } else if (type.kind == TypeKind::kVarbinary) {
    AppendText(EscapeBytes(column.At<std::string_view>(row)), out);
  } else {
    const size_t start = out.size();
    AppendValueText(type, column.ValueAt(row), out);
    if (NeedsQuotes(std::string_view(out).substr(start))) out.insert(start, 1, '"').push_back('"');
  }
}

bool CsvFormatter::NeedsQuotes(std::string_view text) const {
  // Bare, these would be read as NULL, trimmed, or dropped as a byte order mark.
  if (text.empty() || text == kEscapedNull || text == format_.null_text ||
      TrimSpaces(text).size() != text.size() || text.starts_with("\xEF\xBB\xBF")) {
    return true;
  }
  return std::ranges::any_of(text, [&](char byte) { return special_[static_cast<uint8_t>(byte)]; });
}

void CsvFormatter::AppendText(std::string_view text, std::string& out) const {
  if (!NeedsQuotes(text)) {
    out += text;
    return;
  }
  out += '"';
  for (const char byte : text) {
    if (byte == '"') out += '"';
    out += byte;
  }
  out += '"';
}

Status CsvWriter::Begin(std::span<const ResultColumn> columns) {
  formatter_.AppendHeader(columns, text_);
  return file_.Append(text_);
}

Status CsvWriter::Write(const RowBatch& rows) {
  text_.clear();
  for (size_t row = 0; row < rows.front().size(); ++row) formatter_.AppendRow(rows, row, text_);
  rows_ += rows.front().size();
  return file_.Append(text_);
}

}  // namespace lechwe
