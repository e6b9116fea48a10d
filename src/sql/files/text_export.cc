#include "sql/files/text_export.h"

#include <utility>

#include "schema/parse_value.h"
#include "sql/files/path_columns.h"

namespace lechwe {
namespace {

constexpr size_t kMostPendingBytes = size_t{16} << 20;

}  // namespace

Result<std::vector<size_t>> FindPartitionColumns(std::span<const ResultColumn> columns,
                                                 const WriteOptions& options) {
  std::map<std::string, size_t> positions;
  for (const ResultColumn& column : columns) {
    if (positions.emplace(LowerAscii(column.name), positions.size()).second) continue;
    return Fail(ErrorKind::kInvalid, "FILES(): two columns are named {}: give one an alias",
                QuoteForMessage(column.name));
  }
  std::vector<size_t> found;
  for (const std::string& name : options.partition_by) {
    const auto position = positions.find(LowerAscii(name));
    if (position == positions.end()) {
      return Fail(ErrorKind::kInvalid, R"(FILES(): "partition_by" names {}, which the query lacks)",
                  QuoteForMessage(name));
    }
    const ResultColumn& column = columns[position->second];
    const TypeKind kind = column.type.kind;
    if (IsFloatLayout(column.type.layout()) || kind == TypeKind::kDecimal || kind == TypeKind::kVarbinary ||
        !column.foreign_type.empty()) {
      return Fail(ErrorKind::kUnsupported, R"(FILES(): "partition_by" a column of type {} is not supported)",
                  column.foreign_type.empty() ? column.type.ToString() : column.foreign_type);
    }
    found.push_back(position->second);
  }
  return found;
}

Status TextExport::Begin(std::span<const ResultColumn> columns) {
  columns_.assign(columns.begin(), columns.end());
  partition_columns_ = TRY(FindPartitionColumns(columns, options_));
  if (options_.format == FileFormat::kJson) {
    json_.emplace(columns);
    return {};
  }
  for (const ResultColumn& column : columns) {
    if (!options_.csv.header || csv_.CanHold(column.name)) continue;
    return Fail(ErrorKind::kInvalid, R"(the name {} needs quotes in CSV: set "csv.enclose" = '"')",
                QuoteForMessage(column.name));
  }
  csv_.AppendHeader(columns, header_);
  return {};
}

Status TextExport::AppendRow(const RowBatch& rows, size_t row, std::string& out) const {
  if (json_) {
    json_->AppendRow(rows, row, out);
    out += '\n';
    return {};
  }
  if (const std::optional<size_t> column = csv_.FindUnwritable(rows, row)) {
    return Fail(ErrorKind::kInvalid, R"(row {}, column {}: {} needs quotes in CSV: set "csv.enclose" = '"')",
                rows_ + 1, columns_[*column].name,
                QuoteForMessage(FormatValue(columns_[*column].type, rows[*column].ValueAt(row))));
  }
  csv_.AppendRow(rows, row, out);
  return {};
}

Status TextExport::Write(const RowBatch& rows) {
  std::string partition;
  for (size_t row = 0; row < rows.front().size(); ++row, ++rows_) {
    partition.clear();
    for (const size_t column : partition_columns_) {
      partition += FolderOf(columns_[column].name, columns_[column].type, rows[column].ValueAt(row));
    }
    Output& output = outputs_[partition];
    const size_t before = output.pending.size();
    if (output.written + before == 0) output.pending = header_;
    TRY(AppendRow(rows, row, output.pending));
    pending_bytes_ += output.pending.size() - before;
    if (output.written + output.pending.size() >= options_.file_bytes.value_or(UINT64_MAX)) {
      TRY(Flush(partition, output));
      output = {.number = output.number + 1};
    }
    if (pending_bytes_ > kMostPendingBytes) TRY(FlushAll());
  }
  return {};
}

Status TextExport::Flush(const std::string& partition, Output& output) {
  const Path folder = folder_ / partition;
  const Path path = folder / std::format("{}{}.{}", stem_, output.number, json_ ? "json" : "csv");
  // The draft need not outlive a crash, so nothing is synced here.
  if (std::error_code error;
      output.written == 0 && !std::filesystem::create_directories(folder, error) && error) {
    return Fail(ErrorKind::kIo, "cannot make the folder {}: {}", partition, error.message());
  }
  const std::string text = std::exchange(output.pending, {});
  TRY(TRY(disk_.Open(path, output.written == 0 ? OpenMode::kCreate : OpenMode::kAppend))->Append(text));
  output.written += text.size();
  pending_bytes_ -= text.size();
  return {};
}

Status TextExport::FlushAll() {
  for (auto& [partition, output] : outputs_) {
    if (!output.pending.empty()) TRY(Flush(partition, output));
  }
  return {};
}

Result<uint64_t> TextExport::Finish() {
  TRY(FlushAll());
  return rows_;
}

}  // namespace lechwe
