#include "load/parquet_file.h"

#include <format>

#include "sql/statements/store_rows.h"
#include "text/column_names.h"

namespace lechwe {
namespace {

constexpr size_t kBatchBytes = size_t{4} << 20;

class ColumnsSink final : public ResultSink {
 public:
  Status Begin(std::span<const ResultColumn> columns) override {
    columns_.assign(columns.begin(), columns.end());
    return Fail(ErrorKind::kCancelled, "Only the columns are wanted");
  }
  Status Write(const RowBatch& /*rows*/) override { return {}; }

  std::vector<ResultColumn>& columns() { return columns_; }

 private:
  std::vector<ResultColumn> columns_;
};

class RoutingSink final : public ResultSink {
 public:
  explicit RoutingSink(const ParquetScan& scan) : scan_(scan), tasks_(scan.executor, scan.threads) {}

  Status Begin(std::span<const ResultColumn> columns) override {
    std::vector<std::string> names;
    for (const ResultColumn& column : columns) names.push_back(column.name);
    const auto positions =
        TRY(MatchColumns(names, scan_.load.table().schema, scan_.options, scan_.omissions));
    for (size_t index = 0; index < columns.size(); ++index) {
      sources_.push_back({columns[index].type, positions[index]});
      gathered_.emplace_back(columns[index].type.layout());
    }
    return {};
  }

  Status Write(const RowBatch& rows) override {
    for (size_t index = 0; index < rows.size(); ++index) gathered_[index].AppendColumn(rows[index]);
    // A few narrow columns may fill a wide table.
    const size_t cells = gathered_.front().size() * scan_.load.table().schema.columns.size();
    return std::max(MemoryBytes(gathered_), cells * 2) < kBatchBytes ? Status() : Submit();
  }

  Status Finish() {
    if (!gathered_.empty() && gathered_.front().size() > 0) TRY(Submit());
    return tasks_.Finish();
  }

 private:
  Status Submit() {
    RowBatch rows = std::exchange(gathered_, TakeRows(gathered_, {}));
    const uint64_t first_row = std::exchange(next_row_, next_row_ + rows.front().size());
    return tasks_.Add([this, first_row, rows = std::move(rows)] mutable -> OrderedTasks::Delivery {
      RoutedRows routed = ConvertAndRoute(scan_.load, sources_, rows);
      return [this, first_row, rows = std::move(rows), routed = std::move(routed)] mutable -> Status {
        for (const RejectedRow& row : std::exchange(routed.rejected, {})) {
          const std::string message =
              std::format("row {}, column {}: {}", first_row + row.row,
                          scan_.load.table().schema.columns[row.column].name, row.reason);
          if (!scan_.set_aside) return Fail(ErrorKind::kInvalid, "{}", message);
          TRY(scan_.set_aside(message, AsCsv(rows, row.row)));
        }
        return scan_.append(std::move(routed));
      };
    });
  }

  std::string AsCsv(const RowBatch& rows, size_t row) const {
    std::string text;
    for (size_t index = 0; index < rows.size(); ++index) {
      if (index > 0) text += ',';
      if (rows[index].IsNull(row)) continue;
      text += '"';
      for (const char c : FormatValue(sources_[index].type, rows[index].ValueAt(row))) {
        text.append(c == '"' ? 2 : 1, c);
      }
      text += '"';
    }
    return text;
  }

  const ParquetScan& scan_;
  std::vector<SourceColumn> sources_;
  RowBatch gathered_;
  uint64_t next_row_ = 1;
  OrderedTasks tasks_;
};

}  // namespace

Result<std::vector<ResultColumn>> ParquetColumns(Session& session, const std::filesystem::path& file) {
  ColumnsSink sink;
  const Status read = session.ReadParquet(file, sink);
  if (sink.columns().empty()) TRY(Status(read));
  return std::move(sink.columns());
}

Status ParquetScan::Run(Session& session, const std::filesystem::path& file) const {
  RoutingSink sink(*this);
  TRY(session.ReadParquet(file, sink));
  return sink.Finish();
}

}  // namespace lechwe
