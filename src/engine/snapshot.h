#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/lazy.h"
#include "catalog/table_definition.h"
#include "lake/tablet_objects.h"

namespace lechwe {

class Folder;
class Tablet;
struct TabletVersion;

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

struct TabletAt {
  std::shared_ptr<Tablet> tablet;
  VersionRef version;

  Result<std::shared_ptr<const TabletVersion>> Read() const;
};

// A table at one moment. Immutable and thread-safe. Its objects stay while it is held.
class Table {
 public:
  Table(std::shared_ptr<const TableDefinition> definition, std::shared_ptr<Folder> folder,
        std::vector<TabletAt> tablets)
      : definition_(std::move(definition)), folder_(std::move(folder)), tablets_(std::move(tablets)) {}

  // The same table with its tablets at other versions.
  std::shared_ptr<const Table> With(std::vector<TabletAt> tablets) const {
    return std::make_shared<const Table>(definition_, folder_, std::move(tablets));
  }

  const TableDefinition& definition() const { return *definition_; }
  const std::shared_ptr<Folder>& folder() const { return folder_; }
  // In the Partitioner's order.
  const std::vector<TabletAt>& tablets() const { return tablets_; }

  // The folder of its partitions, as users find it.
  std::string Location() const;
  // `partition` is one of definition()'s.
  Result<PartitionSummary> Summarize(const PartitionDefinition& partition) const;
  // The first call reads every segment's footer.
  Result<const TableSummary*> Summarize() const;

 private:
  std::shared_ptr<const TableDefinition> definition_;
  std::shared_ptr<Folder> folder_;
  std::vector<TabletAt> tablets_;
  Lazy<TableSummary> summary_;
};

struct DatabaseEntry {
  Id id = 0;
  std::shared_ptr<Folder> folder;
  std::map<std::string, std::shared_ptr<const Table>, std::less<>> tables;
};

// Every table at one moment.
struct Snapshot {
  std::map<std::string, DatabaseEntry, std::less<>> databases;

  // kNotFound: "Unknown database 'x'", "Unknown table 'x.y'".
  Result<const DatabaseEntry*> FindDatabase(std::string_view name) const;
  Result<std::shared_ptr<const Table>> FindTable(std::string_view database, std::string_view table) const;
};

}  // namespace lechwe
