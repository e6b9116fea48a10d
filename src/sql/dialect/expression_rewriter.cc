#include "sql/dialect/expression_rewriter.h"

#include <algorithm>
#include <array>
#include <duckdb/parser/expression/list.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/parser.hpp>

#include "schema/parse_value.h"
#include "sql/dialect/call.h"
#include "sql/dialect/query_limits.h"
#include "sql/dialect/wide_arithmetic.h"

namespace lechwe {
namespace {

using duckdb::ConstantExpression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::FunctionExpression;
using duckdb::LogicalType;
using duckdb::make_uniq;
using duckdb::OperatorExpression;
using duckdb::ParsedExpression;
using duckdb::ParsedExpressionIterator;

// A function defined by others. The text is parsed by DuckDB and means what it does in StarRocks; names under
// system.main are DuckDB's own.
struct Definition {
  std::string_view name;
  size_t arity;
  std::string_view text;
};

constexpr auto kDefinitions = std::to_array<Definition>({
    {"!", 1, "NOT $1"},
    {"!regexp", 2, "NOT regexp($1, $2)"},
    {"nullif", 2, "CASE WHEN $1 = $2 THEN NULL ELSE $1 END"},
    {"isnull", 1, "$1 IS NULL"},
    {"isnotnull", 1, "$1 IS NOT NULL"},
    {"null_or_empty", 1, "length($1) IS NULL OR length($1) = 0"},
    {"pmod", 2, "($1 % $2 + $2) % $2"},
    {"rand", 0, "random()"},
    {"uuid", 0, "CAST(system.main.uuid() AS VARCHAR)"},
    {"current_timezone", 0, "'UTC'"},
    {"dayofweek_iso", 1, "weekday($1) + 1"},
    {"array_position", 2, "CASE WHEN $1 IS NOT NULL THEN coalesce(list_position($1, $2), 0) END"},
    {"array_contains", 2, "array_position($1, $2) > 0"},
    {"array_append", 2, "CASE WHEN $1 IS NOT NULL THEN list_append($1, $2) END"},
    // Keeps the first of each run in sorted order. The outer lambdas name values, so that each is computed
    // once.
    {"array_distinct", 1,
     "list_transform([$1], lambda a: list_transform("
     "[list_grade_up(list_transform(a, lambda x, i: row(x, i)))], lambda g: list_select(a, list_sort("
     "list_filter(g, lambda p, i: i = 1 OR a[p] IS DISTINCT FROM a[g[i - 1]]))))[1])[1]"},
    {"array_join", 2, "CASE WHEN $1 IS NOT NULL THEN coalesce(concat_ws($2, $1), '') END"},
    {"array_slice", 2, "array_slice($1, $2, len($1))"},
    {"array_slice", 3,
     "list_slice(list_slice($1, $2, -1), 1, CASE WHEN $2 = 0 OR $2 < -len($1) THEN 0 ELSE greatest($3, 0) "
     "END)"},
});

constexpr auto kSynonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"power", "pow"},
    {"dpow", "pow"},
    {"fpow", "pow"},
    {"dsqrt", "sqrt"},
    {"dexp", "exp"},
    {"dlog1", "ln"},
    {"dlog10", "log10"},
    {"lcase", "lower"},
    {"ucase", "upper"},
    {"strleft", "left"},
    {"strright", "right"},
    {"add_months", "months_add"},
    {"week_iso", "weekofyear"},
    {"day_of_week_iso", "dayofweek_iso"},
    {"array_map", "list_transform"},
    {"transform", "list_transform"},
    {"array_sum", "list_sum"},
    {"array_avg", "list_avg"},
    {"array_min", "list_min"},
    {"array_max", "list_max"},
    {"schema", "database"},
    {"variance", "var_pop"},
    {"variance_pop", "var_pop"},
    {"variance_samp", "var_samp"},
    {"std", "stddev_pop"},
    {"stddev", "stddev_pop"},
    {"ndv", "approx_count_distinct"},
    {"max_by", "arg_max_null"},
    {"min_by", "arg_min_null"},
    {"percentile_cont", "quantile_cont"},
    {"percentile_approx", "quantile_cont"},
});

