#pragma once

#include <duckdb.hpp>
#include <duckdb/function/table_function.hpp>
#include <duckdb/planner/tableref/bound_at_clause.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/snapshot.h"
#include "sql/bridge/filters.h"

namespace lechwe {

inline constexpr const char* kScanFunctionName = "lechwe_scan";

// Carries a join's keys to the scan of one column. Thread-safe.
class JoinKeys {
 public:
  explicit JoinKeys(const ColumnSchema& column) : column_(column) {}

  const ColumnSchema& column() const { return column_; }

  void Publish(Predicate predicate) {
    const std::scoped_lock lock(mutex_);
    predicate_ = std::move(predicate);
  }
  // Nothing until the join has seen them all.
  std::optional<Predicate> Get() const {
    const std::scoped_lock lock(mutex_);
    return predicate_;
  }

 private:
  const ColumnSchema& column_;
  mutable std::mutex mutex_;
  std::optional<Predicate> predicate_;
};

// One appearance of a table in a query.
struct ScanBinding final : duckdb::TableFunctionData {
  ScanBinding(duckdb::TableCatalogEntry& entry, std::shared_ptr<const Table> table)
      : entry(entry), table(std::move(table)) {}

  duckdb::unique_ptr<duckdb::FunctionData> Copy() const override {
    return duckdb::make_uniq<ScanBinding>(*this);
  }
  bool Equals(const duckdb::FunctionData& other) const override {
    return table == other.Cast<ScanBinding>().table && partitions == other.Cast<ScanBinding>().partitions;
  }
  // A plan holds one snapshot's table, and answers folded from its statistics.
  bool SupportStatementCache() const override { return false; }

  duckdb::TableCatalogEntry& entry;
  std::shared_ptr<const Table> table;
  std::optional<std::vector<size_t>> partitions;   // By ascending position; all if there is no list.
  std::optional<duckdb::BoundAtClause> at_clause;  // What chose those two.
  std::vector<std::shared_ptr<JoinKeys>> join_keys;
  std::optional<TopBound> top_bound;
  std::optional<std::string> planned_pruning;  // For EXPLAIN.
};

// Works out `planned_pruning`, from the filters that are known before the query runs.
void PlanPruning(duckdb::ClientContext& context, ScanBinding& binding,
                 const duckdb::TableFilterSet& filters_by_position);

// Reads the table of a ScanBinding.
duckdb::TableFunction ScanFunction();

}  // namespace lechwe
