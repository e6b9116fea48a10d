#include "engine/state.h"

#include <map>
#include <set>

#include "engine/database.h"
#include "lake/object_names.h"
#include "tablet/tablet.h"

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

}  // namespace

std::shared_ptr<const Table> MakeTable(const DatabaseEntry& database, const StoredTable& stored,
                                       const Table* previous) {
  std::map<Id, std::shared_ptr<Tablet>> known;
  if (previous != nullptr) {
    for (const TabletAt& at : previous->tablets()) known.emplace(at.tablet->id(), at.tablet);
  }
  const auto folder = previous != nullptr
                          ? previous->folder()
                          : std::make_shared<Folder>(database.folder, FolderName(stored.definition.id));
  std::vector<TabletAt> tablets;
  for (const PartitionDefinition& partition : stored.definition.partitions) {
    const auto partition_folder = std::make_shared<Folder>(folder, FolderName(partition.id));
    for (const Id id : partition.tablets) {
      const auto found = known.find(id);
      tablets.push_back(
          {found != known.end() ? found->second : std::make_shared<Tablet>(partition_folder, id),
           stored.versions.at(tablets.size())});
    }
  }
  return std::make_shared<const Table>(std::make_shared<const TableDefinition>(stored.definition), folder,
                                       std::move(tablets));
}

StoredTable ToStored(const Table& table) {
  StoredTable stored{table.definition()};
  for (const TabletAt& tablet : table.tablets()) stored.versions.push_back(tablet.version);
  return stored;
}

Result<State::Dropped> State::Apply(LogIndex index, const Record& record) {
  const Change& change = record.change;
  const bool ends_load = std::holds_alternative<record::PublishLoad>(change) ||
                         std::holds_alternative<record::AbortLoad>(change);
  if (ends_load != pending_.has_value() || !(is_started() || std::holds_alternative<record::Start>(change))) {
    return FailOutOfOrder();
  }
  time_ = record.time;
  has_changed_ = !std::holds_alternative<record::Start>(change);
  Dropped dropped;
  const Overloaded apply{
      [&](const record::Start& start) { return Restore(start); },
      [&](const record::ReserveIds& reserve) -> Status {
        id_limit_ = reserve.limit;
        return {};
      },
      [&](const record::CreateDatabase& create) -> Status {
        snapshot_.databases[create.name] = {create.id,
                                            std::make_shared<Folder>(root_, DatabaseFolderName(create.id))};
        return {};
      },
      [&](const record::DropDatabase& drop) -> Status {
        dropped.push_back(TRY(FindDatabase(drop.name))->folder);
        snapshot_.databases.erase(drop.name);
        return {};
      },
      [&](const record::PutTable& put) { return Put(put, dropped); },
      [&](const record::DropTable& drop) -> Status {
        dropped.push_back(TRY(snapshot_.FindTable(drop.database, drop.table))->folder());
        TRY(FindDatabase(drop.database))->tables.erase(drop.table);
        return {};
      },
      [&](const record::CommitLoad& commit) { return Commit(commit, index); },
      [&](const record::PublishLoad& publish) { return Publish(publish); },
      [&](const record::AbortLoad& /*abort*/) -> Status {
        pending_.reset();
        return {};
      },
  };
  TRY(std::visit(apply, change));
  return dropped;
}

Status State::Restore(const record::Start& start) {
  start_ = start;
  // A live log starts afresh from a checkpoint of this very state.
  if (is_started()) return {};
  auto root = std::make_shared<Folder>(volume_, start.cluster + "/");
  const Checkpoint checkpoint =
      start.checkpoint == 0
          ? NewDatabaseCheckpoint()
          : TRY(root->ReadSealed<Checkpoint>(CheckpointName(start.checkpoint), start.checksum));
  id_limit_ = checkpoint.id_limit;
  for (const StoredDatabase& stored : checkpoint.databases) {
    DatabaseEntry& database = snapshot_.databases[stored.name];
    database = {stored.id, std::make_shared<Folder>(root, DatabaseFolderName(stored.id))};
    for (const StoredTable& table : stored.tables) {
      database.tables[table.definition.name] = MakeTable(database, table, nullptr);
    }
  }
  root_ = std::move(root);
  return {};
}

Result<DatabaseEntry*> State::FindDatabase(std::string_view name) {
  const auto found = snapshot_.databases.find(name);
  if (found == snapshot_.databases.end()) return FailOutOfOrder();
  return &found->second;
}

Status State::Put(const record::PutTable& put, Dropped& dropped) {
  DatabaseEntry* database = TRY(FindDatabase(put.database));
  std::shared_ptr<const Table>& table = database->tables[put.table.definition.name];
  const std::shared_ptr<const Table> previous =
      std::exchange(table, MakeTable(*database, put.table, table.get()));
  if (!previous) return {};
  std::set<const Tablet*> kept;
  for (const TabletAt& at : table->tablets()) kept.insert(at.tablet.get());
  for (const TabletAt& at : previous->tablets()) {
    if (!kept.contains(at.tablet.get())) dropped.push_back(at.tablet->folder());
  }
  return {};
}

Status State::Commit(const record::CommitLoad& commit, LogIndex index) {
  auto table = commit.new_table ? MakeTable(*TRY(FindDatabase(commit.database)), *commit.new_table, nullptr)
                                : TRY(snapshot_.FindTable(commit.database, commit.table));
  pending_ = PendingLoad{commit, time_, index, std::move(table)};
  return {};
}

Status State::Publish(const record::PublishLoad& publish) {
  CHECK(pending_.has_value());
  const record::CommitLoad& commit = pending_->commit;
  std::vector<TabletAt> tablets = pending_->table->tablets();
  for (size_t i = 0; i < commit.tablets.size(); ++i) {
    tablets.at(commit.tablets[i].number).version = publish.versions.at(i);
  }
  TRY(FindDatabase(commit.database))->tables[commit.table] = pending_->table->With(std::move(tablets));
  pending_.reset();
  return {};
}

Checkpoint State::ToCheckpoint() const {
  CHECK(!pending_);
  Checkpoint checkpoint{time_, id_limit_};
  for (const auto& [name, database] : snapshot_.databases) {
    StoredDatabase& stored = checkpoint.databases.emplace_back(database.id, name);
    for (const auto& [table_name, table] : database.tables) stored.tables.push_back(ToStored(*table));
  }
  return checkpoint;
}

}  // namespace lechwe