// DuckDB has functions of these names, which mean something else.
constexpr auto kRefused = std::to_array<std::string_view>({
    "approx_top_k", "array_intersect", "bar",         "current_role",  "current_user",
    "format_bytes", "from_binary",     "json_array",  "json_contains", "json_exists",
    "json_keys",    "json_object",     "json_pretty", "session_user",  "st_astext",
    "st_aswkt",     "to_binary",       "to_json",     "user",
});

template <class... Items>
ParsedList PartsOf(Items... items) {
  ParsedList list;
  (list.push_back(std::move(items)), ...);
  return list;
}

Parsed Literal(duckdb::Value value) { return make_uniq<ConstantExpression>(std::move(value)); }

// DuckDB's parser puts the functions that it makes from syntax in `main`.
template <class Function>
bool IsUnqualified(const Function& function) {
  return function.catalog.empty() && (function.schema.empty() || function.schema == DEFAULT_SCHEMA);
}

template <class Function>
void ResolveName(Function& function) {
  std::string& name = function.function_name;
  if (std::ranges::contains(kRefused, name)) RefuseAt(function.GetQueryLocation(), "the function " + name);
  for (const auto& [synonym, meaning] : kSynonyms) {
    if (name == synonym) name = meaning;
  }
}

// For the unit of timestampdiff and its like, which DuckDB's parser takes for a column.
void WordToText(Parsed& word) {
  if (word->GetExpressionClass() == ExpressionClass::COLUMN_REF) {
    word = Literal(word->Cast<duckdb::ColumnRefExpression>().GetColumnName());
  }
}

// StarRocks gives an integer the narrowest type that holds it, and reads 1e3 as a decimal.
void RetypeNumber(ConstantExpression& constant, const TranslatedTokens& query) {
  duckdb::Value& value = constant.value;
  if (value.IsNull() || IsParameter(constant, query)) return;
  if (value.type().id() == duckdb::LogicalTypeId::INTEGER) {
    const int32_t number = duckdb::IntegerValue::Get(value);
    if (std::in_range<int16_t>(number)) value = duckdb::Value::SMALLINT(static_cast<int16_t>(number));
    if (std::in_range<int8_t>(number)) value = duckdb::Value::TINYINT(static_cast<int8_t>(number));
  } else if (value.type().id() == duckdb::LogicalTypeId::DOUBLE) {
    const Token* token = &TokenOf(constant, query);
    while (token->kind == TokenKind::kSymbol) ++token;  // A sign, which DuckDB's parser has applied.
    const std::optional<NumberText> number = SplitNumber(token->text);
    if (!number || !number->exponent || std::abs(*number->exponent) > kMaxDecimalPrecision) return;
    const int64_t scale = std::max<int64_t>(std::ssize(number->fraction) - *number->exponent, 0);
    const int64_t precision = std::max<int64_t>(std::ssize(number->whole) + *number->exponent, 1) + scale;
    if (precision > kMaxDecimalPrecision) return;
    const duckdb::Value text((duckdb::DoubleValue::Get(value) < 0 ? "-" : "") + token->value);
    value = text.DefaultCastAs(LogicalType::DECIMAL(precision, scale));
  }
}

// Whether `CASE x WHEN` was written, which the token translator turns into a first branch of its own.
bool IsSimpleCase(const ParsedExpression& expression, const TranslatedTokens& query) {
  const Token& token = TokenOf(expression, query);
  return token.Is("case") && !(&token + 1)->Is("when");
}

std::string ComparisonRule(ExpressionType type) {
  if (type == ExpressionType::COMPARE_NOT_DISTINCT_FROM) return "<=>";
  return type == ExpressionType::COMPARE_DISTINCT_FROM ? "!<=>" : duckdb::ExpressionTypeToOperator(type);
}

duckdb::vector<duckdb::OrderByNode>& OrderOf(FunctionExpression& aggregate) {
  return aggregate.order_bys->orders;
}
duckdb::vector<duckdb::OrderByNode>& OrderOf(duckdb::WindowExpression& aggregate) {
  return aggregate.arg_orders;
}

