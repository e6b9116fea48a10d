#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "base/error.h"
#include "engine/database.h"

namespace duckdb {
class ClientContext;
}

namespace lechwe {

class CacheFill;

// What all the queries of one statement read from. For the thread that runs the statement.
class StatementReads {
 public:
  explicit StatementReads(Database& database) : database_(database) {}

  // Pinned by the first call.
  const std::shared_ptr<const Snapshot>& snapshot();
  // A microsecond after every write that was acknowledged before the first call, and before every later one.
  Result<int64_t> PresentMicros();

  // These take a table of snapshot(), and give tables with the same columns.
  Result<std::shared_ptr<const Table>> AsOf(const Table& table, int64_t micros);
  Result<Table::Changes> Between(const Table& table, int64_t from_micros, int64_t to_micros);

  void Note(const Table& table) { tables_.insert(table.definition().id); }
  bool Includes(Id table) const { return tables_.contains(table); }

  // Until Reset, scans of that table give their plans to `fill`, and return no rows.
  void FillCacheInstead(Id table, CacheFill& fill) { fills_[table] = &fill; }
  // Null unless that was asked for. For any thread.
  CacheFill* FillOf(Id table) const { return fills_.contains(table) ? fills_.at(table) : nullptr; }

  // For the next statement, or another attempt at this one.
  void Reset();

 private:
  Database& database_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::optional<int64_t> present_micros_;
  std::set<Id> tables_;
  std::map<Id, CacheFill*> fills_;
  std::map<std::tuple<Id, int64_t>, std::shared_ptr<const Table>> pasts_;
  std::map<std::tuple<Id, int64_t, int64_t>, Table::Changes> changes_;
};

// For two look-ups of one name. kBusy if an ALTER came between them.
Status CheckSameColumns(const TableDefinition& first, const TableDefinition& second);

// Makes the queries of a connection use `reads`, which outlives it.
void ShareReads(duckdb::ClientContext& context, StatementReads& reads);
// Null if the connection has none.
StatementReads* ReadsOf(duckdb::ClientContext& context);

}  // namespace lechwe
