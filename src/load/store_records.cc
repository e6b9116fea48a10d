#include "load/store_records.h"

#include "sql/statements/store_rows.h"
#include "text/column_builder.h"
#include "text/column_names.h"
#include "text/text_scan.h"

namespace lechwe {
namespace {

constexpr size_t kEnoughBytes = size_t{24} << 20;

}  // namespace

RoutedRows RouteRecords(RecordReader& reader, const Load& load, const Spelling& spelling,
                        std::vector<BadRow>& bad) {
  const Schema& schema = load.table().schema;
  std::vector<std::optional<size_t>> sources(schema.columns.size());
  const ColumnNames columns(schema);
  for (size_t source = 0; source < reader.names().size(); ++source) {
    if (const auto position = columns.Find(reader.names()[source])) sources[*position] = source;
  }
  std::vector<ColumnBuilder> builders;
  builders.reserve(sources.size());
  for (size_t position = 0; position < sources.size(); ++position) {
    builders.emplace_back(schema.columns[position], spelling, [&load, position](size_t rows, Column& out) {
      load.AppendDefaults(position, rows, out);
    });
  }

  std::vector<RecordSpan> spans;
  std::vector<RejectedRow> rejected;
  std::vector<FieldFault> faults;
  size_t bytes = 0;
  while (!reader.done() && bytes < kEnoughBytes && bad.size() + rejected.size() < TextScan::kEnoughBadRows) {
    const RecordBlock& block = reader.Read(bad);
    bytes = spans.size() * sizeof(RecordSpan);
    for (size_t position = 0; position < builders.size(); ++position) {
      if (const std::optional<size_t> source = sources[position]) {
        builders[position].Append(block.column(*source), faults);
      } else {
        builders[position].AppendAbsent(block.rows);
      }
      for (FieldFault& fault : faults) {
        rejected.push_back({spans.size() + fault.row, position, std::move(fault.reason)});
      }
      faults.clear();
      bytes += builders[position].column().MemoryBytes();
    }
    spans.append_range(std::span(block.spans).first(block.rows));
  }
  if (spans.empty()) return {};

  RowBatch batch;
  for (ColumnBuilder& builder : builders) batch.push_back(std::move(builder.column()));
  RoutedRows routed = RouteOthers(load, std::move(batch), std::move(rejected));
  for (RejectedRow& row : routed.rejected) {
    if (row.reason.contains("UTF-8")) row.reason += " (name the file's encoding with --encoding)";
    bad.push_back({spans[row.row], schema.columns[row.column].name, std::move(row.reason)});
  }
  routed.rejected.clear();
  return routed;
}

}  // namespace lechwe
