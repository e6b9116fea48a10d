#include <algorithm>
#include <array>
#include <utility>

#include "schema/parse_value.h"
#include "sql/statements/define_table.h"
#include "sql/statements/grammar_table.h"
#include "sql/statements/table_text.h"

namespace lechwe::grammar {
namespace {

// A type's name, and the type that it means with no arguments.
struct TypeName {
  std::string_view phrase;
  Type type;
};

constexpr Type Decimal(uint8_t precision, uint8_t scale) { return {TypeKind::kDecimal, precision, scale}; }

constexpr auto kTypeNames = std::to_array<TypeName>({
    {"BOOLEAN", {TypeKind::kBoolean}},
    {"BOOL", {TypeKind::kBoolean}},
    {"TINYINT", {TypeKind::kTinyInt}},
    {"SMALLINT", {TypeKind::kSmallInt}},
    {"INT", {TypeKind::kInt}},
    {"INTEGER", {TypeKind::kInt}},
    {"BIGINT", {TypeKind::kBigInt}},
    {"LARGEINT", {TypeKind::kLargeInt}},
    {"FLOAT", {TypeKind::kFloat}},
    {"DOUBLE PRECISION", {TypeKind::kDouble}},
    {"DOUBLE", {TypeKind::kDouble}},
    {"DECIMAL", Decimal(10, 0)},
    {"NUMERIC", Decimal(10, 0)},
    {"NUMBER", Decimal(10, 0)},
    {"DECIMAL32", Decimal(9, 2)},
    {"DECIMAL64", Decimal(18, 6)},
    {"DECIMAL128", Decimal(38, 9)},
    {"DATE", {TypeKind::kDate}},
    {"DATETIME", {TypeKind::kDateTime}},
    {"TIMESTAMP", {TypeKind::kDateTime}},
    {"CHAR", {.kind = TypeKind::kChar, .length = 1}},
    {"VARCHAR", {.kind = TypeKind::kVarchar, .length = 1}},
    {"STRING", {.kind = TypeKind::kVarchar, .length = kStringLength}},
    {"TEXT", {.kind = TypeKind::kVarchar, .length = kStringLength}},
    {"VARBINARY", {.kind = TypeKind::kVarbinary, .length = kMaxVarcharLength}},
    {"BINARY", {.kind = TypeKind::kVarbinary, .length = kMaxVarcharLength}},
});

// What stands in the brackets after a type's name.
Status TypeArguments(TokenCursor& tokens, Type& type) {
  constexpr uint32_t kMaxDisplayWidth = 255;
  if (type.is_integer()) {
    // As in int(11), which limits nothing.
    TRY(tokens.Number("a display width", 0, kMaxDisplayWidth));
  } else if (type.kind == TypeKind::kDecimal) {
    type.precision = TRY(tokens.Number("a precision", 1, kMaxDecimalPrecision));
    type.scale = tokens.Accept(",") ? TRY(tokens.Number("a scale", 0, type.precision)) : 0;
  } else if (type.layout() == Layout::kBytes) {
    const uint32_t most = type.kind == TypeKind::kChar ? kMaxCharLength : kMaxVarcharLength;
    type.length = TRY(tokens.Number("a length in bytes", 1, most));
  } else if (type.kind == TypeKind::kDateTime && tokens.Peek().text == "6") {
    tokens.Next();
  } else {
    return tokens.Unsupported("a precision for " + UpperAscii(type.ToString()));
  }
  return tokens.Expect(")");
}

Result<Located> DefaultLiteral(TokenCursor& tokens) {
  const size_t offset = tokens.Peek().offset;
  if (tokens.Accept("TRUE")) return Located{"1", offset};
  if (tokens.Accept("FALSE")) return Located{"0", offset};
  if (tokens.Peek().kind == TokenKind::kBinary) return Located{tokens.Next().value, offset};
  if (tokens.Peek().IsName()) {
    return tokens.Unsupported("a default other than a literal, CURRENT_TIMESTAMP or uuid()");
  }
  return tokens.Literal("a default value");
}

std::optional<MergeRule> AcceptAggregate(TokenCursor& tokens) {
  using enum MergeRule;
  for (const MergeRule rule : {kSum, kMin, kMax, kReplace, kReplaceIfNotNull}) {
    if (tokens.Accept(AggregateName(rule))) return rule;
  }
  return std::nullopt;
}

// False if none comes next.
Result<bool> Attribute(TokenCursor& tokens, syntax::ColumnDefinition& definition) {
  ColumnSchema& column = definition.column;
  if (tokens.Accept("NOT NULL")) {
    column.nullable = false;
  } else if (tokens.Accept("NULL")) {
    definition.says_null = true;
  } else if (tokens.Sees("DEFAULT") || tokens.Sees("AUTO_INCREMENT")) {
    if (std::exchange(definition.says_default, true)) {
      return tokens.Invalid("a column takes one DEFAULT, or AUTO_INCREMENT");
    }
    const syntax::DefaultClause clause = tokens.Next().Is("DEFAULT")
                                             ? TRY(Default(tokens))
                                             : syntax::DefaultClause{DefaultKind::kAutoIncrement};
    TRY(SetDefault(tokens.source(), clause, column));
    if (clause.kind == DefaultKind::kNone) definition.says_null = true;
    if (clause.kind == DefaultKind::kAutoIncrement) column.nullable = false;
  } else if (tokens.Accept("COMMENT")) {
    column.comment = TRY(tokens.String("a comment in quotes")).text;
  } else if (tokens.Accept("PRIMARY KEY")) {
    definition.says_primary_key = true;
  } else if (tokens.Accept("KEY")) {
    definition.says_key = true;
  } else {
    const std::optional<MergeRule> rule = definition.says_aggregate ? std::nullopt : AcceptAggregate(tokens);
    if (!rule) return false;
    definition.says_aggregate = true;
    column.merge_rule = *rule;
  }
  return true;
}

Status RefuseAttributes(const TokenCursor& tokens) {
  TRY(tokens.Refuse({"HLL_UNION", "BITMAP_UNION", "PERCENTILE_UNION"}, "the aggregate column attribute "));
  if (tokens.Sees("AS") || tokens.Sees("GENERATED")) return tokens.Unsupported("a generated column");
  return tokens.Refuse(
      {"UNIQUE", "REFERENCES", "CHECK", "CONSTRAINT", "COLLATE", "CHARSET", "CHARACTER SET", "ON UPDATE"},
      "the column attribute ");
}

}  // namespace

Result<Type> ColumnType(TokenCursor& tokens) {
  if (tokens.Peek().kind != TokenKind::kWord) return tokens.Expected("a type");
  const auto* named =
      std::ranges::find_if(kTypeNames, [&](const TypeName& name) { return tokens.Accept(name.phrase); });
  if (named == kTypeNames.end()) return tokens.Unsupported("the type " + UpperAscii(tokens.Peek().text));
  Type type = named->type;
  if (tokens.Accept("(")) TRY(TypeArguments(tokens, type));
  TRY(tokens.Refuse({"UNSIGNED", "ZEROFILL", "WITH TIME ZONE"}));
  if (tokens.Sees("[")) return tokens.Unsupported("the type ARRAY");
  return type;
}

Result<syntax::DefaultClause> Default(TokenCursor& tokens) {
  syntax::DefaultClause clause;
  const bool bracketed = tokens.Accept("(");
  if (tokens.AcceptAny({"CURRENT_TIMESTAMP ( )", "CURRENT_TIMESTAMP", "now ( )"})) {
    clause.kind = DefaultKind::kCurrentTimestamp;
  } else if (tokens.Accept("uuid ( )")) {
    clause.kind = DefaultKind::kUuid;
  } else if (!tokens.Accept("NULL")) {
    clause.kind = DefaultKind::kValue;
    clause.literal = TRY(DefaultLiteral(tokens));
  }
  if (bracketed) TRY(tokens.Expect(")"));
  return clause;
}

Result<syntax::ColumnDefinition> Column(TokenCursor& tokens) {
  const Located name = TRY(tokens.Name("a column name"));
  syntax::ColumnDefinition definition{.column = {.name = name.text}, .offset = name.offset};
  definition.column.type = TRY(ColumnType(tokens));
  for (bool more = true; more;) more = TRY(Attribute(tokens, definition));
  TRY(RefuseAttributes(tokens));
  return definition;
}

}  // namespace lechwe::grammar