bool IsFunction(const ParsedExpression& expression, std::string_view name) {
  return expression.GetExpressionClass() == ExpressionClass::FUNCTION &&
         expression.Cast<FunctionExpression>().function_name == name;
}

Parsed NullIfAny(ParsedList tested, Parsed otherwise) {
  auto choice = make_uniq<duckdb::CaseExpression>();
  for (Parsed& value : tested) {
    duckdb::CaseCheck& check = choice->case_checks.emplace_back();
    check.when_expr = make_uniq<OperatorExpression>(ExpressionType::OPERATOR_IS_NULL, std::move(value));
    check.then_expr = Literal(duckdb::Value());
  }
  choice->else_expr = std::move(otherwise);
  return choice;
}

}  // namespace

size_t CountNodes(const ParsedExpression& expression) {
  size_t nodes = 1;
  ParsedExpressionIterator::EnumerateChildren(
      expression, [&](const ParsedExpression& part) { nodes += CountNodes(part); });
  if (expression.GetExpressionClass() == ExpressionClass::SUBQUERY) {
    ParsedExpressionIterator::EnumerateQueryNodeChildren(
        *expression.Cast<duckdb::SubqueryExpression>().subquery->node,
        [&](Parsed& part) { nodes += CountNodes(*part); });
  }
  return nodes;
}

void ExpressionRewriter::CountRepeats(size_t nodes, duckdb::optional_idx location) {
  repeats_ += nodes;
  if (repeats_ <= kMaxRepeatedNodes) return;
  throw duckdb::BinderException(
      location, "the query grows by more than %d terms when its aliases and functions are expanded",
      kMaxRepeatedNodes);
}

Parsed ExpressionRewriter::Repeat(const ParsedExpression& expression) {
  // A leaf costs no more than the text that asks for it.
  CountRepeats(CountNodes(expression) - 1, expression.GetQueryLocation());
  return expression.Copy();
}

void ExpressionRewriter::Rewrite(Parsed& expression) {
  std::string alias = std::exchange(expression->alias, {});
  while (Parsed expanded = Expand(*expression)) expression = std::move(expanded);
  ParsedExpressionIterator::EnumerateChildren(*expression, [&](Parsed& part) { Rewrite(part); });
  expression = Translate(std::move(expression));
  expression->SetAlias(std::move(alias));
}

void ExpressionRewriter::RewriteCondition(Parsed& expression) {
  Rewrite(expression);
  expression = AsCondition(std::move(expression));
}

// A bare 1e20 prints as the decimal that it is to a cast or a function.
void ExpressionRewriter::RewriteResultColumn(Parsed& expression) {
  Rewrite(expression);
  if (expression->GetExpressionClass() != ExpressionClass::CONSTANT) return;
  auto& constant = expression->Cast<ConstantExpression>();
  if (constant.value.type().id() == duckdb::LogicalTypeId::DOUBLE) RetypeNumber(constant, query_);
}

// The steps that come before an expression's parts are rewritten. Gives what replaces it, if anything.
Parsed ExpressionRewriter::Expand(ParsedExpression& expression) {
  if (expression.GetExpressionClass() == ExpressionClass::CASE && IsSimpleCase(expression, query_)) {
    ExpandSimpleCase(expression);
  }
  if (expression.GetExpressionClass() != ExpressionClass::FUNCTION) {
    return row_comparisons_.Expand(expression);
  }
  auto& function = expression.Cast<FunctionExpression>();
  return IsUnqualified(function) ? ExpandFunction(function) : nullptr;
}

void ExpressionRewriter::ExpandSimpleCase(ParsedExpression& expression) {
  duckdb::vector<duckdb::CaseCheck>& checks = expression.Cast<duckdb::CaseExpression>().case_checks;
  const Parsed operand = std::move(checks[0].when_expr);
  checks.erase(checks.begin());
  for (duckdb::CaseCheck& check : checks) {
    check.when_expr = make_uniq<duckdb::ComparisonExpression>(ExpressionType::COMPARE_EQUAL, Repeat(*operand),
                                                              std::move(check.when_expr));
  }
}

