#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/atomics.h"
#include "base/error.h"
#include "base/lazy.h"
#include "catalog/partitioner.h"
#include "catalog/table_definition.h"
#include "lake/tablet_objects.h"
#include "schema/packed_row.h"

namespace lechwe {

class Folder;
class TabletState;
struct LiveSegment;

struct PartitionSummary {
  uint64_t version = 0;                   // The highest of its tablets'.
  uint64_t compact_version = 0;           // Likewise, of those that merged files.
  uint64_t rows = 0;                      // Live rows.
  uint64_t bytes = 0;                     // Of the data files of that version.
  std::vector<double> compaction_scores;  // One for each tablet.
};

struct TableSummary {
  uint64_t rows = 0;  // Live rows.
  // Rows that have been replaced still count in the columns' summaries, which are then only bounds.
  bool has_dead_rows = false;
  std::vector<ColumnSummary> columns;  // In the schema's order.
};

// What lasts through all of a table's moments. Locks are taken in the order of these members, and before the
// journal's turn. They are recursive because Database::Rewrite may hold them around a whole load.
struct TableCore {
  TableCore(std::string database, std::shared_ptr<Folder> folder)
      : database(std::move(database)), folder(std::move(folder)) {}

  const std::string database;
  const std::shared_ptr<Folder> folder;
  std::recursive_mutex writing;     // Held from reading rows to ordering the commit that follows from them.
  std::recursive_mutex publishing;  // Held from reading a tablet's version to recording the next.
  std::atomic<Timestamp> last_write = 0;
  std::atomic<int64_t> last_serial = 0;  // The highest AUTO_INCREMENT value so far.
  std::atomic<int> open_loads = 0;
  std::atomic<uint64_t> writes = 0;  // Spreads them over buckets, where no column does.
};

bool IsSameSchema(const Schema& a, const Schema& b);

// A definition, and what is worked out from it.
struct TableShape {
  // It shares the layout of `previous`, which may be null, if the schema is the same.
  TableShape(TableDefinition table, const TableShape* previous);
  TableShape(const TableShape&) = delete;
  TableShape& operator=(const TableShape&) = delete;

  // In the Partitioner's order.
  std::optional<uint32_t> NumberOf(Id tablet) const;

  const TableDefinition definition;
  const std::shared_ptr<const RowLayout> layout;
  const KeyEncoder key_encoder;
  const Partitioner partitioner;
  const std::unordered_map<Id, uint32_t> tablet_numbers;
};

// A table at one moment. Immutable and thread-safe. Its objects stay while it is held.
class Table {
 public:
  using Tablets = std::vector<std::shared_ptr<const TabletState>>;

  Table(std::shared_ptr<TableCore> core, std::shared_ptr<const TableShape> shape, Tablets tablets,
        Timestamp time);

  // The same table with its tablets in other states.
  std::shared_ptr<const Table> With(Tablets tablets, Timestamp time) const;
  // Requires a time that these tablets cover: Database::TableAsOf sees to it.
  std::shared_ptr<const Table> At(Timestamp time) const;

  // What happened between an earlier time and this table's, as two tables that can be scanned. A row that was
  // changed is in both, and one that came and went is in neither.
  struct Changes {
    std::shared_ptr<const Table> removed;  // Rows as they were then, and are no longer.
    std::shared_ptr<const Table> added;    // Rows as they are now, and were not.
  };
  // Requires: Database::TableAsOf accepts `earlier`.
  Result<Changes> ChangesSince(Timestamp earlier) const;

  const TableDefinition& definition() const { return shape_->definition; }
  std::shared_ptr<const TableDefinition> shared_definition() const { return {shape_, &shape_->definition}; }
  const TableShape& shape() const { return *shape_; }
  const std::shared_ptr<TableCore>& core() const { return core_; }
  const std::shared_ptr<Folder>& folder() const { return core_->folder; }
  // It has every change up to this time, and none after.
  Timestamp time() const { return time_; }
  // In the Partitioner's order.
  const Tablets& tablets() const { return *tablets_; }
  // Null if it has none with that id.
  std::shared_ptr<const TabletState> FindTablet(Id id) const;
  std::span<const std::shared_ptr<const TabletState>> TabletsOf(size_t partition) const {
    return std::span(*tablets_).subspan(partition * definition().buckets, definition().buckets);
  }
  // False if no row was ever put in it.
  bool WasWritten(size_t partition) const;
  // What its memory rowsets take, whatever the time.
  uint64_t UnflushedBytes() const;
  // As "database.table".
  std::string FullName() const { return core_->database + "." + definition().name; }

  // The rows of one tablet. Those in memory and in UNDO files come as segments too.
  Result<std::shared_ptr<const std::vector<LiveSegment>>> Read(size_t tablet) const;
  // `key` has a value for each key column, in the key's order. False if no row has it.
  Result<bool> Get(std::span<const Value> key, PackedRow& row) const;

  // The folder of its partitions, as users find it.
  std::string Location() const;
  // `partition` is one of definition()'s.
  Result<PartitionSummary> Summarize(const PartitionDefinition& partition) const;
  // The first call reads every segment's footer.
  Result<const TableSummary*> Summarize() const;

 private:
  using Views = std::vector<std::shared_ptr<const std::vector<LiveSegment>>>;

  Table(const Table& other, Timestamp time)
      : core_(other.core_), shape_(other.shape_), tablets_(other.tablets_), time_(time) {}

  std::shared_ptr<TableCore> core_;
  std::shared_ptr<const TableShape> shape_;
  std::shared_ptr<const Tablets> tablets_;
  Timestamp time_;
  Views only_rows_;  // Empty, but in Changes.
  Lazy<TableSummary> summary_;
};

}  // namespace lechwe
