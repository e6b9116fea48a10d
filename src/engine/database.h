#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/environment.h"
#include "base/error.h"
#include "catalog/table_definition.h"
#include "engine/load.h"
#include "engine/snapshot.h"

namespace lechwe {

class Journal;

inline constexpr std::string_view kDefaultDatabase = "default";

struct DatabaseOptions {
  bool read_only = false;
  uint64_t cache_bytes = uint64_t{1} << 30;          // For encoded pages.
  uint64_t load_buffer_bytes = uint64_t{512} << 20;  // For the rows that one load has not yet written.
};

// One open directory. Thread-safe. Every change is durable when its call returns, and is whole or absent
// after a crash. Names of databases and tables are case-sensitive.
class Database {
 public:
  // Creates the directory if need be, and recovers it. kBusy, naming the holder, if another writer has it.
  static Result<std::unique_ptr<Database>> Open(const Environment& environment,
                                                const std::filesystem::path& directory,
                                                const DatabaseOptions& options = {});
  ~Database();

  // Writes a checkpoint, so that the next open replays nothing. Skipping it loses no data. No change may
  // follow it.
  Status Close();

  // The present state, which never changes under its holder. Release it before the Database.
  std::shared_ptr<const Snapshot> Pin() const;

  // These give kAlreadyExists or kNotFound for the name, as IF [NOT] EXISTS needs.
  Status CreateDatabase(std::string_view name);
  Status DropDatabase(std::string_view name);
  Status CreateTable(std::string_view database, TableDefinition table);
  Status DropTable(std::string_view database, std::string_view table);
  // Empties the named partitions, or all if none is named. They start again at version 1.
  Status TruncateTable(std::string_view database, std::string_view table,
                       std::span<const std::string> partitions);

  Result<std::unique_ptr<Load>> BeginLoad(std::string_view database, std::string_view table);
  // The table appears, with its rows, when the load commits.
  Result<std::unique_ptr<Load>> BeginCreateAndLoad(std::string_view database, TableDefinition table);

 private:
  Database(std::unique_ptr<Journal> journal, const DatabaseOptions& options);

  const std::unique_ptr<Journal> journal_;
  const DatabaseOptions options_;
};

}  // namespace lechwe
