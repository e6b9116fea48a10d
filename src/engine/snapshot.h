#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "catalog/view_definition.h"
#include "catalog/volume_definition.h"
#include "engine/table.h"

namespace lechwe {

struct DatabaseEntry {
  Id id = 0;

  std::map<std::string, std::shared_ptr<const Table>, std::less<>> tables;
  std::map<std::string, std::shared_ptr<const ViewDefinition>, std::less<>> views;
  std::string volume;  // Empty, or the name of the default for its tables.
};

// Stored: append only.
enum class DroppedKind : uint8_t { kDatabase, kTable, kPartition };

// What can be recovered. It has no writes in memory.
struct Dropped {
  DroppedKind kind = DroppedKind::kTable;
  Timestamp time = 0;
  std::string database;
  // The whole database; or else its id, and one table; or that table with one partition.
  DatabaseEntry contents;
};

// Every table at one moment.
struct Snapshot {
  std::map<std::string, DatabaseEntry, std::less<>> databases;
  std::map<std::string, std::shared_ptr<const VolumeDefinition>, std::less<>> volumes;
  std::string default_volume{kBuiltinVolume};
  std::vector<std::shared_ptr<const Dropped>> dropped;  // Oldest first.

  // kNotFound: "Unknown database 'x'", "Unknown table 'x.y'".
  Result<const DatabaseEntry*> FindDatabase(std::string_view name) const;
  Result<std::shared_ptr<const Table>> FindTable(std::string_view database, std::string_view table) const;
  // The same without taking a share in it.
  Result<const std::shared_ptr<const Table>*> Locate(std::string_view database, std::string_view table) const;
  // The table with this core, whatever its name has become. Null if it has been dropped.
  std::shared_ptr<const Table> FindAgain(const TableCore& core) const;
  std::vector<std::shared_ptr<const Table>> AllTables() const;
  // Those in `dropped`.
  std::vector<std::shared_ptr<const Table>> DroppedTables() const;

  // kNotFound: "Unknown storage volume 'x'".
  Result<const VolumeDefinition*> FindVolume(std::string_view name) const;
  // Requires a table of this snapshot.
  const VolumeDefinition& VolumeOf(const TableDefinition& table) const;
};

// For SHOW PROC '/compactions'.
struct CompactionStatus {
  std::string database;
  std::string table;
  std::string partition;
  Id tablet = 0;
  Id transaction = 0;
  int64_t start_micros = 0;
  std::optional<int64_t> finish_micros;
  double score = 0;  // Of the tablet, when it began.
  size_t input_segments = 0;
  uint64_t input_bytes = 0;
  std::string error;
};

}  // namespace lechwe
