#include "sql/dialect/spelling.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <duckdb/parser/expression/between_expression.hpp>
#include <duckdb/parser/expression/case_expression.hpp>
#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/expression/operator_expression.hpp>
#include <duckdb/parser/expression/parameter_expression.hpp>
#include <duckdb/parser/expression/window_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>

#include "sql/bridge/vectors.h"
#include "sql/dialect/call.h"
#include "sql/dialect/text_functions.h"
#include "sql/dialect/type_translator.h"

namespace lechwe {
namespace {

using duckdb::ConstantExpression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::FunctionExpression;
using duckdb::ParsedExpression;
using duckdb::Value;

size_t IndexOf(const ParsedExpression& expression, const TranslatedTokens& query) {
  const duckdb::optional_idx location = expression.GetQueryLocation();
  return location.IsValid() ? query.IndexAtQueryOffset(location.GetIndex()) : query.tokens.size() - 1;
}

// Those that describe this dialect. None can be set.
Value SystemVariable(const Token& token) {
  const std::string name = LowerAscii(token.text.substr(token.text.find_last_of("@.") + 1));
  if (name == "version") return kMySqlVersion;
  if (name == "version_comment") return "Lechwe";
  if (name == "time_zone" || name == "system_time_zone") return "UTC";
  if (name == "sql_mode") return "ONLY_FULL_GROUP_BY";
  if (name.starts_with("character_set_")) return "utf8";
  if (name == "autocommit") return 1;
  if (name == "lower_case_table_names") return 0;
  RefuseAt(token.offset, "the variable " + std::string(token.text));
}

void RestoreConstant(Value& value, const Token& token) {
  if (value.type().id() != duckdb::LogicalTypeId::VARCHAR || !duckdb::StringValue::Get(value).empty()) return;
  if (token.kind == TokenKind::kString) value = token.value;
  if (token.kind == TokenKind::kBinary) value = Value::BLOB_RAW(token.value);
  if (token.kind == TokenKind::kVariable) value = SystemVariable(token);
}

void RestoreParameter(Parsed& expression, const TranslatedTokens& query) {
  const std::string& identifier = expression->Cast<duckdb::ParameterExpression>().identifier;
  size_t number = 0;
  std::from_chars(identifier.data(), identifier.data() + identifier.size(), number);
  const auto found = query.parameters.find(number - 1);
  if (found == query.parameters.end()) RefuseAt(expression->GetQueryLocation(), "a named parameter");
  const auto& [type, value] = *found->second;
  Parsed constant = duckdb::make_uniq<ConstantExpression>(IsNull(value) ? Value() : ToDuckValue(type, value));
  constant->SetAlias(expression->GetAlias());
  constant->SetQueryLocation(query.tokens[found->first].offset);
  expression = std::move(constant);
}

// Among the operators to which DuckDB gives one precedence; 0 for any other expression.
int BitPrecedence(const ParsedExpression& expression) {
  if (expression.GetExpressionClass() != ExpressionClass::FUNCTION) return 0;
  const auto& function = expression.Cast<FunctionExpression>();
  if (!function.is_operator || function.children.size() != 2) return 0;
  const std::string& name = function.function_name;
  return name == "&" ? 3 : name == "|" ? 2 : name == "<<" || name == ">>" ? 1 : 0;
}

bool BracketClosesBetween(size_t first, size_t last, const TranslatedTokens& query) {
  int depth = 0;
  for (size_t i = first; i < last && depth >= 0; ++i) {
    depth += int{query.tokens[i].Is("(")} - int{query.tokens[i].Is(")")};
  }
  return depth < 0;
}

// DuckDB reads a | b & c as (a | b) & c.
void RestorePrecedence(Parsed& expression, const TranslatedTokens& query) {
  if (BitPrecedence(*expression) == 0) return;
  Parsed& left = expression->Cast<FunctionExpression>().children[0];
  if (BitPrecedence(*left) == 0 || BitPrecedence(*left) >= BitPrecedence(*expression) ||
      BracketClosesBetween(IndexOf(*left, query), IndexOf(*expression, query), query)) {
    return;
  }
  Parsed top = std::move(left);
  top->SetAlias(std::exchange(expression->alias, {}));
  Parsed& right = top->Cast<FunctionExpression>().children[1];
  left = std::exchange(right, std::move(expression));
  RestorePrecedence(right, query);
  expression = std::move(top);
}

void RestoreFunction(Parsed& expression, const TranslatedTokens& query) {
  auto& function = expression->Cast<FunctionExpression>();
  std::string& name = function.function_name;
  const size_t index = IndexOf(function, query);
  const Token& token = query.tokens[index];
  if (name.starts_with(kVerbatimMark)) name.erase(0, 1);
  if (name == "+" && (token.Is("!") || token.Is("~"))) name = token.text;
  if (name == "~~" && IsAmong(token, " regexp rlike ")) name = "regexp";
  if (name == "!~~" && token.Is("not") && IsAmong(query.tokens[index + 1], " regexp rlike ")) {
    name = "!regexp";
  }
  RestorePrecedence(expression, query);
}

// Spells expressions as StarRocks does, and gives up once the text is longer than a column's name can be.
class NameWriter {
 public:
  explicit NameWriter(const TranslatedTokens& query) : query_(query) {}

