#include "sql/statements/parquet.h"

#include <algorithm>
#include <duckdb/main/prepared_statement_data.hpp>
#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/expression/positional_reference_expression.hpp>
#include <duckdb/parser/expression/star_expression.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/statement/copy_statement.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>

#include "base/glob.h"
#include "sql/statements/listing.h"
#include "sql/statements/row_stream.h"

namespace lechwe {
namespace {

using duckdb::LogicalType;
using duckdb::make_uniq;
using Expression = duckdb::unique_ptr<duckdb::ParsedExpression>;

bool IsLargeInt(const LogicalType& type) {
  return type == LogicalType::HUGEINT || type == LogicalType::UHUGEINT;
}

// The query, with its 128-bit integers as `stand_in`.
duckdb::unique_ptr<duckdb::QueryNode> WithoutLargeInts(const duckdb::SelectStatement& query,
                                                       const duckdb::BoundStatement& bound,
                                                       const LogicalType& stand_in) {
  auto select = make_uniq<duckdb::SelectNode>();
  select->from_table = make_uniq<duckdb::SubqueryRef>(
      duckdb::unique_ptr_cast<duckdb::SQLStatement, duckdb::SelectStatement>(query.Copy()));
  for (size_t index = 0; index < bound.types.size(); ++index) {
    Expression column = make_uniq<duckdb::PositionalReferenceExpression>(index + 1);
    if (IsLargeInt(bound.types[index])) {
      column = make_uniq<duckdb::CastExpression>(stand_in, std::move(column));
    }
    column->alias = bound.names[index];
    select->select_list.push_back(std::move(column));
  }
  return select;
}

void SetLayout(const syntax::ParquetFormat& format, duckdb::CopyInfo& info) {
  const duckdb::Value yes = duckdb::Value::BOOLEAN(true);
  if (format.partition_by.empty() && !format.file_bytes) {
    info.options["use_tmp_file"] = {duckdb::Value::BOOLEAN(false)};
    return;
  }
  info.options["overwrite"] = {yes};  // What a first attempt has left.
  info.options["filename_pattern"] = {duckdb::Value(format.stem + "{i}")};
  if (format.file_bytes) {
    info.options["file_size_bytes"] = {duckdb::Value::UBIGINT(*format.file_bytes)};
  } else {
    info.options["partition_by"] = {format.partition_by.begin(), format.partition_by.end()};
    info.options["write_partition_columns"] = {yes};
  }
}

}  // namespace

std::string PatternOf(const std::filesystem::path& file) {
  std::string pattern;
  for (const char c : std::filesystem::absolute(file).string()) {
    pattern += kWildcards.contains(c) ? std::string{'[', c, ']'} : std::string{c};
  }
  return pattern;
}

duckdb::unique_ptr<duckdb::TableRef> ReadParquetFiles(const std::vector<std::string>& patterns,
                                                      bool unions_by_name) {
  duckdb::vector<Expression> arguments;
  arguments.push_back(make_uniq<duckdb::ConstantExpression>(
      duckdb::Value::LIST(LogicalType::VARCHAR, {patterns.begin(), patterns.end()})));
  const auto set = [&](const char* option, bool is_on) {
    arguments.push_back(make_uniq<duckdb::ConstantExpression>(duckdb::Value::BOOLEAN(is_on)));
    arguments.back()->alias = option;
  };
  set("union_by_name", unions_by_name);
  set("hive_partitioning", false);  // A folder named like year=2024 would add or replace a column.
  auto table = make_uniq<duckdb::TableFunctionRef>();
  table->function = make_uniq<duckdb::FunctionExpression>("read_parquet", std::move(arguments));
  return table;
}

duckdb::unique_ptr<duckdb::SelectStatement> SelectFromParquet(const std::filesystem::path& file) {
  auto select = make_uniq<duckdb::SelectNode>();
  select->select_list.push_back(make_uniq<duckdb::StarExpression>());
  select->from_table = ReadParquetFiles({PatternOf(file)}, /*unions_by_name=*/false);
  auto statement = make_uniq<duckdb::SelectStatement>();
  statement->node = std::move(select);
  return statement;
}

uint64_t CopyToParquet(duckdb::ClientContext& context, const duckdb::SelectStatement& query,
                       const std::filesystem::path& file, const syntax::ParquetFormat& format,
                       const std::atomic<bool>& cancelled) {
  const auto write = [&](duckdb::unique_ptr<duckdb::QueryNode> rows) {
    auto copy = make_uniq<duckdb::CopyStatement>();
    duckdb::CopyInfo& info = *copy->info;
    info.is_from = false;
    info.select_statement = std::move(rows);
    info.file_path = std::filesystem::absolute(file);
    info.format = "parquet";
    info.is_format_auto_detected = false;
    info.options["compression"] = {duckdb::Value(format.compression)};
    SetLayout(format, info);
    Listing count;
    CHECK(StreamRows(context, std::move(copy), cancelled, count));
    return ValueAs<uint64_t>(count.rows.at(0).at(0));
  };

  duckdb::BoundStatement bound;
  InspectPlan(context, query.Copy(), [&](duckdb::PreparedStatementData& plan) {
    bound.names = plan.names;
    bound.types = plan.types;
  });
  if (std::ranges::none_of(bound.types, IsLargeInt)) return write(query.node->Copy());
  try {
    return write(WithoutLargeInts(query, bound, LogicalType::DECIMAL(kMaxDecimalPrecision, 0)));
  } catch (const std::exception& thrown) {
    if (duckdb::ErrorData(thrown).Type() != duckdb::ExceptionType::CONVERSION) throw;
    return write(WithoutLargeInts(query, bound, LogicalType::VARCHAR));
  }
}

}  // namespace lechwe
