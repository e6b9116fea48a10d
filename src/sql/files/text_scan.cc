#include "sql/files/text_scan.h"

#include <algorithm>
#include <duckdb/storage/statistics/node_statistics.hpp>
#include <mutex>

#include "sql/bridge/duck_types.h"
#include "sql/bridge/vectors.h"
#include "sql/files/path_columns.h"
#include "sql/files/text_rows.h"

namespace lechwe {
namespace {

using duckdb::ClientContext;

constexpr size_t kChunkBytes = size_t{1} << 20;

struct TextBinding final : duckdb::TableFunctionData {
  std::shared_ptr<FileSource> source;
  uint64_t bytes = 0;
};

struct Unit {
  size_t number;
  size_t file;
  std::shared_ptr<const TextFile> opened;  // Keeps the format.
  TextChunk chunk;
};

// Hands out the files' chunks in order. One thread at a time reads, while the others parse.
class SharedScan final : public duckdb::GlobalTableFunctionState {
 public:
  explicit SharedScan(const TextBinding& binding) : source_(*binding.source), bytes_(binding.bytes) {}

  duckdb::idx_t MaxThreads() const override {
    return source_.fetcher.files().size() + bytes_ * 4 / kChunkBytes;
  }

  Result<std::optional<Unit>> Next() {
    const std::scoped_lock lock(mutex_);
    const std::vector<FoundFile>& files = source_.fetcher.files();
    if (file_ == files.size()) return std::nullopt;
    Result<Unit> unit = Cut();
    if (!unit) return FailInFile(files[std::exchange(file_, files.size())].path, unit.error());
    return *std::move(unit);
  }

 private:
  Result<Unit> Cut() {
    if (!cutter_) {
      const size_t last = std::min(source_.fetcher.files().size(), file_ + RangeFetcher::kMostAheadFiles);
      // A LIMIT may need no more than the first file.
      for (size_t later = file_; later < std::min(last, 4 * file_ + 2); ++later) {
        source_.fetcher.Want(later, 0, RangeFetcher::kPieceBytes);
      }
      opened_ = std::make_shared<TextFile>(TRY(source_.text->Open(file_)));
      cutter_.emplace(*opened_->text, *opened_->format, opened_->first_line);
    }
    TextChunk chunk = TRY(cutter_->Next(kChunkBytes));
    Unit unit{units_++, file_, opened_, std::move(chunk)};
    if (cutter_->done()) {
      cutter_.reset();
      ++file_;
    }
    return unit;
  }

  FileSource& source_;
  const uint64_t bytes_;
  std::mutex mutex_;
  size_t file_ = 0;
  size_t units_ = 0;
  std::shared_ptr<TextFile> opened_;
  std::optional<TextCutter> cutter_;
};

class ThreadScan final : public duckdb::LocalTableFunctionState {
 public:
  ThreadScan(const FileSource& source, const duckdb::vector<duckdb::column_t>& wanted)
      : source_(source),
        wanted_(wanted.begin(), wanted.end()),
        rows_(*source.text, source.options, wanted_) {}

  size_t unit_number() const { return unit_ ? unit_->number : 0; }

  void Fill(ClientContext& context, SharedScan& shared, duckdb::DataChunk& out) {
    size_t count = 0;
    while (count == 0) {
      if (rows_.done() && !NextUnit(context, shared)) return;
      const Result<size_t> read = rows_.Read(STANDARD_VECTOR_SIZE);
      if (!read) OrThrow(Status(FailInFile(path(), read.error())));
      count = *read;
    }
    const size_t stored = source_.text->schema().columns.size();
    for (size_t index = 0; index < wanted_.size(); ++index) {
      if (wanted_[index] < stored) {
        ShowRows(rows_.column(wanted_[index]), 0, count, out.data[index]);
      } else if (wanted_[index] - stored < path_values_.size()) {
        out.data[index].Reference(path_values_[wanted_[index] - stored]);
      }
    }
    out.SetCardinality(count);
  }

