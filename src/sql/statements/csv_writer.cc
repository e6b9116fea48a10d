#include "sql/statements/csv_writer.h"

#include <algorithm>
#include <charconv>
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

template <class T>
void AppendInteger(T value, Buffer& out) {
  constexpr size_t kMostDigits = 40;
  char* begin = out.Extend(kMostDigits);
  out.Resize(std::to_chars(begin, begin + kMostDigits, value).ptr - out.data());
}

}  // namespace

CsvWriter::CsvWriter(syntax::CsvFormat format, File& file) : format_(std::move(format)), file_(file) {
  for (const char byte : format_.separator + "\"\r\n") special_[static_cast<uint8_t>(byte)] = true;
  numbers_are_plain_ =
      (format_.separator + format_.null_text).find_first_of("-0123456789") == std::string::npos;
}

Status CsvWriter::Begin(std::span<const ResultColumn> columns) {
  for (const ResultColumn& column : columns) types_.push_back(column.type);
  if (!format_.header) return {};
  for (const ResultColumn& column : columns) {
    AddText(column.name);
    text_.Append(&column == &columns.back() ? format_.line_end : format_.separator);
  }
  return Flush();
}

Status CsvWriter::Write(const RowBatch& rows) {
  for (size_t row = 0; row < rows.front().size(); ++row) {
    // Readers skip a row of empty fields.
    if (format_.null_text.empty() &&
        std::ranges::all_of(rows, [&](const Column& column) { return column.IsNull(row); })) {
      text_.Append(kEscapedNull);
    }
    for (size_t index = 0; index < rows.size(); ++index) {
      AddValue(types_[index], rows[index], row);
      text_.Append(index + 1 == rows.size() ? format_.line_end : format_.separator);
    }
  }
  rows_ += rows.front().size();
  return Flush();
}

void CsvWriter::AddValue(const Type& type, const Column& column, size_t row) {
  if (column.IsNull(row)) {
    text_.Append(format_.null_text);
  } else if (type.is_text()) {
    AddText(column.At<std::string_view>(row));
  } else if (type.kind == TypeKind::kVarbinary) {
    AddText(EscapeBytes(column.At<std::string_view>(row)));
  } else if (type.is_integer() && numbers_are_plain_) {
    VisitLayout(column.layout(), [&]<class T>() {
      if constexpr (!kIsBytes<T> && !std::is_floating_point_v<T>) AppendInteger(column.At<T>(row), text_);
    });
  } else {
    AddText(FormatValue(type, column.ValueAt(row)));
  }
}

bool CsvWriter::NeedsQuotes(std::string_view text) const {
  // Bare, these would be read as NULL, trimmed, or dropped as a byte order mark.
  if (text.empty() || text == kEscapedNull || text == format_.null_text ||
      TrimSpaces(text).size() != text.size() || text.starts_with("\xEF\xBB\xBF")) {
    return true;
  }
  return std::ranges::any_of(text, [&](char byte) { return special_[static_cast<uint8_t>(byte)]; });
}

void CsvWriter::AddText(std::string_view text) {
  if (!NeedsQuotes(text)) {
    text_.Append(text);
    return;
  }
  text_.AppendFixed('"');
  for (const char byte : text) {
    if (byte == '"') text_.AppendFixed('"');
    text_.AppendFixed(byte);
  }
  text_.AppendFixed('"');
}

Status CsvWriter::Flush() {
  TRY(file_.Append(text_.view()));
  text_.Clear();
  return {};
}

}  // namespace lechwe