Parsed ExpressionRewriter::ExpandFunction(FunctionExpression& function) {
  ResolveName(function);
  const std::string& name = function.function_name;
  ParsedList& arguments = function.children;
  if (arguments.empty() && name == "database") return Literal(context_.database);
  if (arguments.empty() && name == "last_insert_id")
    return Literal(duckdb::Value::BIGINT(context_.last_insert_id));
  if (arguments.empty() && name == "version") return Literal(kMySqlVersion);
  if (arguments.size() == 3 && (name == "timestampadd" || name == "timestampdiff")) WordToText(arguments[0]);
  if (arguments.size() == 3 && (name == "time_slice" || name == "date_slice")) WordToText(arguments[2]);
  if (arguments.size() == 2 && arguments[0]->GetExpressionClass() == ExpressionClass::LAMBDA &&
      (name == "list_transform" || name == "array_filter")) {
    std::swap(arguments[0], arguments[1]);
  }
  // TRIM('ab' FROM x) strips the whole of 'ab' in StarRocks, and each of its letters in DuckDB.
  if (arguments.size() == 2 && name.ends_with("trim")) {
    const Token& removed = TokenOf(*arguments[1], query_);
    if (removed.offset < TokenOf(*arguments[0], query_).offset &&
        (removed.kind != TokenKind::kString || removed.value.size() != 1)) {
      RefuseAt(function.GetQueryLocation(), "TRIM(x FROM ...) of anything but one character");
    }
  }
  for (const Definition& definition : kDefinitions) {
    if (definition.name == name && definition.arity == arguments.size()) {
      return ExpandDefinition(definition.text, function);
    }
  }
  // DuckDB's functions of these names skip NULLs.
  if (!arguments.empty() && (name == "greatest" || name == "least" || name == "array_concat")) {
    ParsedList tested;
    for (const Parsed& argument : arguments) tested.push_back(Repeat(*argument));
    auto whole = make_uniq<FunctionExpression>("list_concat", std::move(arguments));
    if (name != "array_concat") whole->function_name = name == "least" ? "LEAST" : "GREATEST";
    whole->SetQueryLocation(function.GetQueryLocation());
    return NullIfAny(std::move(tested), std::move(whole));
  }
  return nullptr;
}

Parsed ExpressionRewriter::ExpandDefinition(std::string_view definition, FunctionExpression& function) {
  Parsed body = std::move(duckdb::Parser::ParseExpressionList(std::string(definition))[0]);
  std::vector<const ParsedExpression*> placed(function.children.size());
  const std::function<void(Parsed&)> substitute = [&](Parsed& part) {
    if (part->GetExpressionClass() != ExpressionClass::PARAMETER) {
      part->SetQueryLocation(function.GetQueryLocation());
      return ParsedExpressionIterator::EnumerateChildren(*part, substitute);
    }
    const size_t i = std::stoul(part->Cast<duckdb::ParameterExpression>().identifier) - 1;
    part = placed[i] != nullptr ? Repeat(*placed[i]) : std::move(function.children[i]);
    placed[i] = part.get();
  };
  substitute(body);
  return body;
}