  std::string Name(const ParsedExpression& expression) && {
    Write(expression);
    if (name_.empty()) name_ = expression.ToString();
    if (name_.size() > kMaxNameBytes) name_ = Substring(name_, 1, kMaxNameBytes / 4);
    return std::move(name_);
  }

 private:
  static constexpr size_t kMaxNameBytes = 1024;

  void Write(const ParsedExpression& expression) {
    if (name_.size() > kMaxNameBytes) return;
    std::vector<const ParsedExpression*> parts;
    duckdb::ParsedExpressionIterator::EnumerateChildren(
        expression, [&](const ParsedExpression& part) { parts.push_back(&part); });
    switch (expression.GetExpressionClass()) {
      case ExpressionClass::COLUMN_REF:
        name_ += duckdb::StringUtil::Join(expression.Cast<duckdb::ColumnRefExpression>().column_names, ".");
        break;
      case ExpressionClass::CONSTANT: WriteConstant(expression.Cast<ConstantExpression>()); break;
      case ExpressionClass::FUNCTION: WriteFunction(expression.Cast<FunctionExpression>(), parts); break;
      case ExpressionClass::COMPARISON:
      case ExpressionClass::CONJUNCTION:
        WriteOperands(parts, expression.GetExpressionType() == ExpressionType::COMPARE_NOT_DISTINCT_FROM
                                 ? "<=>"
                                 : duckdb::ExpressionTypeToOperator(expression.GetExpressionType()));
        break;
      case ExpressionClass::BETWEEN:
        WriteOperand(*parts[0]);
        name_ += " BETWEEN ";
        WriteOperands(std::span(parts).subspan(1), "AND");
        break;
      case ExpressionClass::OPERATOR: WriteOperator(expression, parts); break;
      case ExpressionClass::CAST:
        if (IsAmong(TokenOf(expression, query_), " cast try_cast convert ")) return WriteAsTyped(expression);
        Write(*parts[0]);
        if (const Token& token = TokenOf(expression, query_); token.Is("::")) {
          name_ += "::" + UpperAscii((&token + 1)->text);
        }
        break;
      case ExpressionClass::COLLATE: name_ += expression.ToString(); break;
      case ExpressionClass::LAMBDA: WriteOperands(parts, "->"); break;
      case ExpressionClass::SUBQUERY:
        if (!parts.empty()) {
          WriteOperand(*parts[0]);
          name_ += ' ';
        }
        // NOT IN starts at its NOT, which the enclosing expression has written.
        WriteAsTyped(IndexOf(expression, query_) + (TokenOf(expression, query_).Is("not") ? 1 : 0));
        break;
      default: WriteAsTyped(expression);
    }
  }

  void WriteConstant(const ConstantExpression& constant) {
    const Token& token = TokenOf(constant, query_);
    if (token.Is("?")) return WriteToken(token);
    if (constant.value.IsNull() || token.kind == TokenKind::kSymbol || token.kind == TokenKind::kEnd ||
        token.Is("is")) {
      name_ += constant.value.ToString();
    } else {
      WriteToken(token);
    }
  }

