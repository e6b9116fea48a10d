#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "catalog/table_definition.h"
#include "schema/key_encoding.h"
#include "schema/predicate.h"

namespace lechwe {

// Says which tablets rows belong in. Tablets are numbered partition * buckets + bucket, with partitions in
// the definition's order. Thread-safe. The table outlives it.
class Partitioner {
 public:
  static constexpr uint32_t kNoTablet = UINT32_MAX;

  explicit Partitioner(const TableDefinition& table);

  // Each row's tablet, or kNoTablet if no partition holds it. A table without hash columns puts them all
  // in one bucket, which `turn` picks.
  std::vector<uint32_t> TabletsOf(const RowBatch& rows, uint64_t turn) const;
  // The tablet of a unique key, given a value of the right type for each of its columns, in its order.
  std::optional<uint32_t> TabletOfKey(std::span<const Value> key) const;

  // Why a row got kNoTablet, and the position in the schema of the column to blame.
  std::string DescribeMissingPartition(const RowBatch& rows, size_t row) const;
  size_t FirstPartitionColumn() const { return partition_positions_.front(); }

  // False if no row of the partition can pass the predicates.
  bool MayMatch(size_t partition, std::span<const Predicate> predicates) const;
  // The one bucket that can hold such rows, if they fix every hash column.
  std::optional<uint32_t> BucketOf(std::span<const Predicate> predicates) const;

 private:
  struct ListEntry {
    const std::vector<Value>* values;
    uint32_t partition;
  };

  // `cell_at(i)` gives the row's value in partition column i.
  template <class CellAt>
  uint32_t FindPartition(const CellAt& cell_at) const;
  void FindPartitions(const RowBatch& rows, std::span<uint32_t> partitions) const;
  uint32_t BucketOfKey(std::string_view key) const;
  uint32_t BucketOfValues(std::span<const Value> key) const;

  const TableDefinition& table_;
  KeyEncoder hash_encoder_;
  std::vector<size_t> partition_positions_;  // In the schema.
  std::vector<Int128> least_values_;         // What NULL counts as in each column of a range.
  std::vector<ListEntry> listed_;            // Ascending.
  // Where a unique key has each partition column, and each hash column.
  std::vector<size_t> partition_key_parts_;
  std::vector<size_t> hash_key_parts_;
};

}  // namespace lechwe
