#include "engine/load_router.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "catalog/auto_partitions.h"
#include "engine/redefine.h"
#include "engine/row_defaults.h"
#include "tablet/tablet_state.h"

namespace lechwe {
namespace {

constexpr uint32_t kRejected = Partitioner::kNoTablet - 1;

// Leaves out the rows whose number is no tablet's.
void SplitByTablet(const Table& table, RowBatch batch, std::span<const uint32_t> tablets,
                   RoutedRows& routed) {
  const auto count = static_cast<uint32_t>(table.tablets().size());
  std::vector<uint32_t> ends(count + 1);
  for (const uint32_t tablet : tablets) ++ends[std::min(tablet, count)];
  if (!tablets.empty() && tablets.front() < count && ends[tablets.front()] == tablets.size()) {
    routed.by_tablet.emplace_back(table.tablets()[tablets.front()]->tablet(), std::move(batch));
    return;
  }
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  std::vector<uint32_t> rows(tablets.size());
  for (size_t row = 0; row < tablets.size(); ++row) rows[ends[std::min(tablets[row], count)]++] = row;
  for (uint32_t tablet = 0, begin = 0; tablet < count; begin = ends[tablet++]) {
    if (ends[tablet] == begin) continue;
    routed.by_tablet.emplace_back(table.tablets()[tablet]->tablet(),
                                  TakeRows(batch, {&rows[begin], ends[tablet] - begin}));
  }
}

Result<std::optional<int64_t>> GiveSerialsForNulls(const Table& table, RowBatch& batch) {
  const std::optional<size_t> position = FindSerialColumn(table.definition().schema);
  if (!position) return std::nullopt;
  std::vector<uint32_t> rows;
  for (const auto [row, is_null] : std::views::enumerate(batch[*position].nulls())) {
    if (is_null != 0) rows.push_back(row);
  }
  return GiveSerials(table, rows, batch[*position]);
}

}  // namespace

LoadRouter::LoadRouter(Journal& journal, const LoadTarget& target, std::vector<size_t> partitions)
    : journal_(journal),
      is_new_(target.is_new),
      partitions_(std::move(partitions)),
      turn_(target.transaction),
      table_(target.table) {}

std::shared_ptr<const Table> LoadRouter::table() const {
  const std::scoped_lock lock(mutex_);
  return table_;
}

Result<std::shared_ptr<const Table>> LoadRouter::AddPartitions(const RowBatch& rows,
                                                               std::span<const uint32_t> homeless) {
  const std::scoped_lock lock(mutex_);
  return table_ = TRY(AddPartitionsFor(journal_, *table_, is_new_, rows, homeless));
}

RoutedRows LoadRouter::Route(RowBatch batch) {
  RoutedRows routed;
  routed.failure = Route(std::move(batch), routed);
  return routed;
}

Status LoadRouter::Route(RowBatch batch, RoutedRows& routed) {
  std::shared_ptr<const Table> table = this->table();
  routed.first_serial = TRY(GiveSerialsForNulls(*table, batch));
  routed.rejected = FindBadRows(table->definition().schema, batch);
  const uint64_t turn = turn_++;
  std::vector<uint32_t> tablets;
  std::vector<uint32_t> homeless;
  const auto find_tablets = [&] {
    tablets = table->shape().partitioner.TabletsOf(batch, turn);
    for (const RejectedRow& rejected : routed.rejected) tablets[rejected.row] = kRejected;
    homeless.clear();
    for (uint32_t row = 0; row < tablets.size(); ++row) {
      if (tablets[row] == Partitioner::kNoTablet) homeless.push_back(row);
    }
  };
  find_tablets();
  if (!homeless.empty() && partitions_.empty() && MakesPartitionsOnDemand(table->definition())) {
    table = TRY(AddPartitions(batch, homeless));
    find_tablets();
  }

  const Partitioner& partitioner = table->shape().partitioner;
  for (const uint32_t row : homeless) {
    routed.rejected.emplace_back(row, partitioner.FirstPartitionColumn(),
                                 partitioner.DescribeMissingPartition(batch, row));
  }
  const TableDefinition& definition = table->definition();
  for (size_t row = 0; !partitions_.empty() && row < tablets.size(); ++row) {
    const size_t partition = tablets[row] / definition.buckets;
    if (tablets[row] >= kRejected || std::ranges::binary_search(partitions_, partition)) continue;
    routed.rejected.emplace_back(row, partitioner.FirstPartitionColumn(),
                                 std::format("it belongs in partition '{}', which the INSERT does not name",
                                             definition.partitions[partition].name));
    tablets[row] = kRejected;
  }
  std::ranges::sort(routed.rejected, {}, &RejectedRow::row);
  SplitByTablet(*table, std::move(batch), tablets, routed);
  return {};
}

RoutedRows LoadRouter::RouteKeys(RowBatch keys) const {
  const std::shared_ptr<const Table> table = this->table();
  const Schema& schema = table->definition().schema;
  RowBatch rows = schema.EmptyBatch();
  const auto swap_keys = [&] {
    for (auto [id, column] : std::views::zip(schema.key, keys))
      std::swap(rows[schema.PositionOf(id)], column);
  };
  const size_t count = keys.front().size();
  swap_keys();
  // A batch has as many rows as its first column.
  while (rows.front().size() < count) rows.front().AppendNull();
  const std::vector<uint32_t> tablets = table->shape().partitioner.TabletsOf(rows, 0);
  swap_keys();
  RoutedRows routed;
  SplitByTablet(*table, std::move(keys), tablets, routed);
  return routed;
}

}  // namespace lechwe
