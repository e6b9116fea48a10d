#include "engine/state.h"

#include "engine/database.h"
#include "lake/object_names.h"
#include "tablet/next_version.h"
#include "tablet/tablet_state.h"

namespace lechwe {
namespace {

constexpr Id kDefaultDatabaseId = 10'001;

template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};

Checkpoint NewDatabaseCheckpoint() {
  return {.id_limit = kDefaultDatabaseId + 1,
          .databases = {{kDefaultDatabaseId, std::string(kDefaultDatabase)}}};
}

std::unexpected<Error> FailOutOfOrder() {
  return Fail(ErrorKind::kCorrupt, "it does not follow from those before it");
}

// Returns how much the tablet's memory grew.
Result<uint64_t> AddCommit(const Table& table, Id tablet, Timestamp time, std::string outcomes) {
  const std::optional<uint32_t> number = table.shape().NumberOf(tablet);
  if (!number) return FailOutOfOrder();
  MemoryRowset& memory = table.tablets()[*number]->memory_to_add_to();
  const uint64_t before = memory.bytes();
  memory.Add({time, std::make_shared<const std::string>(std::move(outcomes))});
  RaiseTo(table.core()->last_write, time);
  return memory.bytes() - before;
}

}  // namespace

std::shared_ptr<const Table> MakeTable(std::string_view database,
                                       const std::shared_ptr<Folder>& database_folder,
                                       const StoredTable& stored, const Table* previous, Timestamp time) {
  auto core = previous != nullptr
                  ? previous->core()
                  : std::make_shared<TableCore>(
                        std::string(database),
                        std::make_shared<Folder>(database_folder, FolderName(stored.definition.id)));
  RaiseTo(core->last_serial, stored.last_serial);
  auto shape = std::make_shared<const TableShape>(stored.definition,
                                                  previous != nullptr ? &previous->shape() : nullptr);
  Table::Tablets tablets;
  for (const PartitionDefinition& partition : stored.definition.partitions) {
    const auto folder = std::make_shared<Folder>(core->folder, FolderName(partition.id));
    for (const Id id : partition.tablets) {
      std::shared_ptr<const TabletState> tablet = previous != nullptr ? previous->FindTablet(id) : nullptr;
      if (!tablet) {
        tablet = std::make_shared<TabletState>(std::make_shared<Tablet>(folder, id),
                                               stored.versions.at(tablets.size()), shape->layout);
      } else if (tablet->layout() != shape->layout) {
        CHECK(tablet->memory().size() == 0);
        tablet = tablet->WithoutWrites(shape->layout);
      }
      tablets.push_back(std::move(tablet));
    }
  }
  return std::make_shared<const Table>(std::move(core), std::move(shape), std::move(tablets), time);
}

StoredTable ToStored(const Table& table) {
  StoredTable stored{.definition = table.definition(), .last_serial = table.core()->last_serial};
  for (const auto& tablet : table.tablets()) stored.versions.push_back(tablet->version_ref());
  return stored;
}

