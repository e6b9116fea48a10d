#include "engine/snapshot.h"

#include <algorithm>
#include <ranges>

namespace lechwe {

Result<const DatabaseEntry*> Snapshot::FindDatabase(std::string_view name) const {
  const auto found = databases.find(name);
  if (found == databases.end()) return Fail(ErrorKind::kNotFound, "Unknown database '{}'", name);
  return &found->second;
}

Result<const std::shared_ptr<const Table>*> Snapshot::Locate(std::string_view database,
                                                             std::string_view table) const {
  const DatabaseEntry* entry = TRY(FindDatabase(database));
  if (const auto found = entry->tables.find(table); found != entry->tables.end()) return &found->second;
  if (entry->views.contains(table)) {
    return Fail(ErrorKind::kInvalid, "'{}.{}' is a view, and not a table", database, table);
  }
  return Fail(ErrorKind::kNotFound, "Unknown table '{}.{}'", database, table);
}

Result<std::shared_ptr<const Table>> Snapshot::FindTable(std::string_view database,
                                                         std::string_view table) const {
  return *TRY(Locate(database, table));
}

std::shared_ptr<const Table> Snapshot::FindAgain(const TableCore& core) const {
  const auto database = databases.find(core.database);
  if (database == databases.end()) return nullptr;
  for (const auto& [name, table] : database->second.tables) {
    if (table->core().get() == &core) return table;
  }
  return nullptr;
}

std::vector<std::shared_ptr<const Table>> Snapshot::AllTables() const {
  std::vector<std::shared_ptr<const Table>> tables;
  for (const auto& [name, database] : databases) tables.append_range(std::views::values(database.tables));
  return tables;
}

std::vector<std::shared_ptr<const Table>> Snapshot::DroppedTables() const {
  std::vector<std::shared_ptr<const Table>> tables;
  for (const auto& entry : dropped) tables.append_range(std::views::values(entry->contents.tables));
  return tables;
}

Result<const VolumeDefinition*> Snapshot::FindVolume(std::string_view name) const {
  const auto found = volumes.find(name);
  if (found == volumes.end()) return Fail(ErrorKind::kNotFound, "Unknown storage volume '{}'", name);
  return found->second.get();
}

const VolumeDefinition& Snapshot::VolumeOf(const TableDefinition& table) const {
  const auto found =
      std::ranges::find(volumes, table.volume, [](const auto& entry) { return entry.second->id; });
  CHECK(found != volumes.end());
  return *found->second;
}

}  // namespace lechwe