 private:
  const std::string& path() const { return source_.fetcher.files()[unit_->file].path; }

  bool NextUnit(ClientContext& context, SharedScan& shared) {
    std::optional<Unit> next = OrThrow(shared.Next());
    if (!next) return false;
    unit_ = std::move(next);
    rows_.Begin(unit_->chunk, *unit_->opened->format);
    path_values_ = OrThrow(ValuesInPath(context, path(), source_.options.path_columns));
    return true;
  }

  const FileSource& source_;
  const std::vector<size_t> wanted_;
  std::optional<Unit> unit_;
  TextRows rows_;
  std::vector<duckdb::Value> path_values_;
};

}  // namespace

duckdb::unique_ptr<duckdb::FunctionData> BindText(ClientContext& context, std::shared_ptr<FileSource> source,
                                                  duckdb::vector<duckdb::LogicalType>& types,
                                                  duckdb::vector<std::string>& names) {
  if (!source->text)
    source->text =
        OrThrow(TextTable::Make(source->options, source->fetcher, StatementFiles::Of(context).target));
  for (const ColumnSchema& column : source->text->schema().columns) {
    names.push_back(column.name);
    types.push_back(ToDuckType(column.type));
  }
  for (const std::string& name : source->options.path_columns) {
    names.push_back(name);
    types.emplace_back(duckdb::LogicalType::VARCHAR);
  }
  auto binding = duckdb::make_uniq<TextBinding>();
  for (const FoundFile& file : source->fetcher.files()) binding->bytes += file.size;
  binding->source = std::move(source);
  return binding;
}

void AddTextScan(duckdb::TableFunction& function) {
  function.function = [](ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& out) {
    input.local_state->Cast<ThreadScan>().Fill(context, input.global_state->Cast<SharedScan>(), out);
  };
  function.init_global =
      [](ClientContext& /*context*/,
         duckdb::TableFunctionInitInput& input) -> duckdb::unique_ptr<duckdb::GlobalTableFunctionState> {
    return duckdb::make_uniq<SharedScan>(input.bind_data->Cast<TextBinding>());
  };
  function.init_local = [](duckdb::ExecutionContext& /*context*/, duckdb::TableFunctionInitInput& input,
                           duckdb::GlobalTableFunctionState* /*shared*/)
      -> duckdb::unique_ptr<duckdb::LocalTableFunctionState> {
    return duckdb::make_uniq<ThreadScan>(*input.bind_data->Cast<TextBinding>().source, input.column_ids);
  };
  function.projection_pushdown = true;
  // The column with no values lets count(*) convert none.
  function.get_virtual_columns = [](ClientContext& /*context*/,
                                    duckdb::optional_ptr<duckdb::FunctionData> /*data*/) {
    return duckdb::virtual_column_map_t{
        {duckdb::COLUMN_IDENTIFIER_EMPTY, duckdb::TableColumn("", duckdb::LogicalType::BOOLEAN)}};
  };
  // Lets DuckDB keep the files' order while threads run.
  function.get_partition_data = [](ClientContext& /*context*/,
                                   duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<ThreadScan>().unit_number());
  };
  function.cardinality = [](ClientContext& /*context*/, const duckdb::FunctionData* data) {
    constexpr uint64_t kBytesInField = 8;
    const auto& binding = data->Cast<TextBinding>();
    return duckdb::make_uniq<duckdb::NodeStatistics>(1 + binding.bytes / kBytesInField /
                                                             binding.source->text->schema().columns.size());
  };
  function.to_string = [](duckdb::TableFunctionToStringInput& input) {
    const FileSource& source = *input.bind_data->Cast<TextBinding>().source;
    duckdb::InsertionOrderPreservingMap<std::string> details;
    details["Path"] = source.options.location.path;
    details["Files"] = std::to_string(source.fetcher.files().size());
    return details;
  };
}

}  // namespace lechwe
