#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/disk.h"
#include "sql/files/properties.h"
#include "sql/statements/csv_writer.h"
#include "sql/statements/json_formatter.h"
#include "sql/statements/result_sink.h"

namespace lechwe {

// The positions of the columns that "partition_by" names. Fails for columns that files cannot have.
Result<std::vector<size_t>> FindPartitionColumns(std::span<const ResultColumn> columns,
                                                 const WriteOptions& options);

// Writes a result as CSV or JSON files under a folder, each named `stem`, a number and an extension. It keeps
// no file open and a few megabytes in memory, however many partitions there are.
class TextExport final : public ResultSink {
 public:
  // `disk` and `options` outlive this.
  TextExport(Disk& disk, Path folder, std::string stem, const WriteOptions& options)
      : disk_(disk),
        folder_(std::move(folder)),
        stem_(std::move(stem)),
        options_(options),
        csv_(options.csv) {}

  Status Begin(std::span<const ResultColumn> columns) override;
  Status Write(const RowBatch& rows) override;
  // Returns the number of rows.
  Result<uint64_t> Finish();

 private:
  // The latest file of one folder.
  struct Output {
    size_t number = 0;
    uint64_t written = 0;
    std::string pending;
  };

  Status AppendRow(const RowBatch& rows, size_t row, std::string& out) const;
  Status Flush(const std::string& partition, Output& output);
  Status FlushAll();

  Disk& disk_;
  const Path folder_;
  const std::string stem_;
  const WriteOptions& options_;
  CsvFormatter csv_;
  std::optional<JsonFormatter> json_;
  std::vector<ResultColumn> columns_;
  std::vector<size_t> partition_columns_;
  std::string header_;
  std::map<std::string, Output> outputs_;  // By their folders.
  size_t pending_bytes_ = 0;
  uint64_t rows_ = 0;
};

}  // namespace lechwe
