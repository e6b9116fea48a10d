#include "catalog/partitioner.h"

#include <algorithm>

namespace lechwe {
namespace {

// Whether the range columns' values come before a bound that is not open.
bool IsBefore(const Int128* values, const std::vector<Value>& bound) {
  for (const Value& limit : bound) {
    const Int128 value = *values++;
    if (value != std::get<Int128>(limit)) return value < std::get<Int128>(limit);
  }
  return false;
}

bool IsPastEnd(const Int128* values, const PartitionDefinition& partition) {
  return !partition.upper.empty() && !IsBefore(values, partition.upper);
}

}  // namespace

Partitioner::Partitioner(const TableDefinition& table)
    : table_(table), hash_encoder_(table.schema, table.hash_columns) {}

void Partitioner::FindPartitions(const RowBatch& rows, std::span<uint32_t> partitions) const {
  const size_t width = table_.range_columns.size();
  std::vector<Int128> values(partitions.size() * width);
  for (size_t part = 0; part < width; ++part) {
    const size_t position = table_.schema.PositionOf(table_.range_columns[part]);
    const Column& column = rows[position];
    const Int128 least = table_.schema.columns[position].type.Limits().first;
    VisitLayout(column.layout(), [&]<class T>() {
      if constexpr (std::is_integral_v<T>) {
        for (size_t row = 0; row < column.size(); ++row) {
          values[(row * width) + part] = column.IsNull(row) ? least : column.At<T>(row);
        }
      }
    });
  }
  for (size_t row = 0; row < partitions.size(); ++row) {
    const Int128* own = &values[row * width];
    if (row > 0 && std::equal(own, own + width, own - width)) {
      partitions[row] = partitions[row - 1];
      continue;
    }
    const auto found = std::ranges::partition_point(
        table_.partitions, [own](const PartitionDefinition& partition) { return IsPastEnd(own, partition); });
    const bool fits = found != table_.partitions.end() && !IsBefore(own, found->lower);
    partitions[row] = fits ? found - table_.partitions.begin() : kNoTablet;
  }
}

uint32_t Partitioner::BucketOfKey(std::string_view key) const {
  return MurmurHash64(key, 0) % table_.buckets;
}

std::vector<uint32_t> Partitioner::TabletsOf(const RowBatch& rows, uint64_t turn) const {
  std::vector<uint32_t> tablets(rows.front().size());
  if (!table_.range_columns.empty()) FindPartitions(rows, tablets);
  if (table_.buckets == 1) return tablets;
  const bool is_hashed = !table_.hash_columns.empty();
  const Column keys = is_hashed ? hash_encoder_.EncodeRows(rows) : Column(Layout::kBytes);
  for (size_t row = 0; row < tablets.size(); ++row) {
    if (tablets[row] == kNoTablet) continue;
    const uint32_t bucket = is_hashed ? BucketOfKey(keys.At<std::string_view>(row)) : turn % table_.buckets;
    tablets[row] = (tablets[row] * table_.buckets) + bucket;
  }
  return tablets;
}

bool Partitioner::MayMatch(size_t partition, std::span<const Predicate> predicates) const {
  if (table_.range_columns.empty()) return true;
  // Only the first range column is bounded whatever the others hold.
  const ColumnSchema& column = table_.schema.column(table_.range_columns.front());
  const auto& [id, name, lower, upper, tablets] = table_.partitions[partition];
  const auto [least, greatest] = column.type.Limits();
  const Int128 min = lower.empty() ? least : std::get<Int128>(lower.front());
  Int128 max = upper.empty() ? greatest : std::get<Int128>(upper.front());
  if (upper.size() == 1 && max > min) --max;
  const Zone zone{min, max, column.nullable && min == least ? 1U : 0U};
  return std::ranges::none_of(predicates, [&](const Predicate& predicate) {
    return predicate.column() == column.id && predicate.Covers(zone) == Coverage::kNone;
  });
}

std::optional<uint32_t> Partitioner::BucketOf(std::span<const Predicate> predicates) const {
  if (table_.buckets == 1 || table_.hash_columns.empty()) return std::nullopt;
  RowBatch key;
  for (const ColumnId id : table_.hash_columns) {
    const auto fixing = std::ranges::find_if(predicates, [id](const Predicate& predicate) {
      return predicate.column() == id && predicate.OnlyValue() != nullptr;
    });
    if (fixing == predicates.end()) return std::nullopt;
    key.emplace_back(table_.schema.column(id).type.layout()).AppendValue(*fixing->OnlyValue());
  }
  return BucketOfKey(hash_encoder_.EncodeKeyColumns(key).At<std::string_view>(0));
}

}  // namespace lechwe
