#include "engine/state.h"

#include "engine/make_table.h"
#include "lake/object_names.h"
#include "tablet/next_version.h"
#include "tablet/tablet_state.h"

namespace lechwe {
namespace {

template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};

template <class... Kinds>
bool IsOneOf(const Change& change) {
  return (std::holds_alternative<Kinds>(change) || ...);
}

}  // namespace

std::unexpected<Error> State::FailOutOfOrder() {
  return Fail(ErrorKind::kCorrupt, "it does not follow from those before it");
}

Result<uint64_t> State::AddCommit(const Table& table, Id tablet, Timestamp time, std::string outcomes) {
  const std::optional<uint32_t> number = table.shape().NumberOf(tablet);
  if (!number) return FailOutOfOrder();
  MemoryRowset& memory = table.tablets()[*number]->memory_to_add_to();
  const uint64_t before = memory.bytes();
  memory.Add({time, std::make_shared<const std::string>(std::move(outcomes))});
  RaiseTo(table.core()->last_write, time);
  return memory.bytes() - before;
}

Result<State::Effects> State::Apply(LogIndex index, Record record, std::span<const Publication> published) {
  Change& change = record.change;
  const bool ends_load = IsOneOf<record::PublishLoad, record::AbortLoad>(change);
  if (ends_load != pending_.has_value() || !(is_started() || std::holds_alternative<record::Start>(change))) {
    return FailOutOfOrder();
  }
  time_ = record.time;
  has_changed_ = !IsOneOf<record::Start>(change);
  if (!IsOneOf<record::Start, record::ReserveIds, record::Tick, record::SetLineage>(change))
    change_time_ = time_;
  Effects effects;
  const Overloaded apply{
      [&](record::Start& start) { return Restore(std::move(start)); },
      [&](record::ReserveIds& reserve) -> Status {
        id_limit_ = std::max(id_limit_, reserve.limit);
        return {};
      },
      [&](record::CreateDatabase& create) -> Status {
        snapshot_.databases[create.name] = {.id = create.id, .volume = create.volume};
        return {};
      },
      [&](record::DropDatabase& drop) { return DropDatabase(drop, effects); },
      [&](record::PutTable& put) { return Put(put, effects); },
      [&](record::DropTable& drop) { return DropTable(drop, effects); },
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
      [&](record::AddVolume& add) { return AddVolume(add); },
      [&](record::AlterVolume& alter) { return PutVolume(alter.volume); },
      [&](record::DropVolume& drop) -> Status {
        const Id id = TRY(snapshot_.FindVolume(drop.name))->id;
        volumes_.MarkDropped(id);
        lineages_.erase(id);
        snapshot_.volumes.erase(drop.name);
        return {};
      },
      [&](record::SetDefaultVolume& set) -> Status {
        snapshot_.default_volume = set.name;
        return {};
      },
      [&](record::SetLineage& set) -> Status {
        lineages_[set.volume] = std::move(set.lineage);
        return {};
      },
      [&](record::Recover& recover) { return Recover(recover); },
      [&](record::Purge& purge) -> Status {
        Purge([&, position =
                      uint64_t{0}](const Dropped& /*dropped*/) mutable { return position++ < purge.count; },
              effects);
        return {};
      },
  };
  TRY(std::visit(apply, change));
  return effects;
}

std::shared_ptr<Folder> State::FolderFor(const TableDefinition& table) const {
  return std::make_shared<Folder>(
      volumes_[table.volume], root_->NameOf(DatabaseFolderName(table.database_id) + FolderName(table.id)));
}

Result<DatabaseEntry*> State::FindDatabase(std::string_view name) {
  const auto found = snapshot_.databases.find(name);
  if (found == snapshot_.databases.end()) return FailOutOfOrder();
  return &found->second;
}

Status State::Put(const record::PutTable& put, Effects& effects) {
  DatabaseEntry* database = TRY(FindDatabase(put.database));
  std::shared_ptr<const Table>& table = database->tables[put.table.definition.name];
  if (!table) {
    table = MakeTable(put.database, FolderFor(put.table.definition), put.table, time_);
    return {};
  }
  const std::shared_ptr<const Table> previous = std::exchange(table, RemakeTable(*table, put.table, time_));
  DropPartitions(*previous, *table, put.is_recoverable, effects);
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
    database->tables[name] = RemakeTable(table, stored, time_);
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
  auto table = commit.new_table ? MakeTable(commit.database, FolderFor(commit.new_table->definition),
                                            *commit.new_table, time_)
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

}  // namespace lechwe
