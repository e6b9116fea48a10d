#include "sql/dialect/dialect.h"

#include <algorithm>
#include <charconv>
#include <duckdb/function/cast/cast_function_set.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/parser.hpp>

#include "schema/parse_value.h"
#include "sql/bridge/attach.h"
#include "sql/dialect/call.h"
#include "sql/dialect/implicit_casts.h"
#include "sql/dialect/kernels.h"
#include "sql/dialect/query_limits.h"
#include "sql/dialect/query_rewriter.h"
#include "sql/dialect/token_translator.h"
#include "sql/dialect/views.h"
#include "sql/dialect/wide_arithmetic.h"

namespace lechwe {
namespace {

using duckdb::ExceptionType;
using duckdb::LogicalType;

std::string Detail(const duckdb::ErrorData& error, const std::string& key) {
  const auto found = error.ExtraInfo().find(key);
  return found == error.ExtraInfo().end() ? "" : found->second;
}

std::optional<size_t> PositionOf(const duckdb::ErrorData& error) {
  const std::string text = Detail(error, "position");
  size_t position = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), position).ec != std::errc()) {
    return std::nullopt;
  }
  return position;
}

ErrorKind KindOf(ExceptionType type) {
  switch (type) {
    case ExceptionType::CATALOG: return ErrorKind::kNotFound;
    case ExceptionType::NOT_IMPLEMENTED: return ErrorKind::kUnsupported;
    case ExceptionType::INTERRUPT: return ErrorKind::kCancelled;
    case ExceptionType::IO: return ErrorKind::kIo;
    default: return ErrorKind::kInvalid;
  }
}

std::string_view Before(std::string_view text, std::string_view mark) {
  return text.substr(0, text.find(mark));
}

// The first thing in double quotes.
std::string_view QuotedIn(std::string_view text) { return Before(text.substr(text.find('"') + 1), "\""); }

// A result column is given its own name as an alias, which DuckDB falls back on when no table has the column.
bool IsUnknownColumn(const duckdb::ErrorData& error) {
  const std::string& message = error.RawMessage();
  return error.Type() == ExceptionType::BINDER &&
         (message.starts_with("Referenced column") ||
          message.contains("cannot be referenced before it is defined") ||
          message.contains("self-referential alias"));
}

std::optional<size_t> FirstMention(std::string_view name, std::string_view query) {
  Lexer lexer(query);
  for (Result<Token> token = lexer.Next(); token && token->kind != TokenKind::kEnd; token = lexer.Next()) {
    if (token->IsName() && token->value == name) return token->offset;
  }
  return std::nullopt;
}

// Some of DuckDB's messages quote the expression at fault.
std::string WithoutTranslatedText(std::string_view message) {
  const size_t call = message.find(std::format("{}('", kDispatchFunction));
  if (call == std::string_view::npos) return std::string(message);
  const size_t open = message.find('"');
  const size_t close = message.rfind('"');
  if (open > call || close < call) {
    return std::format("{}...", message.substr(0, message.rfind(' ', call) + 1));
  }
  return std::format("{}\"...\"{}", message.substr(0, open), message.substr(close + 1));
}

Error CauseOf(const duckdb::ErrorData& error) {
  const std::string_view message = Before(Before(error.RawMessage(), "\n\nLINE "), "\n\nStack Trace");
  const std::string subtype = Detail(error, "error_subtype");
  const std::string name = Detail(error, "name");
  // Includes functions that only an extension of DuckDB's has.
  if (error.Type() == ExceptionType::CATALOG && Before(message, " with name ").ends_with("Function")) {
    return {ErrorKind::kUnsupported,
            std::format("the function {} is not supported", name.empty() ? QuotedIn(message) : name)};
  }
  // DuckDB would go on to suggest tables of its own.
  if (error.Type() == ExceptionType::CATALOG && Detail(error, "type") == "Table") {
    return {ErrorKind::kNotFound, std::format("table \"{}\" does not exist", name)};
  }
  if (message.contains("must appear in the GROUP BY") && message.contains(kRowIdName.substr(1))) {
    return {ErrorKind::kInvalid, "SET cannot hold an aggregate: put it in a subquery"};
  }
  if (subtype == "NO_MATCHING_FUNCTION") {
    return {ErrorKind::kInvalid,
            std::format("{} does not take these arguments: {}", name, Detail(error, "call"))};
  }
  if (error.Type() == ExceptionType::BINDER && message.contains(" does not have a column named ")) {
    return {ErrorKind::kInvalid, std::format("unknown column \"{}.{}\"", QuotedIn(message),
                                             QuotedIn(message.substr(message.find(" named "))))};
  }
  if (IsUnknownColumn(error)) {
    return {ErrorKind::kInvalid, std::format("unknown column \"{}\"", QuotedIn(message))};
  }
  if (message.starts_with("Max expression depth limit") || message.starts_with("memory exhausted")) {
    return {ErrorKind::kInvalid,
            std::format("the query's syntax tree is more than {} levels deep", kMaxTreeDepth)};
  }
  return {KindOf(error.Type()), WithoutTranslatedText(message)};
}

