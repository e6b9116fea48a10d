#include "catalog/partitioner.h"

#include <algorithm>

#include "catalog/partition_list.h"

namespace lechwe {
namespace {

// A Value of a partition column, which owns no bytes. It has the same order.
using Cell = std::variant<std::monostate, Int128, std::string_view>;

Cell CellOf(const Value& value) {
  if (const auto* number = std::get_if<Int128>(&value)) return *number;
  if (const auto* text = std::get_if<std::string>(&value)) return std::string_view(*text);
  return {};
}

std::vector<size_t> KeyParts(const Schema& schema, std::span<const ColumnId> columns) {
  std::vector<size_t> parts;
  for (const ColumnId id : columns) parts.push_back(std::ranges::find(schema.key, id) - schema.key.begin());
  return parts;
}

bool MayPass(ColumnId column, const Zone& zone, std::span<const Predicate> predicates) {
  return std::ranges::none_of(predicates, [&](const Predicate& predicate) {
    return predicate.column() == column && predicate.Covers(zone) == Coverage::kNone;
  });
}

}  // namespace

Partitioner::Partitioner(const TableDefinition& table)
    : table_(table),
      hash_encoder_(table.schema, table.hash_columns),
      partition_key_parts_(KeyParts(table.schema, table.partition_columns)),
      hash_key_parts_(KeyParts(table.schema, table.hash_columns)) {
  for (const ColumnId id : table.partition_columns) {
    partition_positions_.push_back(table.schema.PositionOf(id));
    if (!table.has_lists()) least_values_.push_back(table.schema.column(id).type.Limits().first);
  }
  for (uint32_t partition = 0; partition < table.partitions.size(); ++partition) {
    for (const auto& values : table.partitions[partition].values) listed_.push_back({&values, partition});
  }
  std::ranges::sort(listed_, [](const ListEntry& a, const ListEntry& b) { return *a.values < *b.values; });
}

template <class CellAt>
uint32_t Partitioner::FindPartition(const CellAt& cell_at) const {
  const auto compare_with = [&](const std::vector<Value>& values) {
    for (size_t part = 0; part < values.size(); ++part) {
      Cell cell = cell_at(part);
      if (std::holds_alternative<std::monostate>(cell) && !table_.has_lists()) cell = least_values_[part];
      if (const auto order = cell <=> CellOf(values[part]); order != 0) return order;
    }
    return std::strong_ordering::equal;
  };
  if (table_.has_lists()) {
    const auto found = std::ranges::partition_point(
        listed_, [&](const ListEntry& entry) { return compare_with(*entry.values) > 0; });
    return found != listed_.end() && compare_with(*found->values) == 0 ? found->partition : kNoTablet;
  }
  const auto found =
      std::ranges::partition_point(table_.partitions, [&](const PartitionDefinition& partition) {
        return !partition.upper.empty() && compare_with(partition.upper) >= 0;
      });
  const bool fits = found != table_.partitions.end() && compare_with(found->lower) >= 0;
  return fits ? found - table_.partitions.begin() : kNoTablet;
}

void Partitioner::FindPartitions(const RowBatch& rows, std::span<uint32_t> partitions) const {
  const size_t width = partition_positions_.size();
  std::vector<Cell> cells(partitions.size() * width);
  for (size_t part = 0; part < width; ++part) {
    const Column& column = rows[partition_positions_[part]];
    VisitLayout(column.layout(), [&]<class T>() {
      if constexpr (!std::is_floating_point_v<T>) {
        for (size_t row = 0; row < column.size(); ++row) {
          if (column.IsNull(row)) continue;
          cells[(row * width) + part] = std::conditional_t<kIsBytes<T>, T, Int128>{column.At<T>(row)};
        }
      }
    });
  }
  for (size_t row = 0; row < partitions.size(); ++row) {
    const Cell* own = &cells[row * width];
    const bool repeats = row > 0 && std::equal(own, own + width, own - width);
    partitions[row] = repeats ? partitions[row - 1] : FindPartition([own](size_t part) { return own[part]; });
  }
}

uint32_t Partitioner::BucketOfKey(std::string_view key) const {
  return MurmurHash64(key, 0) % table_.buckets;
}

std::vector<uint32_t> Partitioner::TabletsOf(const RowBatch& rows, uint64_t turn) const {
  std::vector<uint32_t> tablets(rows.front().size());
  if (!table_.partition_columns.empty()) FindPartitions(rows, tablets);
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

uint32_t Partitioner::BucketOfValues(std::span<const Value> key) const {
  // Keeps its memory, so that a get allocates none.
  thread_local std::string encoded;
  encoded.clear();
  for (size_t part = 0; part < hash_key_parts_.size(); ++part) {
    const Value& value = key[hash_key_parts_[part]];
    if (const auto* number = std::get_if<Int128>(&value)) {
      hash_encoder_.AppendInteger(part, *number, encoded);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      hash_encoder_.AppendBytes(part, *text, encoded);
    } else {
      KeyEncoder::AppendNull(encoded);
    }
  }
  return BucketOfKey(encoded);
}

std::optional<uint32_t> Partitioner::TabletOfKey(std::span<const Value> key) const {
  uint32_t partition = 0;
  if (!partition_key_parts_.empty()) {
    partition = FindPartition([&](size_t part) { return CellOf(key[partition_key_parts_[part]]); });
    if (partition == kNoTablet) return std::nullopt;
  }
  return table_.buckets == 1 ? partition : (partition * table_.buckets) + BucketOfValues(key);
}

std::string Partitioner::DescribeMissingPartition(const RowBatch& rows, size_t row) const {
  std::vector<Value> values;
  for (const size_t position : partition_positions_) values.push_back(rows[position].ValueAt(row));
  return "no partition of the table takes " + DescribePartitionValues(table_, values);
}

bool Partitioner::MayMatch(size_t partition, std::span<const Predicate> predicates) const {
  if (table_.partition_columns.empty()) return true;
  const PartitionDefinition& definition = table_.partitions[partition];
  if (table_.has_lists()) {
    return std::ranges::any_of(definition.values, [&](const std::vector<Value>& values) {
      return std::ranges::equal(table_.partition_columns, values, [&](ColumnId id, const Value& value) {
        return MayPass(id, {value, value, IsNull(value) ? 1U : 0U}, predicates);
      });
    });
  }
  // Only the first column of a range is bounded whatever the others hold.
  const ColumnSchema& column = table_.schema.columns[FirstPartitionColumn()];
  const auto [least, greatest] = column.type.Limits();
  const Int128 min = definition.lower.empty() ? least : std::get<Int128>(definition.lower.front());
  Int128 max = definition.upper.empty() ? greatest : std::get<Int128>(definition.upper.front());
  if (definition.upper.size() == 1 && max > min) --max;
  return MayPass(column.id, {min, max, column.nullable && min == least ? 1U : 0U}, predicates);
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
