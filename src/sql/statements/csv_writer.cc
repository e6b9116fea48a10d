#include "sql/statements/csv_writer.h"

#include <algorithm>
#include <latch>
#include <utility>

#include "schema/parse_value.h"

namespace lechwe {
namespace {

constexpr std::string_view kEscapedNull = "\\N";
// Every byte of a number or a date, nan and inf included.
constexpr std::string_view kNumberBytes = "0123456789+-.: aefin";
// Fewer are not worth waking a thread.
constexpr size_t kRowsForThread = 1024;

}  // namespace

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

CsvFormatter::CsvFormatter(syntax::CsvFormat format) : format_(std::move(format)) {
  for (const char byte : format_.separator + "\"\r\n") special_[static_cast<uint8_t>(byte)] = true;
  numbers_are_plain_ =
      format_.quoting != syntax::Quoting::kAlways &&
      (format_.separator + format_.line_end + format_.null_text).find_first_of(kNumberBytes) ==
          std::string::npos;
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
    for (const char byte : index + 1 == rows.size() ? format_.line_end : format_.separator) out += byte;
  }
}

void CsvFormatter::AppendValue(const Type& type, const Column& column, size_t row, std::string& out) const {
  if (column.IsNull(row)) {
    out += format_.null_text;
  } else if (type.is_text()) {
    AppendText(column.At<std::string_view>(row), out);
  } else if (type.kind == TypeKind::kVarbinary) {
    AppendText(EscapeBytes(column.At<std::string_view>(row)), out);
  } else if (numbers_are_plain_) {
    AppendValueText(type, column.ValueAt(row), out);
  } else {
    AppendText(FormatValue(type, column.ValueAt(row)), out);
  }
}

bool CsvFormatter::CanHold(std::string_view text) const {
  if (format_.quoting != syntax::Quoting::kNever) return true;
  // A part of a longer mark would join the mark that follows.
  const auto is_confused_with = [&](std::string_view mark) {
    return mark.size() == 1 ? text.contains(mark) : std::string(text).append(mark).find(mark) < text.size();
  };
  return text != format_.null_text && !text.contains('\n') && !text.contains('\r') &&
         !is_confused_with(format_.separator) && !is_confused_with(format_.line_end);
}

std::optional<size_t> CsvFormatter::FindUnwritable(const RowBatch& rows, size_t row) const {
  if (format_.quoting != syntax::Quoting::kNever) return std::nullopt;
  bool is_blank = true;  // Readers skip such a row.
  for (size_t index = 0; index < rows.size(); ++index) {
    const Type& type = types_[index];
    const Column& column = rows[index];
    const bool is_bytes = column.layout() == Layout::kBytes;
    is_blank = is_blank && is_bytes && !column.IsNull(row) && column.At<std::string_view>(row).empty();
    if (column.IsNull(row) || (!is_bytes && numbers_are_plain_)) continue;
    const bool fits = type.is_text() ? CanHold(column.At<std::string_view>(row))
                      : is_bytes     ? CanHold(EscapeBytes(column.At<std::string_view>(row)))
                                     : CanHold(FormatValue(type, column.ValueAt(row)));
    if (!fits) return index;
  }
  return is_blank ? std::optional<size_t>(0) : std::nullopt;
}

bool CsvFormatter::NeedsQuotes(std::string_view text) const {
  if (format_.quoting != syntax::Quoting::kWhereNeeded) return format_.quoting == syntax::Quoting::kAlways;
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
  out += format_.quote;
  for (const char byte : text) {
    if (byte == format_.quote || byte == format_.escape) out += format_.escape;
    out += byte;
  }
  out += format_.quote;
}

Status CsvWriter::Begin(std::span<const ResultColumn> columns) {
  std::string header;
  formatter_.AppendHeader(columns, header);
  return file_.Append(header);
}

Status CsvWriter::Write(const RowBatch& rows) {
  const size_t count = rows.front().size();
  const size_t parts = std::clamp<size_t>(count / kRowsForThread, 1, texts_.size());
  std::latch formatted(static_cast<ptrdiff_t>(parts));
  const auto format = [&](size_t part) {
    // On this thread's stack, since neighbours in texts_ share a cache line.
    std::string text = std::move(texts_[part]);
    text.clear();
    const size_t end = count * (part + 1) / parts;
    for (size_t row = count * part / parts; row < end; ++row) formatter_.AppendRow(rows, row, text);
    texts_[part] = std::move(text);
    formatted.count_down();
  };
  for (size_t part = 1; part < parts; ++part) executor_.Submit([&format, part] { format(part); });
  format(0);
  formatted.wait();
  for (size_t part = 0; part < parts; ++part) TRY(file_.Append(texts_[part]));
  rows_ += count;
  return {};
}

}  // namespace lechwe
