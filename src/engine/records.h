#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "base/timestamp.h"
#include "catalog/table_definition.h"
#include "catalog/view_definition.h"
#include "catalog/volume_definition.h"
#include "engine/snapshot.h"
#include "lake/tablet_objects.h"

// What the write-ahead log and checkpoints hold. A database is one checkpoint plus the records after it.

namespace lechwe {

struct StoredTable {
  TableDefinition definition;
  std::vector<VersionRef> versions;  // Of each tablet, in the Partitioner's order.
  int64_t last_serial = 0;           // No AUTO_INCREMENT value so far is higher.

  auto Fields(this auto& self) { return std::tie(self.definition, self.versions, self.last_serial); }
};

struct StoredDatabase {
  Id id = 0;
  std::string name;
  std::vector<StoredTable> tables;
  std::vector<ViewDefinition> views;
  std::string volume;

  auto Fields(this auto& self) { return std::tie(self.id, self.name, self.tables, self.views, self.volume); }
};

struct StoredDrop {
  DroppedKind kind = DroppedKind::kTable;
  Timestamp time = 0;
  StoredDatabase contents;

  auto Fields(this auto& self) { return std::tie(self.kind, self.time, self.contents); }
};

// One opening of a database for writing, as the author of a bucket's head.
struct KnownWriter {
  uint64_t id = 0;        // Random. Zero stands for a bucket that has no head yet.
  Timestamp through = 0;  // The directory has all that it did up to this time, and no more.
  uint64_t place = 0;     // A hash of the path at which it had this directory. Zero if it had another.

  auto Fields(this auto& self) { return std::tie(self.id, self.through, self.place); }
};
// Those whose head a directory may replace.
using Lineage = std::vector<KnownWriter>;

struct StoredVolume {
  VolumeDefinition definition;
  Lineage lineage;

  auto Fields(this auto& self) { return std::tie(self.definition, self.lineage); }
};

// The catalog and every tablet's version at one time.
struct Checkpoint {
  static constexpr std::string_view kMagic = "LCHK";

  Timestamp time = 0;
  Id id_limit = 0;  // No id from this one on has been given out.
  std::vector<StoredDatabase> databases;
  std::vector<StoredDrop> dropped;
  std::vector<StoredVolume> volumes;  // The buckets.
  std::string default_volume;         // Empty for the built-in one.

  auto Fields(this auto& self) {
    return std::tie(self.time, self.id_limit, self.databases, self.dropped, self.volumes,
                    self.default_volume);
  }
};

namespace record {

struct CarriedCommit {
  Timestamp time = 0;
  std::string_view outcomes;

  auto Fields(this auto& self) { return std::tie(self.time, self.outcomes); }
};

// The writes that a tablet had in memory when the log was cut.
struct CarriedWrites {
  std::string database;
  std::string table;
  Id tablet = 0;
  std::vector<CarriedCommit> commits;

  auto Fields(this auto& self) { return std::tie(self.database, self.table, self.tablet, self.commits); }
};

// Adds a bucket, with any tables that its head had. Those of a database that exists join it.
struct AddVolume {
  StoredVolume volume;
  Checkpoint tables;
  std::vector<CarriedWrites> carried;

  auto Fields(this auto& self) { return std::tie(self.volume, self.tables, self.carried); }
};

// The first record of every log, and only the first.
struct Start {
  std::string cluster;      // The UUID that names the top folder.
  uint64_t checkpoint = 0;  // Its number; zero in a new database, which needs none.
  uint32_t checksum = 0;
  bool is_tidy = false;  // The store held nothing that the checkpoint does not account for.
  std::vector<CarriedWrites> carried;
  std::optional<AddVolume> first_volume;  // Of a new database. It becomes the default.

  auto Fields(this auto& self) {
    return std::tie(self.cluster, self.checkpoint, self.checksum, self.is_tidy, self.carried,
                    self.first_volume);
  }
};

// Comes before any object that has one of the ids in its name, so that no crash can make one be used twice.
struct ReserveIds {
  Id limit = 0;

  auto Fields(this auto& self) { return std::tie(self.limit); }
};

struct CreateDatabase {
  Id id = 0;
  std::string name;
  std::string volume;

  auto Fields(this auto& self) { return std::tie(self.id, self.name, self.volume); }
};

struct DropDatabase {
  std::string name;
  bool is_recoverable = false;

  auto Fields(this auto& self) { return std::tie(self.name, self.is_recoverable); }
};

// Creates a table, or redefines it: partitions that it no longer lists are dropped.
struct PutTable {
  std::string database;
  StoredTable table;
  bool is_recoverable = false;  // What it drops.

