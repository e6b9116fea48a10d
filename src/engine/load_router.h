#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/load_options.h"
#include "engine/row_checks.h"

namespace lechwe {

class Journal;
class Tablet;

// A batch split by tablet.
struct RoutedRows {
  std::vector<std::pair<std::shared_ptr<Tablet>, RowBatch>> by_tablet;
  std::vector<RejectedRow> rejected;    // In row order, at most one a row. These are left out of by_tablet.
  std::optional<int64_t> first_serial;  // The first AUTO_INCREMENT value that was given out.
  Status failure;                       // Of the whole batch. Load::Append returns it.
};

// Finds the tablets of a load's rows. Thread-safe.
class LoadRouter {
 public:
  // `partitions` are the positions of those that may take rows, ascending, or empty for all.
  LoadRouter(Journal& journal, const LoadTarget& target, std::vector<size_t> partitions);

  // The target, with the partitions that have been made for it.
  std::shared_ptr<const Table> table() const;

  // See Load::Route.
  RoutedRows Route(RowBatch batch);
  // Takes the key's columns, in its order. A key without a partition has no row, and is left out.
  RoutedRows RouteKeys(RowBatch keys) const;

 private:
  Status Route(RowBatch batch, RoutedRows& routed);
  Result<std::shared_ptr<const Table>> AddPartitions(const RowBatch& rows,
                                                     std::span<const uint32_t> homeless);

  Journal& journal_;
  const bool is_new_;
  const std::vector<size_t> partitions_;
  std::atomic<uint64_t> turn_;  // For tables without hash columns.
  mutable std::mutex mutex_;    // Guards the next one.
  std::shared_ptr<const Table> table_;
};

}  // namespace lechwe