Error At(Error error, const QueryText& query, std::optional<size_t> offset) {
  if (!offset || *offset > query.sql().size()) return error;
  error.message.insert(Before(error.message, "\n").size(), std::format(" ({})", query.Position(*offset)));
  return error;
}

// Positions in errors of DuckDB's parser count in the translated text.
Error ExplainSyntaxError(const duckdb::ErrorData& error, const QueryText& query,
                         const TranslatedTokens& translated) {
  const std::optional<size_t> position = PositionOf(error);
  const Token& token = translated.tokens[translated.IndexAtSqlOffset(position.value_or(0))];
  if (error.RawMessage() == "syntax error at end of input") {
    return At({ErrorKind::kInvalid, "syntax error at the end of the query"}, query, query.sql().size());
  }
  if (error.RawMessage().starts_with("syntax error")) {
    return At({ErrorKind::kInvalid, "syntax error at " + QuoteForMessage(token.text)}, query, token.offset);
  }
  return At(CauseOf(error), query, position ? std::optional(token.offset) : std::nullopt);
}

}  // namespace

void RegisterDialect(duckdb::Connection& connection) {
  duckdb::DatabaseInstance& instance = *connection.context->db;
  duckdb::DBConfig& config = duckdb::DBConfig::GetConfig(instance);
  config.SetOptionByName("default_null_order", "nulls_first_on_asc_last_on_desc");
  config.SetOptionByName("ieee_floating_point_ops", duckdb::Value::BOOLEAN(false));  // 1 / 0 is NULL.
  config.SetOptionByName("order_by_non_integer_literal", duckdb::Value::BOOLEAN(true));
  config.SetOptionByName("TimeZone", "UTC");

  duckdb::OptimizerExtension::Register(config, {.pre_optimize_function = CorrectImplicitCasts});

  duckdb::ExtensionLoader loader(instance, "starrocks");
  loader.RegisterFunction(DispatchFunction());
  loader.RegisterFunction(SumFunction());
  for (const Kernel& kernel : Kernels()) loader.RegisterFunction(kernel.ToFunction());
  for (const LogicalType& nested :
       {LogicalType::LIST(LogicalType::ANY), LogicalType::STRUCT({{"any", LogicalType::ANY}}),
        LogicalType::MAP(LogicalType::ANY, LogicalType::ANY)}) {
    loader.RegisterCastFunction(nested, LogicalType::VARCHAR, duckdb::BoundCastInfo(CastNestedToText));
  }
}

Result<duckdb::unique_ptr<duckdb::SelectStatement>> TranslateQuery(const QueryText& query,
                                                                   const QueryContext& context) {
  const TranslatedTokens translated = TRY(TranslateTokens(query, context.parameters));
  if (!duckdb::Value::StringIsValid(query.sql())) {
    return Fail(ErrorKind::kInvalid, "the query is not UTF-8");
  }
  duckdb::Parser parser(duckdb::ParserOptions{.max_expression_depth = kMaxTreeDepth});
  try {
    parser.ParseQuery(translated.sql);
  } catch (const std::exception& exception) {
    return std::unexpected(ExplainSyntaxError(duckdb::ErrorData(exception), query, translated));
  }
  if (parser.statements.size() != 1 ||
      parser.statements[0]->type != duckdb::StatementType::SELECT_STATEMENT) {
    return Fail(ErrorKind::kInvalid, "expected one query; a PIVOT must list its values with IN");
  }
  auto statement =
      duckdb::unique_ptr_cast<duckdb::SQLStatement, duckdb::SelectStatement>(std::move(parser.statements[0]));
  statement->query = query.sql();
  statement->stmt_length = query.sql().size();
  statement->named_param_map.clear();  // The rewriter puts in their values.
  try {
    RewriteQuery(*statement->node, translated, context);
  } catch (const std::exception& exception) {
    return std::unexpected(ExplainQueryError(duckdb::ErrorData(exception), query));
  }
  return statement;
}

Error ExplainQueryError(const duckdb::ErrorData& error, const QueryText& query) {
  std::optional<size_t> position = PositionOf(error);
  if (position && *position >= kInsideView) {
    Error cause = CauseOf(error);
    cause.message.insert(0, "in a view that the query reads: ");
    return At(std::move(cause), query, *position - kInsideView);
  }
  if (!position && IsUnknownColumn(error)) position = FirstMention(QuotedIn(error.RawMessage()), query.sql());
  return At(CauseOf(error), query, position);
}

}  // namespace lechwe
