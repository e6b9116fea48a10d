#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/environment.h"
#include "base/error.h"
#include "catalog/table_definition.h"
#include "engine/load.h"
#include "engine/options.h"
#include "engine/row_changes.h"
#include "engine/snapshot.h"
#include "engine/usage.h"

namespace lechwe {

class Journal;
class Maintenance;

inline constexpr std::string_view kDefaultDatabase = "default";

// Whether what is dropped can be recovered for a day.
enum class Dropping : uint8_t { kRecoverable, kForGood };

// One open directory. Thread-safe. Every change is durable when its call returns, and is whole or absent
// after a crash. Names of databases and tables are case-sensitive.
class Database {
 public:
  // Creates the directory if need be, and recovers it. kBusy, naming the holder, if another writer has it.
  static Result<std::unique_ptr<Database>> Open(const Environment& environment,
                                                const std::filesystem::path& directory,
                                                const DatabaseOptions& options = {});
  // Reads the latest checkpoint in `options.volume`: the tables of that bucket, at one time. It needs no
  // directory, and changes nothing.
  static Result<std::unique_ptr<Database>> OpenBucket(const Environment& environment,
                                                      DatabaseOptions options);
  ~Database();

  // Does a bounded share of the upkeep that is due, and leaves little for the next open to replay. Skipping
  // it loses no data. No change may follow it. It fails if a bucket cannot be given the last changes.
  Status Close();

  // The present state, which never changes under its holder. Release it before the Database.
  std::shared_ptr<const Snapshot> Pin() const;
  // The same for one table, which is cheaper where there are many.
  Result<std::shared_ptr<const Table>> PinTable(std::string_view database, std::string_view table) const;

  // A time after every acknowledged change and before every later one. It stays readable for a whole history.
  Result<Timestamp> Now();
  // The rows as they were at `time`, under today's definition. kInvalid if that is in the future, or before
  // the table's history.
  Result<std::shared_ptr<const Table>> TableAsOf(std::string_view database, std::string_view table,
                                                 Timestamp time);

  // `key` has a value for each key column, in the key's order. False if no row has it.
  Result<bool> Get(std::string_view database, std::string_view table, std::span<const Value> key,
                   PackedRow& row) const;
  // Rows fail one by one; an error of the whole call means that none was applied. Concurrent calls share
  // syncs.
  Result<WriteOutcome> Write(std::string_view database, std::string_view table, RowChanges changes);

  Result<std::unique_ptr<Load>> BeginLoad(std::string_view database, std::string_view table,
                                          LoadOptions options = {});
  // The table appears, with its rows, when the load commits.
  Result<std::unique_ptr<Load>> BeginCreateAndLoad(std::string_view database, TableDefinition table);

  // For a change that depends on what the table holds. `fill` pins a snapshot, and gives the load rows to add
  // and remove; then this commits it. If one of those rows has changed meanwhile, `fill` is called once more,
  // with a new load, while the table's other writers wait. So no update is lost.
  Result<LoadSummary> Rewrite(std::string_view database, std::string_view table, const LoadOptions& options,
                              const std::function<Status(Load&)>& fill);

  // These give kAlreadyExists or kNotFound for the name, as IF [NOT] EXISTS needs.
  // `volume` is empty, or names the default for its tables.
  Status CreateDatabase(std::string_view name, std::string_view volume = {});
  Status DropDatabase(std::string_view name, Dropping dropping = Dropping::kRecoverable);
  Status CreateTable(std::string_view database, TableDefinition table);
  Status DropTable(std::string_view database, std::string_view table,
                   Dropping dropping = Dropping::kRecoverable);
  Status RenameTable(std::string_view database, std::string_view table, std::string_view new_name);
  Status SwapTables(std::string_view database, std::string_view first, std::string_view second);
  // Tables and views share their names.
  Status CreateView(std::string_view database, ViewDefinition view, bool may_replace);
  Status DropView(std::string_view database, std::string_view view);

  // Gives the table the definition that `alter` makes of its present one, if CheckAlteration allows it. No
  // stored row is rewritten. Partitions without an id are made, and those that are left out are dropped.
  Status AlterTable(std::string_view database, std::string_view table,
                    const std::function<Result<TableDefinition>(TableDefinition)>& alter,
                    Dropping partitions = Dropping::kRecoverable);
  // Empties the named partitions, or all if none is named. They start again at version 1.
  Status TruncateTable(std::string_view database, std::string_view table,
                       std::span<const std::string> partitions);

  // These bring back the latest that was dropped under that name. kNotFound if there is none, and
  // kAlreadyExists if the name has been taken since.
  Status RecoverDatabase(std::string_view name);
  Status RecoverTable(std::string_view database, std::string_view table);
  Status RecoverPartition(std::string_view database, std::string_view table, std::string_view partition);

  // Proves that the bucket can be used, and enforces conditional writes. If it holds tables of this database
  // that the catalog lacks, as after a takeover, they come back: see DatabaseOptions::forces_takeover.
  Status CreateVolume(VolumeDefinition volume, bool forces_takeover = false);
  // Sets these properties, and the comment if one is given. Proves access anew.
  Status AlterVolume(std::string_view name, const std::map<std::string, std::string>& properties,
                     const std::optional<std::string>& comment);
  // Requires that it is not the default, and that no table is in it or can be recovered from it.
  Status DropVolume(std::string_view name);
  Status SetDefaultVolume(std::string_view name);

  // Returns when each bucket has every change to its tables that was acknowledged before the call. Concurrent
  // calls share requests.
  Status SyncBuckets();

  // Lists the volumes.
  Result<std::vector<TableUsage>> Usage();
  // For each bucket, since the database was opened.
  std::vector<VolumeRequests> Requests() const;

  // Upkeep happens by itself. These do it at once, and return when it is done.
  Status Flush(std::string_view database, std::string_view table);
  // Flushes, and merges all the segments of the named partitions, or of all.
  Status Compact(std::string_view database, std::string_view table,
                 std::span<const std::string> partitions = {});
  // Drops expired history and partitions, and deletes every object that nothing needs.
  Status Vacuum();
  // All that is due now, as the background would. For simulations, which have none.
  Status Maintain();

  // Those that are running, and the latest that have ended. Oldest first.
  std::vector<CompactionStatus> Compactions() const;

 private:
  Database(std::unique_ptr<Journal> journal, const DatabaseOptions& options);

  const DatabaseOptions options_;
  const std::unique_ptr<Journal> journal_;
  const std::unique_ptr<Maintenance> maintenance_;
};

}  // namespace lechwe