Result<State::Effects> State::Apply(LogIndex index, Record record, std::span<const Publication> published) {
  Change& change = record.change;
  const bool ends_load = std::holds_alternative<record::PublishLoad>(change) ||
                         std::holds_alternative<record::AbortLoad>(change);
  if (ends_load != pending_.has_value() || !(is_started() || std::holds_alternative<record::Start>(change))) {
    return FailOutOfOrder();
  }
  time_ = record.time;
  has_changed_ = !std::holds_alternative<record::Start>(change);
  Effects effects;
  const Overloaded apply{
      [&](record::Start& start) { return Restore(std::move(start)); },
      [&](record::ReserveIds& reserve) -> Status {
        id_limit_ = reserve.limit;
        return {};
      },
      [&](record::CreateDatabase& create) -> Status {
        snapshot_.databases[create.name] = {create.id,
                                            std::make_shared<Folder>(root_, DatabaseFolderName(create.id))};
        return {};
      },
      [&](record::DropDatabase& drop) -> Status {
        effects.dropped.push_back(TRY(FindDatabase(drop.name))->folder);
        snapshot_.databases.erase(drop.name);
        return {};
      },
      [&](record::PutTable& put) { return Put(put, effects); },
      [&](record::DropTable& drop) -> Status {
        effects.dropped.push_back(TRY(snapshot_.FindTable(drop.database, drop.table))->folder());
        TRY(FindDatabase(drop.database))->tables.erase(drop.table);
        return {};
      },
      [&](record::CommitLoad& commit) { return Commit(std::move(commit), index); },
      [&](record::PublishLoad& publish) { return PublishLoad(publish, published); },
      [&](record::AbortLoad& /*abort*/) -> Status {
        pending_.reset();
        return {};
      },
      [&](record::Write& write) { return Write(std::move(write), effects); },
      [&](record::Publish& publish) -> Status {
        return Publish(*TRY(snapshot_.FindTable(publish.database, publish.table)), publish.tablets,
                       published);
      },
      [&](record::RenameTable& rename) { return Rename(rename); },
      [&](record::PutView& put) -> Status {
        TRY(FindDatabase(put.database))->views[put.view.name] =
            std::make_shared<const ViewDefinition>(put.view);
        return {};
      },
      [&](record::DropView& drop) -> Status {
        TRY(FindDatabase(drop.database))->views.erase(drop.view);
        return {};
      },
      [](record::Tick& /*tick*/) { return Status(); },
  };
  TRY(std::visit(apply, change));
  return effects;
}

Status State::Restore(record::Start start) {
  const std::vector<record::CarriedWrites> carried = std::exchange(start.carried, {});
  start_ = std::move(start);
  // A live log starts afresh from a checkpoint of this very state.
  if (is_started()) return {};
  auto root = std::make_shared<Folder>(volume_, start_.cluster + "/");
  const Checkpoint checkpoint =
      start_.checkpoint == 0
          ? NewDatabaseCheckpoint()
          : TRY(root->ReadSealed<Checkpoint>(CheckpointName(start_.checkpoint), start_.checksum));
  id_limit_ = checkpoint.id_limit;
  for (const StoredDatabase& stored : checkpoint.databases) {
    DatabaseEntry& database = snapshot_.databases[stored.name];
    database = {stored.id, std::make_shared<Folder>(root, DatabaseFolderName(stored.id))};
    for (const StoredTable& table : stored.tables) {
      database.tables[table.definition.name] = MakeTable(stored.name, database.folder, table, nullptr, time_);
    }
    for (const ViewDefinition& view : stored.views) {
      database.views[view.name] = std::make_shared<const ViewDefinition>(view);
    }
  }
  root_ = std::move(root);
  for (const record::CarriedWrites& writes : carried) {
    const std::shared_ptr<const Table> table = TRY(snapshot_.FindTable(writes.database, writes.table));
    for (const record::CarriedCommit& commit : writes.commits) {
      TRY(AddCommit(*table, writes.tablet, commit.time, std::string(commit.outcomes)));
    }
  }
  return {};
}

Result<DatabaseEntry*> State::FindDatabase(std::string_view name) {
  const auto found = snapshot_.databases.find(name);
  if (found == snapshot_.databases.end()) return FailOutOfOrder();
  return &found->second;
}

Status State::Put(const record::PutTable& put, Effects& effects) {
  DatabaseEntry* database = TRY(FindDatabase(put.database));
  std::shared_ptr<const Table>& table = database->tables[put.table.definition.name];
  const std::shared_ptr<const Table> previous =
      std::exchange(table, MakeTable(put.database, database->folder, put.table, table.get(), time_));
  if (!previous) return {};
  for (const auto& state : previous->tablets()) {
    if (!table->FindTablet(state->tablet()->id())) effects.dropped.push_back(state->tablet()->folder());
  }
  return {};
}

