#include "sql/files/parquet_table.h"

#include <algorithm>
#include <duckdb/common/file_opener.hpp>
#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/common/value_operations/value_operations.hpp>
#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/query_node/set_operation_node.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <limits>
#include <ranges>

#include "sql/bridge/duck_types.h"
#include "sql/bridge/vectors.h"
#include "sql/files/path_columns.h"
#include "sql/statements/parquet.h"

namespace lechwe {
namespace {

using duckdb::FileHandle;
using duckdb::LogicalType;
using duckdb::make_uniq;
using duckdb::unique_ptr;

struct BucketHandle final : FileHandle {
  BucketHandle(duckdb::FileSystem& system, const std::string& name, duckdb::FileOpenFlags flags,
               StatementFiles::BucketFile file)
      : FileHandle(system, name, flags), file(std::move(file)) {}
  void Close() override {}

  StatementFiles::BucketFile file;
};

class BucketFileSystem final : public duckdb::FileSystem {
 public:
  std::string GetName() const override { return "BucketFileSystem"; }
  bool CanHandleFile(const std::string& name) override { return name.starts_with(kS3Scheme); }
  bool CanSeek() override { return true; }
  bool OnDiskFile(FileHandle& /*handle*/) override { return false; }  // So DuckDB reads whole column chunks.
  duckdb::timestamp_t GetLastModifiedTime(FileHandle& /*handle*/) override { return duckdb::timestamp_t(0); }

  duckdb::vector<duckdb::OpenFileInfo> Glob(const std::string& name,
                                            duckdb::FileOpener* /*opener*/) override {
    return {name};
  }

  unique_ptr<FileHandle> OpenFile(const std::string& name, duckdb::FileOpenFlags flags,
                                  duckdb::optional_ptr<duckdb::FileOpener> opener) override {
    auto context = duckdb::FileOpener::TryGetClientContext(opener);
    const auto file = context ? StatementFiles::Of(*context).Find(name) : std::nullopt;
    if (!file) throw duckdb::NotImplementedException("s3:// is not supported here: use FILES()");
    return make_uniq<BucketHandle>(*this, name, flags, *file);
  }

  int64_t GetFileSize(FileHandle& handle) override {
    const auto& [source, index] = handle.Cast<BucketHandle>().file;
    return static_cast<int64_t>(source->fetcher.files()[index].size);
  }

  void Read(FileHandle& handle, void* out, int64_t size, duckdb::idx_t offset) override {
    const auto& [source, index] = handle.Cast<BucketHandle>().file;
    OrThrow(source->parquet.Read(index, offset, {static_cast<char*>(out), static_cast<size_t>(size)}));
  }
};

struct FileColumn {
  std::string name;
  LogicalType type;

