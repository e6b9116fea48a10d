#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "catalog/table_definition.h"
#include "schema/key_encoding.h"
#include "schema/predicate.h"

namespace lechwe {

// Says which tablets rows belong in. Tablets are numbered partition * buckets + bucket, with partitions in
// range order. Thread-safe. The table outlives it.
class Partitioner {
 public:
  static constexpr uint32_t kNoTablet = UINT32_MAX;

  explicit Partitioner(const TableDefinition& table);

  // Each row's tablet, or kNoTablet if no partition has its range. A table without hash columns puts them all
  // in one bucket, which `turn` picks.
  std::vector<uint32_t> TabletsOf(const RowBatch& rows, uint64_t turn) const;

  // False if no row of the partition can pass the predicates.
  bool MayMatch(size_t partition, std::span<const Predicate> predicates) const;
  // The one bucket that can hold such rows, if they fix every hash column.
  std::optional<uint32_t> BucketOf(std::span<const Predicate> predicates) const;

 private:
  void FindPartitions(const RowBatch& rows, std::span<uint32_t> partitions) const;
  uint32_t BucketOfKey(std::string_view key) const;

  const TableDefinition& table_;
  KeyEncoder hash_encoder_;
};

}  // namespace lechwe
