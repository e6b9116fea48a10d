#include "sql/files/files_function.h"

#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/parsed_data/create_table_function_info.hpp>

#include "sql/bridge/vectors.h"
#include "sql/files/parquet_table.h"
#include "sql/files/text_scan.h"
#include "sql/statements/duck_rows.h"

namespace lechwe {
namespace {

constexpr const char* kFunctionName = "files";

std::shared_ptr<FileSource> SourceOf(duckdb::ClientContext& context,
                                     const duckdb::TableFunctionBindInput& input) {
  std::vector<std::string> arguments;
  for (const duckdb::Value& argument : input.inputs) arguments.push_back(argument.ToString());
  Result<std::shared_ptr<FileSource>> source = StatementFiles::Of(context).Open(context, arguments);
  if (!source && source.error().kind == ErrorKind::kUnsupported) {
    throw duckdb::NotImplementedException("%s", source.error().message);
  }
  return OrThrow(std::move(source));
}

Listing ListingOf(const std::vector<FoundFile>& files) {
  Listing listing;
  listing.columns = {{"PATH", kTextType},
                     {"SIZE", {TypeKind::kBigInt}},
                     {"IS_DIR", {TypeKind::kBoolean}},
                     {"MODIFICATION_TIME", {TypeKind::kDateTime}}};
  for (const FoundFile& file : files) {
    listing.rows.push_back({file.path, Int128{file.size}, Int128{file.is_folder ? 1 : 0},
                            file.modified_micros == 0 ? Value() : Value(Int128{file.modified_micros})});
  }
  return listing;
}

// Null for text, which the function reads itself.
duckdb::unique_ptr<duckdb::TableRef> Replace(duckdb::ClientContext& context,
                                             duckdb::TableFunctionBindInput& input) {
  const std::shared_ptr<FileSource> source = SourceOf(context, input);
  if (!source->options.lists_only && source->options.format != FileFormat::kParquet) return nullptr;
  auto table = source->options.lists_only ? ToTableRef(ListingOf(source->fetcher.files()))
                                          : ParquetTable(context, source);
  table->alias = kFunctionName;
  return table;
}

}  // namespace

void RegisterFiles(duckdb::Connection& connection) {
  duckdb::TableFunction function(kFunctionName, {}, nullptr);
  function.varargs = duckdb::LogicalType::VARCHAR;
  function.bind_replace = Replace;
  function.bind = [](duckdb::ClientContext& context, duckdb::TableFunctionBindInput& input,
                     duckdb::vector<duckdb::LogicalType>& types, duckdb::vector<std::string>& names) {
    return BindText(context, SourceOf(context, input), types, names);
  };
  AddTextScan(function);
  duckdb::CreateTableFunctionInfo info(function);
  connection.context->RegisterFunction(info);
  RegisterBucketFiles(*connection.context->db);
}

duckdb::unique_ptr<duckdb::ParsedExpression> CallFiles(const FileProperties& properties,
                                                       duckdb::Connection* connection) {
  duckdb::vector<duckdb::unique_ptr<duckdb::ParsedExpression>> arguments;
  for (const std::string& text : OrThrow(StatementFiles::ToArguments(properties, connection))) {
    arguments.push_back(duckdb::make_uniq<duckdb::ConstantExpression>(duckdb::Value(text)));
  }
  return duckdb::make_uniq<duckdb::FunctionExpression>(kFunctionName, std::move(arguments));
}

}  // namespace lechwe