  void WriteFunction(const FunctionExpression& function, std::span<const ParsedExpression*> parts) {
    static constexpr auto kSpellings =
        std::to_array<std::pair<std::string_view, std::string_view>>({{"~~", "LIKE"},
                                                                      {"!~~", "NOT LIKE"},
                                                                      {"regexp", "REGEXP"},
                                                                      {"!regexp", "NOT REGEXP"},
                                                                      {"//", "DIV"}});
    const std::string& name = function.function_name;
    if (function.is_operator) {
      const auto* spelling = std::ranges::find(kSpellings, name, [](const auto& pair) { return pair.first; });
      if (parts.size() == 1) name_ += name;
      return WriteOperands(parts, spelling == kSpellings.end() ? std::string_view(name) : spelling->second);
    }
    if (name == "interval" && parts.size() == 2) {
      name_ += "INTERVAL ";
      Write(*parts[0]);
      name_ += " " + UpperAscii(parts[1]->ToString()).substr(1);
      return name_.pop_back();
    }
    if (name == "list_value") return WriteList("[", parts, "]");
    if (name == "struct_pack") return WriteList("{", parts, "}");
    const bool is_plain = parts.size() == function.children.size() && TokenOf(function, query_).Is(name);
    if (!is_plain || name == "group_concat") return WriteAsTyped(function);
    WriteList(name + (function.distinct ? "(DISTINCT " : "("), parts, ")");
  }

  void WriteOperator(const ParsedExpression& expression, std::span<const ParsedExpression*> parts) {
    const ExpressionType type = expression.GetExpressionType();
    if (type == ExpressionType::GROUPING_FUNCTION) return WriteList("grouping(", parts, ")");
    if (type == ExpressionType::OPERATOR_TRY) return WriteList("try(", parts, ")");
    if (type == ExpressionType::OPERATOR_NOT) name_ += "NOT ";
    if (!parts.empty()) WriteOperand(*parts[0]);
    switch (type) {
      case ExpressionType::OPERATOR_IS_NULL: name_ += " IS NULL"; break;
      case ExpressionType::OPERATOR_IS_NOT_NULL: name_ += " IS NOT NULL"; break;
      case ExpressionType::COMPARE_IN: return WriteList(" IN (", parts.subspan(1), ")");
      case ExpressionType::COMPARE_NOT_IN: return WriteList(" NOT IN (", parts.subspan(1), ")");
      default:
        if (parts.size() > 1) WriteList("[", parts.subspan(1), "]");
    }
  }

  void WriteOperand(const ParsedExpression& operand) {
    const ExpressionClass kind = operand.GetExpressionClass();
    const Token& token = TokenOf(operand, query_);
    const bool is_bare = kind == ExpressionClass::COLUMN_REF || kind == ExpressionClass::CONSTANT ||
                         token.Is("(") || token.Is("interval") ||
                         (kind == ExpressionClass::CAST && IsTypedLiteral(operand, query_));
    if (!is_bare) name_ += '(';
    Write(operand);
    if (!is_bare) name_ += ')';
  }

  void WriteOperands(std::span<const ParsedExpression*> operands, std::string_view symbol) {
    for (size_t i = 0; i < operands.size() && name_.size() <= kMaxNameBytes; ++i) {
      if (i > 0) name_.append(" ").append(symbol).append(" ");
      WriteOperand(*operands[i]);
    }
  }

  void WriteList(std::string_view open, std::span<const ParsedExpression*> items, std::string_view close) {
    name_ += open;
    for (size_t i = 0; i < items.size() && name_.size() <= kMaxNameBytes; ++i) {
      if (i > 0) name_ += ", ";
      Write(*items[i]);
    }
    name_ += close;
  }

  // Writes the tokens from the expression's first to the end of its brackets or CASE, and any OVER or FILTER.
  void WriteAsTyped(const ParsedExpression& expression) { WriteAsTyped(IndexOf(expression, query_)); }

  void WriteAsTyped(size_t first) {
    const std::vector<Token>& tokens = query_.tokens;
    int depth = 0;
    bool has_opened = false;
    for (size_t i = first; tokens[i].kind != TokenKind::kEnd && name_.size() <= kMaxNameBytes; ++i) {
      const Token& token = tokens[i];
      const bool opens = token.Is("(") || token.Is("[") || token.Is("{") || token.Is("case");
      const bool closes = token.Is(")") || token.Is("]") || token.Is("}") || token.Is("end");
      if (depth == 0 && (closes || token.Is(","))) break;
      if (i > first && NeedsSpace(tokens[i - 1], token)) name_ += ' ';
      WriteToken(token, tokens[i + 1]);
      depth += int{opens} - int{closes};
      if (opens) has_opened = true;
      if (IsAmong(token, " over filter ") && depth == 0) has_opened = !tokens[i + 1].Is("(");
      const bool is_whole = has_opened ? !token.Is("over") : !tokens[i + 1].Is("(");
      if (depth == 0 && is_whole && !IsAmong(tokens[i + 1], " over filter ")) break;
    }
  }