// The step that comes after an expression's parts are rewritten.
Parsed ExpressionRewriter::Translate(Parsed expression) {
  const ExpressionType type = expression->GetExpressionType();
  const auto dispatch_parts = [&](const std::string& rule) {
    ParsedList parts;
    ParsedExpressionIterator::EnumerateChildren(*expression,
                                                [&](Parsed& part) { parts.push_back(std::move(part)); });
    return Dispatch(rule, std::move(parts), expression->GetQueryLocation());
  };
  if (type == ExpressionType::OPERATOR_NOT ||
      expression->GetExpressionClass() == ExpressionClass::CONJUNCTION) {
    ParsedExpressionIterator::EnumerateChildren(*expression,
                                                [&](Parsed& part) { part = AsCondition(std::move(part)); });
  }
  switch (expression->GetExpressionClass()) {
    case ExpressionClass::FUNCTION: return TranslateFunction(std::move(expression));
    case ExpressionClass::WINDOW:
      if (type != ExpressionType::WINDOW_AGGREGATE) return expression;
      ResolveName(expression->Cast<duckdb::WindowExpression>());
      return TranslateAggregate<duckdb::WindowExpression>(std::move(expression));
    case ExpressionClass::COMPARISON: return dispatch_parts(ComparisonRule(type));
    case ExpressionClass::BETWEEN: return dispatch_parts("BETWEEN");
    case ExpressionClass::CASE: return dispatch_parts("CASE");
    case ExpressionClass::CAST: {
      const char* rule = IsTypedLiteral(*expression, query_) ? "LITERAL" : "CAST";
      const duckdb::optional_idx location = expression->GetQueryLocation();
      Parsed operand =
          std::exchange(expression->Cast<duckdb::CastExpression>().child, Literal(duckdb::Value()));
      const duckdb::optional_idx place = location.IsValid() ? location : operand->GetQueryLocation();
      return Dispatch(rule, PartsOf(std::move(operand), std::move(expression)), place);
    }
    case ExpressionClass::OPERATOR:
      if (type == ExpressionType::COMPARE_IN) return dispatch_parts("IN");
      if (type == ExpressionType::COMPARE_NOT_IN) return dispatch_parts("NOT_IN");
      if (type == ExpressionType::OPERATOR_COALESCE) return dispatch_parts("coalesce");
      if (type == ExpressionType::ARRAY_EXTRACT) return dispatch_parts("element_at");
      return expression;
    case ExpressionClass::SUBQUERY:
      rewrite_subquery_(*expression->Cast<duckdb::SubqueryExpression>().subquery->node);
      return expression;
    default: return expression;
  }
}

Parsed ExpressionRewriter::TranslateFunction(Parsed expression) {
  auto& function = expression->Cast<FunctionExpression>();
  if (!IsUnqualified(function)) return expression;
  if (!CanDispatch(function.function_name)) {
    return TranslateAggregate<FunctionExpression>(std::move(expression));
  }
  if (function.distinct || function.filter || !OrderOf(function).empty()) {
    throw duckdb::BinderException(function,
                                  "%s is not an aggregate, so it takes no DISTINCT, FILTER or ORDER BY",
                                  function.function_name);
  }
  // DuckDB's `* LIKE 'a%'` chooses columns.
  if (function.function_name.ends_with("~~") && !function.children.empty() &&
      duckdb::StarExpression::IsStar(*function.children[0])) {
    return expression;
  }
  return Dispatch(function.function_name, std::move(function.children), function.GetQueryLocation());
}

// Any other function comes back as it was.
template <class Aggregate>
Parsed ExpressionRewriter::TranslateAggregate(Parsed expression) {
  auto& aggregate = expression->Cast<Aggregate>();
  std::string& name = aggregate.function_name;
  ParsedList& arguments = aggregate.children;
  const duckdb::optional_idx location = aggregate.GetQueryLocation();
  const auto convert_first = [&](const char* rule) {
    arguments[0] = Dispatch(rule, PartsOf(std::move(arguments[0])), location);
  };
  if (arguments.empty()) return expression;
  if (name == "group_concat") return TranslateGroupConcat<Aggregate>(std::move(expression));
  if (name == "multi_distinct_count" || name == "multi_distinct_sum" || name == "array_agg_distinct") {
    name = name.ends_with("count") ? "count" : name.ends_with("sum") ? "sum" : "array_agg";
    aggregate.distinct = true;
  }
  if (name == "var_pop" || name == "var_samp" || name == "stddev_pop" || name == "stddev_samp") {
    convert_first("DOUBLE");
  }
  if (name == "quantile_cont") convert_first("CONTINUOUS");
  if (name == "count" && aggregate.distinct && arguments.size() > 1) {
    ParsedList tested;
    for (const Parsed& argument : arguments) tested.push_back(Repeat(*argument));
    arguments =
        PartsOf(NullIfAny(std::move(tested), make_uniq<FunctionExpression>("row", std::move(arguments))));
  }
  if (arguments.size() != 1) return expression;
  if (name == "count_if") {
    name = "count";
    arguments[0] =
        Dispatch("CASE", PartsOf(std::move(arguments[0]), Literal(1), Literal(duckdb::Value())), location);
  }
  if (name != "sum" && name != "avg") return expression;

  convert_first("NUMBER");
  if (std::exchange(name, kSumFunction) == "sum") {
    return Dispatch("SUM", PartsOf(std::move(expression)), location);
  }
  // As a quotient, the average of decimals is a decimal, and shares its sum with any other that the query
  // has.
  Parsed count = Repeat(*expression);
  count->Cast<Aggregate>().function_name = "count";
  return Dispatch("/", PartsOf(std::move(expression), std::move(count)), location);
}

