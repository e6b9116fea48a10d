// The part of State that makes checkpoints, and takes them in.

#include <algorithm>
#include <ranges>

#include "engine/database.h"
#include "engine/make_table.h"
#include "engine/state.h"
#include "lake/object_names.h"
#include "tablet/tablet_state.h"

namespace lechwe {
namespace {

constexpr Id kDefaultDatabaseId = 10'001;

Checkpoint NewDatabaseCheckpoint() {
  return {.id_limit = kDefaultDatabaseId + 1,
          .databases = {{kDefaultDatabaseId, std::string(kDefaultDatabase)}}};
}

bool IsIn(const Table& table, std::optional<Id> volume) {
  return !volume || table.definition().volume == *volume;
}

StoredDatabase ToStored(const std::string& name, const DatabaseEntry& database, std::optional<Id> volume) {
  StoredDatabase stored{.id = database.id, .name = name, .volume = database.volume};
  for (const auto& table : std::views::values(database.tables)) {
    if (IsIn(*table, volume)) stored.tables.push_back(ToStored(*table));
  }
  for (const auto& view : std::views::values(database.views)) stored.views.push_back(*view);
  return stored;
}

}  // namespace

Status State::Restore(record::Start start) {
  const std::vector<record::CarriedWrites> carried = std::exchange(start.carried, {});
  const std::optional<record::AddVolume> first_volume = std::exchange(start.first_volume, std::nullopt);
  start_ = std::move(start);
  // A live log starts afresh from a checkpoint of this very state.
  if (is_started()) return {};
  auto root = std::make_shared<Folder>(volumes_.local(), start_.cluster + "/");
  const Checkpoint checkpoint =
      start_.checkpoint == 0
          ? NewDatabaseCheckpoint()
          : TRY(root->ReadSealed<Checkpoint>(CheckpointName(start_.checkpoint), start_.checksum));
  root_ = std::move(root);
  TRY(PutVolume({.name = std::string(kBuiltinVolume)}));
  for (const StoredVolume& volume : checkpoint.volumes) TRY(AddVolume({volume}));
  if (!checkpoint.default_volume.empty()) snapshot_.default_volume = checkpoint.default_volume;
  TRY(AddContents(checkpoint, carried));
  if (!first_volume) return {};
  snapshot_.default_volume = first_volume->volume.definition.name;
  return AddVolume(*first_volume);
}

Status State::PutVolume(const VolumeDefinition& volume) {
  if (volume.id != kLocalVolume) TRY(volumes_.Attach(volume));
  snapshot_.volumes[volume.name] = std::make_shared<const VolumeDefinition>(volume);
  return {};
}

Status State::AddVolume(const record::AddVolume& add) {
  const auto& [definition, lineage] = add.volume;
  TRY(PutVolume(definition));
  lineages_[definition.id] = lineage;
  id_limit_ = std::max(id_limit_, definition.id + 1);
  return AddContents(add.tables, add.carried);
}

Status State::AddContents(const Checkpoint& checkpoint, std::span<const record::CarriedWrites> carried) {
  id_limit_ = std::max(id_limit_, checkpoint.id_limit);
  // A dropped partition shares its core with its table, which is live or was dropped later.
  std::map<Id, std::shared_ptr<const Table>> made;
  const auto add = [&](const StoredDatabase& stored, DatabaseEntry& database) {
    for (const StoredTable& table : stored.tables) {
      const auto [owner, is_first] = made.try_emplace(table.definition.id);
      if (is_first) owner->second = MakeTable(stored.name, FolderFor(table.definition), table, time_);
      database.tables[table.definition.name] =
          is_first ? owner->second : RemakeTable(*owner->second, table, time_);
    }
    for (const ViewDefinition& view : stored.views) {
      if (!database.tables.contains(view.name))
        database.views.try_emplace(view.name, std::make_shared<const ViewDefinition>(view));
    }
  };
  for (const StoredDatabase& stored : checkpoint.databases) {
    DatabaseEntry& database = snapshot_.databases.try_emplace(stored.name, stored.id).first->second;
    if (database.volume.empty()) database.volume = stored.volume;
    add(stored, database);
  }
  for (const auto& [kind, time, stored] : checkpoint.dropped) {
    Dropped dropped{kind, time, stored.name, {.id = stored.id, .volume = stored.volume}};
    add(stored, dropped.contents);
    AddDropped(std::move(dropped));
  }
  std::ranges::stable_sort(snapshot_.dropped, {}, &Dropped::time);
  for (const record::CarriedWrites& writes : carried) {
    const std::shared_ptr<const Table> table = TRY(snapshot_.FindTable(writes.database, writes.table));
    for (const record::CarriedCommit& commit : writes.commits) {
      TRY(AddCommit(*table, writes.tablet, commit.time, std::string(commit.outcomes)));
    }
  }
  return {};
}

// A database that was dropped may have had tables in several buckets, which come back one by one.
void State::AddDropped(Dropped dropped) {
  auto& all = snapshot_.dropped;
  if (dropped.kind == DroppedKind::kDatabase) {
    const auto live = snapshot_.databases.find(dropped.database);
    if (live != snapshot_.databases.end() && live->second.id == dropped.contents.id) {
      for (const auto& table : dropped.contents.tables) {
        AddDropped({DroppedKind::kTable, dropped.time, dropped.database, {dropped.contents.id, {table}}});
      }
      return;
    }
    const auto same = std::ranges::find_if(all, [&](const auto& other) {
      return other->kind == dropped.kind && other->time == dropped.time &&
             other->contents.id == dropped.contents.id;
    });
    if (same != all.end()) {
      dropped.contents.tables.insert_range((*same)->contents.tables);
      all.erase(same);
    }
  }
  all.push_back(std::make_shared<const Dropped>(std::move(dropped)));
}

Checkpoint State::ToCheckpoint(std::optional<Id> volume) const {
  CHECK(!pending_);
  Checkpoint checkpoint{time_, id_limit_};
  for (const auto& [name, database] : snapshot_.databases)
    checkpoint.databases.push_back(ToStored(name, database, volume));
  for (const auto& dropped : snapshot_.dropped) {
    StoredDatabase contents = ToStored(dropped->database, dropped->contents, volume);
    if (!volume || !contents.tables.empty())
      checkpoint.dropped.emplace_back(dropped->kind, dropped->time, std::move(contents));
  }
  if (volume) return checkpoint;
  for (const auto& definition : std::views::values(snapshot_.volumes)) {
    if (definition->id != kLocalVolume)
      checkpoint.volumes.emplace_back(*definition, lineages_.at(definition->id));
  }
  checkpoint.default_volume = snapshot_.default_volume;
  return checkpoint;
}

std::vector<record::CarriedWrites> State::UnflushedWrites(std::optional<Id> volume) const {
  std::vector<record::CarriedWrites> carried;
  for (const auto& table : snapshot_.AllTables()) {
    if (!IsIn(*table, volume)) continue;
    for (const auto& state : table->tablets()) {
      if (state->memory().size() == 0) continue;
      auto& writes =
          carried.emplace_back(table->core()->database, table->definition().name, state->tablet()->id());
      for (const MemoryRowset::Commit& commit : state->memory().commits())
        writes.commits.emplace_back(commit.time, *commit.outcomes);
    }
  }
  return carried;
}

}  // namespace lechwe
