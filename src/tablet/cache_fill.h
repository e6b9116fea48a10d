#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "tablet/scanner.h"

namespace lechwe {

// Brings to the disk cache what scans of a table in a bucket would read, and counts it. Thread-safe.
class CacheFill {
 public:
  // `check_cancelled` is called from any thread, before each request.
  explicit CacheFill(std::function<Status()> check_cancelled)
      : check_cancelled_(std::move(check_cancelled)) {}

  // Takes what a Scanner does, and whole segments. Their key indexes come too.
  Status Add(const Schema& schema, const std::vector<ColumnId>& columns, std::vector<Predicate> predicates,
             const std::vector<Morsel>& segments);

  uint64_t bytes_found() const { return bytes_found_; }
  uint64_t bytes_stored() const { return bytes_stored_; }

 private:
  const std::function<Status()> check_cancelled_;
  std::atomic<uint64_t> bytes_found_ = 0;
  std::atomic<uint64_t> bytes_stored_ = 0;
};

}  // namespace lechwe
