#include "sql/bridge/statistics.h"

#include <duckdb/storage/statistics/base_statistics.hpp>
#include <duckdb/storage/statistics/node_statistics.hpp>
#include <duckdb/storage/storage_index.hpp>

#include "sql/bridge/duck_types.h"
#include "sql/bridge/scan.h"
#include "sql/bridge/vectors.h"

namespace lechwe {
namespace {

using duckdb::BaseStatistics;

uint64_t DistinctCount(const Table& table, const TableSummary& summary, size_t position) {
  const Schema& schema = table.definition().schema;
  if (schema.has_unique_key() && schema.key == std::vector{schema.columns[position].id}) {
    return summary.rows;
  }
  const ColumnSummary& column = summary.columns[position];
  uint64_t count = std::min(column.distinct.Estimate(), summary.rows);
  if (const auto* min = std::get_if<Int128>(&column.zone.min)) {
    const UInt128 span = static_cast<UInt128>(std::get<Int128>(column.zone.max)) - static_cast<UInt128>(*min);
    if (span < count) count = static_cast<uint64_t>(span) + 1;
  }
  return count;
}

class WholeTable final : public duckdb::PartitionRowGroup {
 public:
  explicit WholeTable(std::shared_ptr<const Table> table) : table_(std::move(table)) {}

  duckdb::unique_ptr<BaseStatistics> GetColumnStatistics(const duckdb::StorageIndex& column) override {
    return ColumnStatistics(*table_, column.GetPrimaryIndex());
  }
  bool MinMaxIsExact(const BaseStatistics& statistics, const duckdb::StorageIndex& column) override {
    const TableSummary& summary = *OrThrow(table_->Summarize());
    return !summary.has_dead_rows && statistics.GetStatsType() == duckdb::StatisticsType::NUMERIC_STATS &&
           summary.columns[column.GetPrimaryIndex()].zone.has_values();
  }

 private:
  std::shared_ptr<const Table> table_;
};

uint64_t RowCount(const ScanBinding& binding) {
  const Table& table = *binding.table;
  if (!binding.partitions) return OrThrow(table.Summarize())->rows;
  uint64_t rows = 0;
  for (const size_t position : *binding.partitions) {
    rows += OrThrow(table.Summarize(table.definition().partitions[position])).rows;
  }
  return rows;
}

}  // namespace

duckdb::unique_ptr<BaseStatistics> ColumnStatistics(const Table& table, size_t position) {
  const Schema& schema = table.definition().schema;
  if (position >= schema.columns.size()) return nullptr;
  const Type& type = schema.columns[position].type;
  const TableSummary& summary = *OrThrow(table.Summarize());
  const ColumnSummary& column = summary.columns[position];
  BaseStatistics statistics = BaseStatistics::CreateEmpty(ToDuckType(type));
  if (column.zone.nulls > 0) statistics.SetHasNull();
  if (!column.zone.has_values()) return statistics.ToUnique();

  statistics.SetHasNoNull();
  statistics.SetDistinctCount(DistinctCount(table, summary, position));
  if (type.layout() == Layout::kBytes) {
    duckdb::StringStats::SetMin(statistics, std::get<std::string>(column.zone.min));
    duckdb::StringStats::SetMax(statistics, std::get<std::string>(column.zone.max));
    duckdb::StringStats::SetMaxStringLength(statistics, column.max_length);
    if (!column.is_ascii) duckdb::StringStats::SetContainsUnicode(statistics);
  } else {
    duckdb::NumericStats::SetMin(statistics, ToDuckValue(type, column.zone.min));
    duckdb::NumericStats::SetMax(statistics, ToDuckValue(type, column.zone.max));
  }
  return statistics.ToUnique();
}

void AddStatistics(duckdb::TableFunction& function) {
  function.statistics = [](duckdb::ClientContext& /*context*/, const duckdb::FunctionData* data,
                           duckdb::column_t position) {
    return ColumnStatistics(*data->Cast<ScanBinding>().table, position);
  };
  function.cardinality = [](duckdb::ClientContext& /*context*/, const duckdb::FunctionData* data) {
    const uint64_t rows = RowCount(data->Cast<ScanBinding>());
    return duckdb::make_uniq<duckdb::NodeStatistics>(rows, rows);
  };
  function.get_partition_stats = [](duckdb::ClientContext& /*context*/,
                                    duckdb::GetPartitionStatsInput& input) {
    const auto& binding = input.bind_data->Cast<ScanBinding>();
    duckdb::vector<duckdb::PartitionStatistics> parts(1);
    parts[0].count = RowCount(binding);
    parts[0].count_type = duckdb::CountType::COUNT_EXACT;
    if (!binding.partitions) {
      parts[0].partition_row_group = duckdb::make_shared_ptr<WholeTable>(binding.table);
    }
    return parts;
  };
}

}  // namespace lechwe
