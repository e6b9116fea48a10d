#include "sql/statements/json_formatter.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <set>

#include "sql/statements/csv_writer.h"

namespace lechwe {
namespace {

void AppendString(std::string_view text, std::string& out) {
  const auto is_special = [](char c) {
    return c == '"' || c == '\\' || c == 0x7f || static_cast<uint8_t>(c) < ' ';
  };
  out += '"';
  for (auto start = text.begin();;) {
    const auto special = std::find_if(start, text.end(), is_special);
    out += std::string_view(start, special);
    if (special == text.end()) break;
    if (*special == '"' || *special == '\\' || *special == '\n') {
      out += {'\\', *special == '\n' ? 'n' : *special};
    } else {
      out += std::format("\\u{:04X}", static_cast<uint8_t>(*special));
    }
    start = special + 1;
  }
  out += '"';
}

void AppendValue(const Type& type, const Column& column, size_t row, std::string& out) {
  if (column.IsNull(row)) {
    out += "null";
  } else if (type.is_text()) {
    AppendString(column.At<std::string_view>(row), out);
  } else if (type.kind == TypeKind::kVarbinary) {
    AppendString(EscapeBytes(column.At<std::string_view>(row)), out);
  } else if (type.kind == TypeKind::kBoolean) {
    out += column.At<int8_t>(row) != 0 ? "true" : "false";
  } else {
    const Value value = column.ValueAt(row);
    const bool bare = IsFloatLayout(column.layout()) ? std::isfinite(ValueAs<double>(value))
                                                     : type.kind <= TypeKind::kDecimal;
    if (!bare) out += '"';
    AppendValueText(type, value, out);
    if (!bare) out += '"';
  }
}

}  // namespace

// Readers keep one value of a repeated key, so a repeated name gets a number that no column has.
JsonFormatter::JsonFormatter(std::span<const ResultColumn> columns) {
  std::set<std::string> taken;
  for (const ResultColumn& column : columns) taken.insert(column.name);
  std::set<std::string_view> seen;
  for (const ResultColumn& column : columns) {
    std::string name = column.name;
    if (!seen.insert(column.name).second) {
      for (int n = 2; !taken.insert(name).second; ++n) name = std::format("{}_{}", column.name, n);
    }
    std::string key = keys_.empty() ? "{" : ",";
    AppendString(name, key);
    keys_.push_back(key + ":");
    types_.push_back(column.type);
  }
}

void JsonFormatter::AppendRow(const RowBatch& rows, size_t row, std::string& out) const {
  for (size_t index = 0; index < rows.size(); ++index) {
    out += keys_[index];
    AppendValue(types_[index], rows[index], row, out);
  }
  out += '}';
}

}  // namespace lechwe
