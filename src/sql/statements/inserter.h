#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/load.h"
#include "sql/statements/store_rows.h"

namespace lechwe {

// Adds rows to a load, and stops at the first that it rejects.
class Inserter {
 public:
  // With `stored`, the sources may leave out columns that
  // need a value: a row then takes those from the one that has its key there.
  static Result<Inserter> Start(Load& load, std::vector<SourceColumn> sources,
                                std::shared_ptr<const Table> stored = nullptr);

  const Load& load() const { return *load_; }
  std::span<const SourceColumn> sources() const { return sources_; }
  // The first AUTO_INCREMENT value that was given out.
  std::optional<int64_t> first_serial() const { return first_serial_; }

  Status Add(const RowBatch& rows);

 private:
  Inserter() = default;
  Status CopyStoredCells(RowBatch& batch) const;

  Load* load_ = nullptr;
  std::vector<SourceColumn> sources_;
  std::shared_ptr<const Table> stored_;
  std::vector<size_t> copied_;  // The positions of the columns that come from stored_.
  uint64_t rows_ = 0;
  std::optional<int64_t> first_serial_;
};

// The positions of the columns outside the key that need a value, and that `sources` leave out.
std::vector<size_t> MissingValues(const Schema& schema, std::span<const SourceColumn> sources);

}  // namespace lechwe
