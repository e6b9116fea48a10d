// The part of State that drops databases, tables and partitions, and brings them back.

#include <algorithm>
#include <ranges>

#include "engine/make_table.h"
#include "engine/state.h"
#include "tablet/tablet_state.h"

namespace lechwe {
namespace {

const Table& TableOf(const Dropped& dropped) { return *dropped.contents.tables.begin()->second; }

void DropFolders(const Table& table, bool is_partition, State::Effects& effects) {
  effects.dropped.push_back(is_partition ? table.tablets().front()->tablet()->folder() : table.folder());
}

}  // namespace

void State::Keep(DroppedKind kind, const std::string& database, DatabaseEntry contents) {
  for (const auto& table : std::views::values(contents.tables)) CHECK(table->UnflushedBytes() == 0);
  snapshot_.dropped.push_back(std::make_shared<const Dropped>(kind, time_, database, std::move(contents)));
}

void State::Purge(const std::function<bool(const Dropped&)>& is_purged, Effects& effects) {
  std::vector<std::shared_ptr<const Dropped>> kept;
  for (const auto& dropped : snapshot_.dropped) {
    if (!is_purged(*dropped)) {
      kept.push_back(dropped);
      continue;
    }
    for (const auto& table : std::views::values(dropped->contents.tables)) {
      DropFolders(*table, dropped->kind == DroppedKind::kPartition, effects);
    }
  }
  snapshot_.dropped = std::move(kept);
}

Status State::DropDatabase(const record::DropDatabase& drop, Effects& effects) {
  DatabaseEntry database = std::move(*TRY(FindDatabase(drop.name)));
  snapshot_.databases.erase(drop.name);
  if (drop.is_recoverable) {
    Keep(DroppedKind::kDatabase, drop.name, std::move(database));
    return {};
  }
  for (const auto& table : std::views::values(database.tables)) DropFolders(*table, false, effects);
  Purge(
      [&](const Dropped& dropped) {
        if (dropped.kind != DroppedKind::kPartition) return dropped.contents.id == database.id;
        return dropped.contents.id == database.id ||
               std::ranges::any_of(std::views::values(database.tables), [&](const auto& table) {
                 return table->core() == TableOf(dropped).core();
               });
      },
      effects);
  return {};
}

Status State::DropTable(const record::DropTable& drop, Effects& effects) {
  const std::shared_ptr<const Table> table = TRY(snapshot_.FindTable(drop.database, drop.table));
  DatabaseEntry* database = TRY(FindDatabase(drop.database));
  database->tables.erase(drop.table);
  if (drop.is_recoverable) {
    Keep(DroppedKind::kTable, drop.database, {database->id, {{drop.table, table}}});
    return {};
  }
  DropFolders(*table, false, effects);
  Purge(
      [&](const Dropped& dropped) {
        return dropped.kind == DroppedKind::kPartition && TableOf(dropped).core() == table->core();
      },
      effects);
  return {};
}

void State::DropPartitions(const Table& before, const Table& after, bool is_recoverable, Effects& effects) {
  const std::string& database = before.core()->database;
  for (size_t partition = 0; partition < before.definition().partitions.size(); ++partition) {
    const Tablet& tablet = *before.TabletsOf(partition).front()->tablet();
    if (after.FindTablet(tablet.id())) continue;
    if (is_recoverable) {
      Keep(DroppedKind::kPartition, database,
           {snapshot_.databases.at(database).id,
            {{before.definition().name, RemakeTable(before, ToStored(before, partition), time_)}}});
    } else {
      effects.dropped.push_back(tablet.folder());
    }
  }
}

Status State::Recover(const record::Recover& recover) {
  if (recover.position >= snapshot_.dropped.size()) return FailOutOfOrder();
  const std::shared_ptr<const Dropped> dropped = snapshot_.dropped[recover.position];
  snapshot_.dropped.erase(snapshot_.dropped.begin() + static_cast<ptrdiff_t>(recover.position));
  if (dropped->kind == DroppedKind::kDatabase) {
    snapshot_.databases[dropped->database] = dropped->contents;
    return {};
  }
  auto& tables = TRY(FindDatabase(dropped->database))->tables;
  if (!recover.table) {
    tables.insert(*dropped->contents.tables.begin());
    return {};
  }
  const std::string& name = recover.table->definition.name;
  const std::shared_ptr<const Table> current = TRY(snapshot_.FindTable(dropped->database, name));
  tables[name] = RemakeTable(*current, *recover.table, time_, &TableOf(*dropped));
  return {};
}

}  // namespace lechwe
