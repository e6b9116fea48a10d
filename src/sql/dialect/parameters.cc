#include "sql/dialect/parameters.h"

#include <algorithm>

#include "base/utf8.h"
#include "sql/dialect/lexer.h"

namespace lechwe {
namespace {

Status CheckValue(const Parameter& parameter, size_t number) {
  const auto& [type, value] = parameter;
  if (IsNull(value)) return {};
  if (type.kind == TypeKind::kDecimal &&
      (type.precision < 1 || type.precision > kMaxDecimalPrecision || type.scale > type.precision)) {
    return Fail(ErrorKind::kInvalid, "parameter {} has the impossible type {}", number, type.ToString());
  }
  bool fits = false;
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    if (type.is_text() && !IsUtf8(*bytes))
      return Fail(ErrorKind::kInvalid, "parameter {} is not UTF-8", number);
    fits = type.layout() == Layout::kBytes && bytes->size() <= UINT32_MAX / 2;
  } else if (const auto* whole = std::get_if<Int128>(&value)) {
    fits = IsIntegerLayout(type.layout()) && *whole >= type.Limits().first && *whole <= type.Limits().second;
  } else {
    fits = IsFloatLayout(type.layout());
  }
  if (!fits) return Fail(ErrorKind::kInvalid, "parameter {} is not a valid {}", number, type.ToString());
  return {};
}

}  // namespace

Result<Parameters> Parameters::Bind(std::string_view statement, std::span<const Parameter> values) {
  Parameters bound;
  bound.values_ = values;
  if (statement.contains('?')) {
    Lexer lexer(statement);
    for (Token token = TRY(lexer.Next()); token.kind != TokenKind::kEnd; token = TRY(lexer.Next())) {
      if (token.Is("?")) bound.offsets_.push_back(token.offset);
    }
  }
  if (bound.offsets_.size() != values.size()) {
    return Fail(ErrorKind::kInvalid, "the statement has {} placeholder{} (?), but was given {} parameter{}",
                bound.offsets_.size(), bound.offsets_.size() == 1 ? "" : "s", values.size(),
                values.size() == 1 ? "" : "s");
  }
  for (size_t index = 0; index < values.size(); ++index) TRY(CheckValue(values[index], index + 1));
  return bound;
}

const Parameter* Parameters::At(size_t offset) const {
  const auto found = std::ranges::lower_bound(offsets_, offset);
  return found != offsets_.end() && *found == offset ? &values_[found - offsets_.begin()] : nullptr;
}

}  // namespace lechwe