  static bool IsSyntax(const Token& token) {
    return IsAmong(
        token,
        " select from where group having order by limit as and or not in is null true false case when then"
        " else end over partition rows range between unbounded preceding following current asc desc distinct"
        " exists like separator filter interval join on row ");
  }

  static bool NeedsSpace(const Token& before, const Token& token) {
    if (before.Is("(") || before.Is(".") || before.Is("[")) return false;
    if (token.Is(")") || token.Is(",") || token.Is(".") || token.Is("]")) return false;
    return !token.Is("(") || !before.IsName() || IsSyntax(before);
  }

  void WriteToken(const Token& token, const Token& next) {
    const bool is_type = name_.ends_with(" AS ") && token.kind == TokenKind::kWord;
    if (token.kind == TokenKind::kWord && next.Is("(") && !is_type && !IsSyntax(token) && !token.Is("cast")) {
      name_ += LowerAscii(token.text);
    } else if (is_type || token.Is("cast")) {
      name_ += UpperAscii(token.text);
    } else {
      WriteToken(token);
    }
  }

  void WriteToken(const Token& token) {
    const std::string_view value = token.kind == TokenKind::kBinary ? token.text : token.value;
    const std::string_view text = Substring(value.substr(0, value.find('\0')), 1, kMaxNameBytes);
    name_ += token.kind == TokenKind::kString ? Quote(text, '\'')
             : IsSyntax(token)                ? UpperAscii(text)
                                              : std::string(text);
  }

  const TranslatedTokens& query_;
  std::string name_;
};

}  // namespace

void RestoreSpelling(Parsed& expression, const TranslatedTokens& query) {
  duckdb::ParsedExpressionIterator::EnumerateChildren(*expression,
                                                      [&](Parsed& part) { RestoreSpelling(part, query); });
  const duckdb::optional_idx location = expression->GetQueryLocation();
  if (location.IsValid()) {
    expression->SetQueryLocation(query.tokens[query.IndexAtSqlOffset(location.GetIndex())].offset);
  }
  switch (expression->GetExpressionClass()) {
    case ExpressionClass::CONSTANT:
      return RestoreConstant(expression->Cast<ConstantExpression>().value, TokenOf(*expression, query));
    case ExpressionClass::FUNCTION: return RestoreFunction(expression, query);
    case ExpressionClass::PARAMETER: return RestoreParameter(expression, query);
    case ExpressionClass::CAST: {
      // DuckDB's parser makes TRUE a cast of 't'.
      Parsed& operand = expression->Cast<duckdb::CastExpression>().child;
      if (operand->GetExpressionClass() != ExpressionClass::CONSTANT ||
          TokenOf(*operand, query).kind == TokenKind::kString || IsParameter(*operand, query)) {
        return;
      }
      duckdb::Value& value = operand->Cast<ConstantExpression>().value;
      if (value.type().id() != duckdb::LogicalTypeId::VARCHAR ||
          (value != duckdb::Value("t") && value != duckdb::Value("f"))) {
        return;
      }
      value = duckdb::Value::BOOLEAN(value == duckdb::Value("t"));
      operand->SetAlias(expression->GetAlias());
      expression = Parsed(std::move(operand));
      return;
    }
    default: return;
  }
}

std::string ColumnName(const ParsedExpression& expression, const TranslatedTokens& query) {
  if (expression.GetExpressionClass() != ExpressionClass::COLUMN_REF) {
    return NameWriter(query).Name(expression);
  }
  return expression.Cast<duckdb::ColumnRefExpression>().GetColumnName();
}

bool IsParameter(const ParsedExpression& expression, const TranslatedTokens& query) {
  return expression.GetExpressionClass() == ExpressionClass::CONSTANT && TokenOf(expression, query).Is("?");
}

bool IsTypedLiteral(const ParsedExpression& cast, const TranslatedTokens& query) {
  const Token& token = TokenOf(cast, query);
  return !IsAmong(token, " cast try_cast convert ") && !token.Is("::") &&
         TokenOf(*cast.Cast<duckdb::CastExpression>().child, query).kind == TokenKind::kString;
}

const Token& TokenOf(const ParsedExpression& expression, const TranslatedTokens& query) {
  return query.tokens[IndexOf(expression, query)];
}

}  // namespace lechwe