Status State::Rename(const record::RenameTable& rename) {
  DatabaseEntry* database = TRY(FindDatabase(rename.database));
  const auto renamed = database->tables.extract(rename.table);
  const auto displaced = database->tables.extract(rename.new_name);
  if (!renamed) return FailOutOfOrder();
  const auto put = [&](const Table& table, const std::string& name) {
    StoredTable stored = ToStored(table);
    stored.definition.name = name;
    if (stored.definition.partition_columns.empty()) stored.definition.partitions.front().name = name;
    database->tables[name] = MakeTable(rename.database, database->folder, stored, &table, time_);
  };
  put(*renamed.mapped(), rename.new_name);
  if (displaced) put(*displaced.mapped(), rename.table);
  return {};
}

Status State::Write(record::Write write, Effects& effects) {
  const Table& table = **TRY(snapshot_.Locate(write.database, write.table));
  for (auto& [tablet, outcomes] : write.tablets) {
    effects.added_bytes += TRY(AddCommit(table, tablet, time_, std::move(outcomes)));
  }
  RaiseTo(table.core()->last_serial, write.last_serial);
  return {};
}

Status State::Commit(record::CommitLoad commit, LogIndex index) {
  auto table = commit.new_table ? MakeTable(commit.database, TRY(FindDatabase(commit.database))->folder,
                                            *commit.new_table, nullptr, time_)
                                : TRY(snapshot_.FindTable(commit.database, commit.table));
  RaiseTo(table->core()->last_serial, commit.last_serial);
  pending_ = PendingLoad{std::move(commit), time_, index, std::move(table)};
  return {};
}

Status State::PublishLoad(const record::PublishLoad& publish, std::span<const Publication> published) {
  CHECK(pending_.has_value());
  const PendingLoad load = *std::exchange(pending_, std::nullopt);
  std::vector<record::PublishedTablet> versions;
  for (const record::LoadedTablet& loaded : load.commit.tablets) {
    versions.emplace_back(load.table->tablets().at(loaded.number)->tablet()->id(),
                          publish.versions.at(versions.size()));
  }
  // A new table's versions were built in folders of the load's own, which no later drop would wait for.
  return Publish(*load.table, versions, load.commit.new_table ? std::span<const Publication>() : published);
}

Status State::Publish(const Table& table, std::span<const record::PublishedTablet> versions,
                      std::span<const Publication> published) {
  Table::Tablets tablets = table.tablets();
  for (size_t i = 0; i < versions.size(); ++i) {
    const std::optional<uint32_t> number = table.shape().NumberOf(versions[i].tablet);
    if (!number) return FailOutOfOrder();
    tablets[*number] = tablets[*number]->WithVersion(versions[i].version,
                                                     published.empty() ? nullptr : published[i].version);
  }
  TRY(FindDatabase(table.core()->database))->tables[table.definition().name] =
      table.With(std::move(tablets), time_);
  return {};
}

Checkpoint State::ToCheckpoint() const {
  CHECK(!pending_);
  Checkpoint checkpoint{time_, id_limit_};
  for (const auto& [name, database] : snapshot_.databases) {
    StoredDatabase& stored = checkpoint.databases.emplace_back(database.id, name);
    for (const auto& [table_name, table] : database.tables) stored.tables.push_back(ToStored(*table));
    for (const auto& [view_name, view] : database.views) stored.views.push_back(*view);
  }
  return checkpoint;
}

std::vector<record::CarriedWrites> State::UnflushedWrites() const {
  std::vector<record::CarriedWrites> carried;
  for (const auto& table : snapshot_.AllTables()) {
    for (const auto& state : table->tablets()) {
      if (state->memory().size() == 0) continue;
      auto& writes =
          carried.emplace_back(table->core()->database, table->definition().name, state->tablet()->id());
      for (const MemoryRowset::Commit& commit : state->memory().commits()) {
        writes.commits.emplace_back(commit.time, *commit.outcomes);
      }
    }
  }
  return carried;
}

}  // namespace lechwe