  auto Fields(this auto& self) { return std::tie(self.database, self.table, self.is_recoverable); }
};

struct DropTable {
  std::string database;
  std::string table;
  bool is_recoverable = false;

  auto Fields(this auto& self) { return std::tie(self.database, self.table, self.is_recoverable); }
};

struct LoadedTablet {
  uint32_t number = 0;  // In the Partitioner's order.
  uint32_t log_checksum = 0;

  auto Fields(this auto& self) { return std::tie(self.number, self.log_checksum); }
};

// Names transaction logs that are durable. The next record is its PublishLoad or AbortLoad; until then nobody
// sees the load or is told that it succeeded.
struct CommitLoad {
  Id transaction = 0;
  std::string database;
  std::string table;
  std::vector<LoadedTablet> tablets;
  std::optional<StoredTable> new_table;  // If the table comes into being with these rows.
  int64_t last_serial = 0;

  auto Fields(this auto& self) {
    return std::tie(self.transaction, self.database, self.table, self.tablets, self.new_table,
                    self.last_serial);
  }
};

struct PublishLoad {
  std::vector<VersionRef> versions;  // One for each of the commit's tablets.

  auto Fields(this auto& self) { return std::tie(self.versions); }
};

// The publish failed. Giving the load up keeps a damaged object from blocking every later change.
struct AbortLoad {
  auto Fields(this auto& /*self*/) { return std::tie(); }
};

struct WrittenTablet {
  Id tablet = 0;
  std::string outcomes;  // See Outcome.

  auto Fields(this auto& self) { return std::tie(self.tablet, self.outcomes); }
};

// Rows that ride in the log. They are packed for the table's columns as they are at this record.
struct Write {
  std::string database;
  std::string table;
  std::vector<WrittenTablet> tablets;
  int64_t last_serial = 0;

  auto Fields(this auto& self) { return std::tie(self.database, self.table, self.tablets, self.last_serial); }
};

struct PublishedTablet {
  Id tablet = 0;
  VersionRef version;

  auto Fields(this auto& self) { return std::tie(self.tablet, self.version); }
};

// Versions that change no row: those of flushes, compactions and vacuums.
struct Publish {
  std::string database;
  std::string table;
  std::vector<PublishedTablet> tablets;

  auto Fields(this auto& self) { return std::tie(self.database, self.table, self.tablets); }
};

// If a table has the new name, it gets the old one.
struct RenameTable {
  std::string database;
  std::string table;
  std::string new_name;

  auto Fields(this auto& self) { return std::tie(self.database, self.table, self.new_name); }
};

struct PutView {
  std::string database;
  ViewDefinition view;

  auto Fields(this auto& self) { return std::tie(self.database, self.view); }
};

struct DropView {
  std::string database;
  std::string view;

  auto Fields(this auto& self) { return std::tie(self.database, self.view); }
};

// Only its time matters: nothing can now happen before it, so a read of that time is repeatable.
struct Tick {
  auto Fields(this auto& /*self*/) { return std::tie(); }
};

struct AlterVolume {
  VolumeDefinition volume;

  auto Fields(this auto& self) { return std::tie(self.volume); }
};

struct DropVolume {
  std::string name;

  auto Fields(this auto& self) { return std::tie(self.name); }
};

struct SetDefaultVolume {
  std::string name;

  auto Fields(this auto& self) { return std::tie(self.name); }
};

// Comes before a writer's first head, so that a crash cannot make the directory a stranger to its bucket.
struct SetLineage {
  Id volume = 0;
  Lineage lineage;

  auto Fields(this auto& self) { return std::tie(self.volume, self.lineage); }
};

struct Recover {
  uint64_t position = 0;             // In Snapshot::dropped.
  std::optional<StoredTable> table;  // For a partition: its table, with it.

  auto Fields(this auto& self) { return std::tie(self.position, self.table); }
};

// The oldest drops can no longer be recovered.
struct Purge {
  uint64_t count = 0;

  auto Fields(this auto& self) { return std::tie(self.count); }
};

}  // namespace record

// Stored: append only.
using Change =
    std::variant<record::Start, record::ReserveIds, record::CreateDatabase, record::DropDatabase,
                 record::PutTable, record::DropTable, record::CommitLoad, record::PublishLoad,
                 record::AbortLoad, record::Write, record::Publish, record::RenameTable, record::PutView,
                 record::DropView, record::Tick, record::AddVolume, record::AlterVolume, record::DropVolume,
                 record::SetDefaultVolume, record::SetLineage, record::Recover, record::Purge>;

struct Record {
  Timestamp time = 0;
  Change change;

  auto Fields(this auto& self) { return std::tie(self.time, self.change); }
};

}  // namespace lechwe
