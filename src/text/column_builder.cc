#include "text/column_builder.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "text/quick_parse.h"

namespace lechwe {
namespace {

// Exports write a byte of a VARBINARY value as \xHH unless it is printable. Returns the size written.
size_t DecodeHexEscapes(std::string_view text, char* out) {
  constexpr size_t kEscapeSize = 4;
  size_t size = 0;
  while (!text.empty()) {
    uint8_t byte = 0;
    const bool escaped = text.size() >= kEscapeSize && text.starts_with("\\x") &&
                         std::from_chars(&text[2], &text[2] + 2, byte, 16).ptr == &text[2] + 2;
    out[size++] = escaped ? static_cast<char>(byte) : text.front();
    text.remove_prefix(escaped ? kEscapeSize : 1);
  }
  return size;
}

}  // namespace

ColumnBuilder::ColumnBuilder(const ColumnSchema& schema, const Spelling& spelling,
                             AppendDefaults append_defaults)
    : schema_(schema),
      spelling_(spelling),
      append_defaults_(std::move(append_defaults)),
      parser_(schema.type),
      column_(schema.type.layout()) {
  if (!IsIntegerLayout(column_.layout())) return;
  const auto [least, greatest] = schema.type.Limits();
  least_ = static_cast<int64_t>(std::max<Int128>(least, INT64_MIN));
  greatest_ = static_cast<int64_t>(std::min<Int128>(greatest, INT64_MAX));
}

void ColumnBuilder::Append(std::span<const Field> fields, std::vector<FieldFault>& faults) {
  VisitLayout(column_.layout(), [&]<class T>() {
    if constexpr (kIsBytes<T>) {
      AppendBytes(fields);
    } else {
      AppendFixed<T>(fields, faults);
    }
  });
}

void ColumnBuilder::AppendAbsent(size_t rows) { append_defaults_(rows, column_); }

template <class T>
void ColumnBuilder::AppendFixed(std::span<const Field> fields, std::vector<FieldFault>& faults) {
  const Type& type = schema_.type;
  const bool standard = spelling_.IsStandardFor(type);
  if constexpr (!std::is_floating_point_v<T>) {
    if (type.is_integer()) {
      return AppendWith<T>(fields, faults, [](auto text, auto& out) { return QuickInteger(text, out); });
    }
    if (type.kind == TypeKind::kDecimal) {
      return AppendWith<T>(fields, faults,
                           [scale = type.scale, mark = spelling_.decimal_mark()](auto text, auto& out) {
                             return QuickDecimal(text, scale, mark, out);
                           });
    }
  }
  if constexpr (std::is_same_v<T, int32_t>) {
    if (standard) {
      return AppendWith<T>(fields, faults, [](auto text, auto& out) { return QuickDate(text, out); });
    }
  }
  if constexpr (std::is_same_v<T, int64_t>) {
    if (standard) {
      return AppendWith<T>(fields, faults, [](auto text, auto& out) { return QuickDateTime(text, out); });
    }
  }
  AppendWith<T>(fields, faults, [](auto /*text*/, auto& /*out*/) { return false; });
}

template <class T>
void ColumnBuilder::AppendWith(std::span<const Field> fields, std::vector<FieldFault>& faults,
                               auto quick_parse) {
  const size_t first = column_.size();
  T* const out = column_.Extend<T>(fields.size());
  const bool standard = spelling_.IsStandardFor(schema_.type);
  const int64_t least = least_;
  const int64_t greatest = greatest_;
  for (size_t row = 0; row < fields.size(); ++row) {
    const Field& field = fields[row];
    int64_t quick = 0;
    if (quick_parse(field.text(), quick) && quick >= least && quick <= greatest) [[likely]] {
      out[row] = static_cast<T>(quick);
    } else if (field.is_null() || !standard || parser_.Parse(field.text(), out[row]) != ParseFault::kNone) {
      const Result<Value> value = field.is_null() ? ValueOfNull(field) : spelling_.Parse(schema_.type, field);
      if (!value) faults.push_back({row, value.error().message});
      const bool null = !value || IsNull(*value);
      out[row] = null ? T{} : ValueAs<T>(*value);
      if (null) column_.MarkNull(first + row);
    }
  }
}

void ColumnBuilder::AppendBytes(std::span<const Field> fields) {
  const size_t first = column_.size();
  const bool binary = schema_.type.kind == TypeKind::kVarbinary;
  size_t total = 0;
  for (const Field& field : fields) total += field.size;
  column_.ExtendBytes(fields.size(), [&](Buffer& bytes, uint32_t* ends) {
    size_t end = bytes.size();
    bytes.Extend(total);
    char* out = bytes.data();
    for (size_t row = 0; row < fields.size(); ++row) {
      // Both sides have slack, and a copy of fixed size needs no call.
      constexpr size_t kShort = 32;
      const Field& field = fields[row];
      if (field.is_null()) [[unlikely]] {
        const Value value = ValueOfNull(field);
        if (const auto* text = std::get_if<std::string>(&value)) {
          bytes.Extend(text->size());
          out = bytes.data();
          end += text->copy(out + end, text->size());
        } else {
          column_.MarkNull(first + row);
        }
      } else if (binary) [[unlikely]] {
        end += DecodeHexEscapes(field.text(), out + end);
      } else {
        std::memcpy(out + end, field.data, kShort);
        if (field.size > kShort) std::memcpy(out + end, field.data, field.size);
        end += field.size;
      }
      ends[row] = static_cast<uint32_t>(end);
    }
    bytes.Resize(end);
  });
}

Value ColumnBuilder::ValueOfNull(const Field& field) {
  if (field.kind == FieldKind::kAbsent && schema_.default_kind != DefaultKind::kNone) {
    Column one(column_.layout());
    append_defaults_(1, one);
    return one.ValueAt(0);
  }
  // Where NULL cannot be meant, an empty field is the empty text.
  const bool empty_text = column_.layout() == Layout::kBytes && !schema_.nullable &&
                          field.kind == FieldKind::kBare && field.size == 0;
  return empty_text ? Value(std::string()) : Value();
}

}  // namespace lechwe
