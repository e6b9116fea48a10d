#include "engine/snapshot.h"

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

}  // namespace lechwe
