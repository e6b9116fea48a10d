#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lechwe/rows.h"
#include "lechwe/scan.h"
#include "lechwe/value.h"
#include "lechwe/write.h"

namespace lechwe::api {
struct TableName;
}

namespace lechwe::v1 {

enum class KeyModel : uint8_t { kDuplicate, kPrimary, kUnique, kAggregate };

struct TableSchema {
  std::vector<ColumnInfo> columns;
  KeyModel model = KeyModel::kDuplicate;
  std::vector<size_t> key;  // Positions in `columns`. For a DUPLICATE KEY table, of its sort order.
};

struct MultiGetResult {
  std::vector<bool> found;  // For each key.
  Rows rows;                // One for each key that was found, in the keys' order.
};

// Whichever table has a certain name, with the columns that it has at each call. Thread-safe and cheap to
// copy. Its calls throw once the database is closed.
//
// A key is a value for each key column, in the key's order: 7, or {7, "a"}.
class Table {
 public:
  const std::string& database() const;
  const std::string& name() const;
  TableSchema schema() const;

  // False if no row has the key. Allocates nothing once `row` has held a row as large.
  bool Get(const Values& key, Row& row, std::optional<Timestamp> as_of = {}) const;
  std::optional<Row> Get(const Values& key, std::optional<Timestamp> as_of = {}) const;
  // Reads one snapshot. `keys` has the values of one key after another.
  MultiGetResult MultiGet(const Values& keys, std::optional<Timestamp> as_of = {}) const;

  Rows Scan(const ScanOptions& options = {}) const;
  // What changed after `from` and up to `to`: each such key once, with its row at `to`. A last column,
  // `_change`, says "inserted", "updated" or "deleted"; a deleted row is as it was at `from`. A DUPLICATE KEY
  // table's rows are only inserted and deleted. `options.where` tests the rows as they are given, and
  // `options.as_of` must be empty.
  Rows Diff(Timestamp from, Timestamp to, const ScanOptions& options = {}) const;

  WriteBatch NewBatch() const;
  // Leaves the batch empty, for more rows, even if it throws. Then no row was applied.
  WriteResult Write(WriteBatch& batch) const;
  // Columns match by name. It releases the stream. Upserts that have every column an insert needs, and all
  // rows for a DUPLICATE KEY table, appear at one time however many they are: this is the bulk load. Other
  // operations are committed some megabytes at a time.
  WriteResult Write(Operation operation, ArrowArrayStream* rows) const;

  // One row, durable on return. These throw the row's error.
  WriteResult Write(Operation operation, std::span<const Cell> cells) const;
  Timestamp Insert(std::initializer_list<Cell> cells) const { return Write(Operation::kInsert, cells).time; }
  Timestamp Upsert(std::initializer_list<Cell> cells) const { return Write(Operation::kUpsert, cells).time; }
  Timestamp Update(std::initializer_list<Cell> cells) const { return Write(Operation::kUpdate, cells).time; }
  Timestamp Delete(const Values& key) const;
  // These return false if they did nothing.
  bool InsertIgnore(std::initializer_list<Cell> cells) const {
    return Write(Operation::kInsertIgnore, cells).applied != 0;
  }
  bool UpdateIgnore(std::initializer_list<Cell> cells) const {
    return Write(Operation::kUpdateIgnore, cells).applied != 0;
  }
  bool DeleteIgnore(const Values& key) const;

  // Upkeep happens by itself. These do it now: write the rows in memory to files, and also merge the files.
  void Flush() const;
  void Compact() const;

  // Without moves, so that no Table is ever empty.
  Table(const Table&) = default;
  Table& operator=(const Table&) = default;

 private:
  friend class Database;

  explicit Table(std::shared_ptr<const api::TableName> name) : name_(std::move(name)) {}

  std::shared_ptr<const api::TableName> name_;
};

}  // namespace lechwe::v1