template <class Aggregate>
Parsed ExpressionRewriter::TranslateGroupConcat(Parsed expression) {
  auto& aggregate = expression->Cast<Aggregate>();
  ParsedList& arguments = aggregate.children;
  duckdb::vector<duckdb::OrderByNode>& order = OrderOf(aggregate);
  const duckdb::optional_idx location = aggregate.GetQueryLocation();

  // The token translator leaves SEPARATOR as the last argument or the last sort key.
  Parsed separator = Literal(",");
  Parsed& last = order.empty() ? arguments.back() : order.back().expression;
  if (IsFunction(*last, "separator") && last->template Cast<FunctionExpression>().children.size() == 1) {
    separator = std::move(last->template Cast<FunctionExpression>().children[0]);
    order.empty() ? arguments.pop_back() : order.pop_back();
  }
  for (duckdb::OrderByNode& key : order) {
    if (key.expression->GetExpressionClass() != ExpressionClass::CONSTANT) continue;
    const duckdb::Value& value = key.expression->Cast<ConstantExpression>().value;
    if (value.type().id() != duckdb::LogicalTypeId::INTEGER || IsParameter(*key.expression, query_)) continue;
    const auto position = static_cast<size_t>(value.GetValue<int32_t>());
    if (position < 1 || position > arguments.size()) {
      throw duckdb::BinderException(*key.expression, "group_concat has no argument %s to order by",
                                    value.ToString());
    }
    key.expression = Repeat(*arguments[position - 1]);
  }
  // DuckDB's DISTINCT cannot be ordered by other values, so then repeats are dropped afterwards.
  const bool drops_repeats = !order.empty() && std::exchange(aggregate.distinct, false);
  aggregate.function_name = "list";
  arguments = PartsOf(Dispatch("concat", std::move(arguments), location));
  return Dispatch(
      "GROUP_CONCAT",
      PartsOf(std::move(expression), std::move(separator), Literal(duckdb::Value::BOOLEAN(drops_repeats))),
      location);
}

Parsed ExpressionRewriter::Dispatch(const std::string& name, ParsedList arguments,
                                    duckdb::optional_idx location) const {
  for (Parsed& argument : arguments) {
    if (argument->GetExpressionClass() == ExpressionClass::CONSTANT) {
      RetypeNumber(argument->Cast<ConstantExpression>(), query_);
    }
  }
  (*arguments.insert(arguments.begin(), Literal(name)))->SetQueryLocation(location);
  Parsed call =
      make_uniq<FunctionExpression>(SYSTEM_CATALOG, DEFAULT_SCHEMA, kDispatchFunction, std::move(arguments));
  call->SetQueryLocation(location);
  return call;
}

Parsed ExpressionRewriter::AsCondition(Parsed expression) const {
  // Most conditions are plainly boolean, and a call takes time to bind.
  bool is_boolean = expression->GetExpressionClass() == ExpressionClass::CONJUNCTION;
  if (IsFunction(*expression, kDispatchFunction) && !IsUnqualified(expression->Cast<FunctionExpression>())) {
    const Token& token = TokenOf(*expression, query_);
    is_boolean = std::ranges::any_of(std::array{"=", "<", "<=", ">", ">=", "<>", "in", "between", "like"},
                                     [&](const char* spelling) { return token.Is(spelling); });
  }
  if (is_boolean) return expression;
  const duckdb::optional_idx location = expression->GetQueryLocation();
  return Dispatch("CONDITION", PartsOf(std::move(expression)), location);
}

}  // namespace lechwe
