#include "sql/statements/plain_values.h"

#include <algorithm>

#include "base/utf8.h"
#include "schema/parse_value.h"
#include "sql/dialect/token_translator.h"
#include "sql/statements/result_sink.h"
#include "sql/statements/store_rows.h"

namespace lechwe {
namespace {

bool IsExactNumber(const Type& type) { return type.is_integer() || type.kind == TypeKind::kDecimal; }

// With an exponent or more digits, the planner may take a number for a DOUBLE.
std::optional<Parameter> TakeNumber(TokenCursor& tokens) {
  const std::string sign = tokens.Accept("-") ? "-" : "";
  if (tokens.Peek().kind != TokenKind::kNumber) return std::nullopt;
  const std::string text = sign + tokens.Next().value;
  const std::optional<NumberText> number = SplitNumber(text);
  if (!number || number->exponent || text.size() >= kMaxDecimalPrecision) return std::nullopt;
  const Type type{TypeKind::kDecimal, kMaxDecimalPrecision, static_cast<uint8_t>(number->fraction.size())};
  Result<Value> value = ParseValue(type, text);
  if (!value) return std::nullopt;
  return Parameter{type, *std::move(value)};
}

std::optional<Parameter> TakeConstant(TokenCursor& tokens, const Parameters& parameters) {
  if (tokens.Sees("?")) return *parameters.At(tokens.Next().offset);
  if (tokens.Accept("NULL")) return Parameter{};
  if (tokens.Sees("TRUE") || tokens.Sees("FALSE")) {
    return Parameter{{TypeKind::kBoolean}, Int128{tokens.Next().Is("TRUE") ? 1 : 0}};
  }
  if (tokens.Peek().kind == TokenKind::kBinary) return Parameter{{TypeKind::kVarbinary}, tokens.Next().value};
  if (tokens.Peek().kind != TokenKind::kString) return TakeNumber(tokens);
  if (!IsUtf8(tokens.Peek().text) || !IsUtf8(tokens.Peek().value)) return std::nullopt;
  return Parameter{kTextType, tokens.Next().value};
}

// The one value of `type` that equals the constant.
std::optional<Value> Exactly(const Parameter& constant, const Type& type) {
  const Type& from = constant.type;
  if (IsNull(constant.value)) return std::nullopt;
  const bool is_exact = IsExactNumber(from) ? IsExactNumber(type) && from.scale <= type.scale
                                            : from.kind == type.kind || (from.is_text() && type.is_text());
  const bool is_spelled = from.is_text() && (type.is_integer() || type.kind == TypeKind::kDate ||
                                             type.kind == TypeKind::kDateTime);
  if (!is_exact && !is_spelled) return std::nullopt;
  Result<Value> value = ConvertValue(constant.value, from, type);
  // Queries and stores read text alike only where it is spelled as the value prints.
  if (!value || (is_spelled && FormatValue(type, *value) != std::get<std::string>(constant.value))) {
    return std::nullopt;
  }
  return *std::move(value);
}

}  // namespace

std::optional<size_t> TakeColumn(TokenCursor& tokens, const TableScope& scope) {
  if (!IsAlwaysName(tokens.Peek())) return std::nullopt;
  const Token first = tokens.Next();
  if (!tokens.Accept(".")) return scope.schema.Find(first.value);
  if (first.value != scope.table || !tokens.Peek().IsName()) return std::nullopt;
  return scope.schema.Find(tokens.Next().value);
}

std::optional<std::vector<Value>> TakeWholeKey(TokenCursor& tokens, const TableScope& scope) {
  const Schema& schema = scope.schema;
  if (!schema.has_unique_key()) return std::nullopt;
  std::vector<Value> key(schema.key.size());
  for (size_t taken = 0; taken < key.size(); ++taken) {
    if (taken > 0 && !tokens.Accept("AND")) return std::nullopt;
    const std::optional<size_t> position = TakeColumn(tokens, scope);
    if (!position || !tokens.Accept("=")) return std::nullopt;
    const ColumnSchema& column = schema.columns[*position];
    const size_t part = std::ranges::find(schema.key, column.id) - schema.key.begin();
    std::optional<Value> value =
        TakeConstant(tokens, scope.parameters).and_then([&](const Parameter& constant) {
          return Exactly(constant, column.type);
        });
    if (part == key.size() || !IsNull(key[part]) || !value) return std::nullopt;
    key[part] = *std::move(value);
  }
  return key;
}

std::optional<PlainValue> PlainValue::Take(TokenCursor& tokens, const TableScope& scope) {
  if (!IsAlwaysName(tokens.Peek())) {
    return TakeConstant(tokens, scope.parameters).transform([](Parameter constant) {
      return PlainValue(IsNull(constant.value) ? Type() : constant.type, std::nullopt,
                        std::move(constant.value));
    });
  }
  const std::optional<size_t> position = TakeColumn(tokens, scope);
  if (!position) return std::nullopt;
  PlainValue value = OfColumn(scope.schema, *position);
  if (!tokens.Sees("+") && !tokens.Sees("-")) return value;

  const bool subtracts = tokens.Next().Is("-");
  const std::optional<Parameter> constant = TakeConstant(tokens, scope.parameters);
  if (!constant || !IsExactNumber(constant->type) || !IsExactNumber(value.type_)) return std::nullopt;
  const std::optional<Value> exact = Exactly(*constant, value.type_);
  Int128 term = 0;
  if (!exact || __builtin_mul_overflow(std::get<Int128>(*exact), subtracts ? -1 : 1, &term))
    return std::nullopt;
  value.constant_ = term;
  return value;
}

std::optional<Value> PlainValue::Evaluate(const PackedRow& row) const {
  if (!column_) return constant_;
  Value cell = row.layout->ValueAt(row.bytes.data(), *column_);
  if (IsNull(cell) || IsNull(constant_)) return cell;
  Int128 sum = 0;
  const auto [least, greatest] = type_.Limits();
  if (__builtin_add_overflow(std::get<Int128>(cell), std::get<Int128>(constant_), &sum) || sum < least ||
      sum > greatest) {
    return std::nullopt;
  }
  return sum;
}

}  // namespace lechwe