  bool operator==(const FileColumn&) const = default;
};

// Files with the same columns and the same values from their paths, which one scan can read with no
// conversion.
struct Batch {
  std::vector<FileColumn> columns;
  std::vector<duckdb::Value> path_values;
  std::vector<std::string> patterns;
  std::string first_path;
};

std::vector<Batch> FindBatches(duckdb::ClientContext& context, const std::shared_ptr<FileSource>& source) {
  const std::vector<FoundFile>& files = source->fetcher.files();
  std::vector<std::string> patterns;
  for (size_t index = 0; index < files.size(); ++index) {
    patterns.push_back(files[index].bucket ? StatementFiles::Of(context).Expose({source, index})
                                           : PatternOf(files[index].path));
  }
  const duckdb::BoundStatement probe =
      duckdb::Binder::CreateBinder(context)->Bind(*ReadParquetFiles(patterns, /*unions_by_name=*/true));
  const auto& readers =
      probe.plan->Cast<duckdb::LogicalGet>().bind_data->Cast<duckdb::MultiFileBindData>().union_readers;
  if (readers.size() != files.size()) throw duckdb::IOException("the files changed while they were listed");

  std::vector<Batch> batches;
  for (size_t index = 0; index < files.size(); ++index) {
    std::vector<FileColumn> columns;
    for (size_t column = 0; column < readers[index]->names.size(); ++column) {
      columns.push_back({readers[index]->names[column], readers[index]->types[column]});
    }
    auto values = OrThrow(ValuesInPath(context, files[index].path, source->options.path_columns));
    // Only neighbours share a batch: where keys repeat, a load keeps the row of the last file.
    if (batches.empty() || batches.back().columns != columns ||
        !std::ranges::equal(batches.back().path_values, values, duckdb::ValueOperations::NotDistinctFrom)) {
      batches.push_back({std::move(columns), std::move(values), {}, files[index].path});
    }
    batches.back().patterns.push_back(patterns[index]);
  }
  return batches;
}

// DuckDB's common type of two numbers may round one of them.
bool KeepsDigits(const LogicalType& from, const LogicalType& to) {
  uint8_t width = 0;
  uint8_t scale = 0;
  if (from.IsFloating() || !from.GetDecimalProperties(width, scale)) return true;
  if (to == LogicalType::DOUBLE) return width <= std::numeric_limits<double>::digits10;
  if (to.id() != duckdb::LogicalTypeId::DECIMAL) return true;
  const int kept_scale = duckdb::DecimalType::GetScale(to);
  return kept_scale >= scale && duckdb::DecimalType::GetWidth(to) - kept_scale >= width - scale;
}

// One that holds every value of both.
LogicalType CommonType(duckdb::ClientContext& context, const LogicalType& a, const LogicalType& b) {
  if (a == b) return a;
  LogicalType common;
  if (!LogicalType::TryGetMaxLogicalType(context, a, b, common) || common.IsNested())
    return LogicalType::VARCHAR;
  if (common == LogicalType::FLOAT) common = LogicalType::DOUBLE;
  return KeepsDigits(a, common) && KeepsDigits(b, common) ? common : LogicalType::VARCHAR;
}

std::vector<FileColumn> ColumnsOf(duckdb::ClientContext& context, const ReadOptions& options,
                                  const std::vector<Batch>& batches) {
  std::vector<FileColumn> columns;
  for (const ColumnSchema& column : options.declared)
    columns.push_back({column.name, ToDuckType(column.type)});
  if (!columns.empty()) return columns;
  duckdb::case_insensitive_map_t<size_t> positions;
  for (const Batch& batch : batches) {
    for (const FileColumn& column : batch.columns) {
      if (IsPathColumn(options, column.name)) continue;
      const auto [entry, is_new] = positions.emplace(column.name, columns.size());
      if (is_new) columns.push_back(column);
      columns[entry->second].type = CommonType(context, columns[entry->second].type, column.type);
    }
  }
  return columns;
}

unique_ptr<duckdb::QueryNode> Select(const ReadOptions& options, const std::vector<FileColumn>& columns,
                                     const Batch& batch) {
  auto select = make_uniq<duckdb::SelectNode>();
  select->from_table = ReadParquetFiles(batch.patterns, /*unions_by_name=*/false);
  for (const FileColumn& column : columns) {
    // As in StarRocks, a declared name must match in case.
    const auto found = std::ranges::find_if(batch.columns, [&](const FileColumn& each) {
      return options.declared.empty() ? EqualsIgnoreCase(each.name, column.name) : each.name == column.name;
    });
    unique_ptr<duckdb::ParsedExpression> value = make_uniq<duckdb::ConstantExpression>(duckdb::Value());
    if (found != batch.columns.end()) {
      value = make_uniq<duckdb::ColumnRefExpression>(found->name);
    } else if (!options.fills_missing) {
      throw duckdb::BinderException("%s: %s", batch.first_path, DescribeMissingColumn(column.name));
    }
    select->select_list.push_back(make_uniq<duckdb::CastExpression>(column.type, std::move(value)));
    select->select_list.back()->alias = column.name;
  }
  for (const auto& [name, value] : std::views::zip(options.path_columns, batch.path_values)) {
    select->select_list.push_back(make_uniq<duckdb::ConstantExpression>(value));
    select->select_list.back()->alias = name;
  }
  return select;
}

}  // namespace

void RegisterBucketFiles(duckdb::DatabaseInstance& instance) {
  instance.GetFileSystem().RegisterSubSystem(make_uniq<BucketFileSystem>());
}

unique_ptr<duckdb::TableRef> ParquetTable(duckdb::ClientContext& context,
                                          const std::shared_ptr<FileSource>& source) {
  const std::vector<Batch> batches = FindBatches(context, source);
  const std::vector<FileColumn> columns = ColumnsOf(context, source->options, batches);
  auto all = make_uniq<duckdb::SetOperationNode>();
  all->setop_type = duckdb::SetOperationType::UNION;
  all->setop_all = true;
  for (const Batch& batch : batches) all->children.push_back(Select(source->options, columns, batch));
  auto statement = make_uniq<duckdb::SelectStatement>();
  if (batches.size() == 1) {
    statement->node = std::move(all->children.front());
  } else {
    statement->node = std::move(all);
  }
  return make_uniq<duckdb::SubqueryRef>(std::move(statement));
}

}  // namespace lechwe
