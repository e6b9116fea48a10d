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
#include "lake/tablet_objects.h"

// What the write-ahead log and checkpoints hold. A database is one checkpoint plus the records after it.

namespace lechwe {

struct StoredTable {
  TableDefinition definition;
  std::vector<VersionRef> versions;  // Of each tablet, in the Partitioner's order.

  auto Fields(this auto& self) { return std::tie(self.definition, self.versions); }
};

struct StoredDatabase {
  Id id = 0;
  std::string name;
  std::vector<StoredTable> tables;

  auto Fields(this auto& self) { return std::tie(self.id, self.name, self.tables); }
};

// The catalog and every tablet's version at one time.
struct Checkpoint {
  static constexpr std::string_view kMagic = "LCHK";

  Timestamp time = 0;
  Id id_limit = 0;  // No id from this one on has been given out.
  std::vector<StoredDatabase> databases;

  auto Fields(this auto& self) { return std::tie(self.time, self.id_limit, self.databases); }
};

namespace record {

// The first record of every log, and only the first.
struct Start {
  std::string cluster;      // The UUID that names the top folder.
  uint64_t checkpoint = 0;  // Its number; zero in a new database, which needs none.
  uint32_t checksum = 0;
  bool is_tidy = false;  // The store held nothing that the checkpoint does not account for.

  auto Fields(this auto& self) {
    return std::tie(self.cluster, self.checkpoint, self.checksum, self.is_tidy);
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

  auto Fields(this auto& self) { return std::tie(self.id, self.name); }
};

struct DropDatabase {
  std::string name;

  auto Fields(this auto& self) { return std::tie(self.name); }
};

// Creates a table, or redefines it: partitions that it no longer lists are dropped.
struct PutTable {
  std::string database;
  StoredTable table;

  auto Fields(this auto& self) { return std::tie(self.database, self.table); }
};

struct DropTable {
  std::string database;
  std::string table;

  auto Fields(this auto& self) { return std::tie(self.database, self.table); }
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

  auto Fields(this auto& self) {
    return std::tie(self.transaction, self.database, self.table, self.tablets, self.new_table);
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

}  // namespace record

// Stored: append only.
using Change = std::variant<record::Start, record::ReserveIds, record::CreateDatabase, record::DropDatabase,
                            record::PutTable, record::DropTable, record::CommitLoad, record::PublishLoad,
                            record::AbortLoad>;

struct Record {
  Timestamp time = 0;
  Change change;

  auto Fields(this auto& self) { return std::tie(self.time, self.change); }
};

}  // namespace lechwe
