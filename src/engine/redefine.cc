#include "engine/redefine.h"

#include <algorithm>
#include <ranges>

#include "base/parallel.h"
#include "catalog/auto_partitions.h"
#include "catalog/partition_schedule.h"
#include "catalog/table_properties.h"
#include "engine/make_table.h"
#include "lake/object_names.h"
#include "tablet/tablet_state.h"

namespace lechwe {
namespace {

struct TableToRecord {
  StoredTable stored;
  std::vector<std::shared_ptr<Folder>> new_partitions;  // Condemned until they are kept.

  void Keep() const { std::ranges::for_each(new_partitions, &Folder::Keep); }
};

// Gives the partitions without an id new, empty tablets, whose first version it writes.
Result<TableToRecord> GiveTablets(Journal& journal, Journal::Turn& turn,
                                  const std::shared_ptr<Folder>& folder, TableDefinition definition,
                                  const Table* current) {
  TableToRecord table{{std::move(definition)}};
  const size_t buckets = table.stored.definition.buckets;
  std::vector<VersionRef>& versions = table.stored.versions;
  std::vector<std::pair<size_t, Tablet>> made;
  for (PartitionDefinition& partition : table.stored.definition.partitions) {
    if (partition.id != 0) {
      for (const Id id : partition.tablets) versions.push_back(current->FindTablet(id)->version_ref());
      continue;
    }
    partition.id = TRY(turn.NewIds(1 + buckets));
    partition.tablets.assign_range(std::views::iota(partition.id + 1, partition.id + 1 + buckets));
    table.new_partitions.push_back(std::make_shared<Folder>(folder, FolderName(partition.id)));
    table.new_partitions.back()->Condemn();
    for (const Id id : partition.tablets) {
      made.emplace_back(versions.size(), Tablet(table.new_partitions.back(), id));
      versions.emplace_back();
    }
  }
  TRY(RunInParallel(ExecutorFor(journal.environment(), table.stored.definition.volume), made.size(),
                    [&](size_t i) -> Status {
                      versions[made[i].first] = TRY(made[i].second.Create());
                      return {};
                    }));
  return table;
}

bool LosesRows(const Table& current, const TableDefinition& next) {
  std::vector<Id> kept(std::from_range, next.partitions | std::views::transform(&PartitionDefinition::id));
  std::ranges::sort(kept);
  for (const auto [position, partition] : std::views::enumerate(current.definition().partitions)) {
    if (!std::ranges::binary_search(kept, partition.id) && current.WasWritten(position)) return true;
  }
  return false;
}

Result<Id> ChooseVolume(const Snapshot& snapshot, const DatabaseEntry& database,
                        const TableDefinition& table) {
  const std::string& usual = database.volume.empty() ? snapshot.default_volume : database.volume;
  const Result<const VolumeDefinition*> found =
      snapshot.FindVolume(TextProperty(table, "storage_volume").value_or(usual));
  if (!found) return Fail(ErrorKind::kInvalid, "{}", found.error().message);
  if (!IsEnabled(**found))
    return Fail(ErrorKind::kInvalid, "Storage volume '{}' is disabled", (*found)->name);
  return (*found)->id;
}

Status CheckDurability(const TableDefinition& table) {
  if (table.volume != kLocalVolume || !WaitsForBucket(table)) return {};
  return Fail(ErrorKind::kInvalid, "Table '{}' is not in a bucket, so its durability cannot be 'bucket'",
              table.name);
}

std::optional<TableDefinition> Rolled(const Journal& journal, const Table& table) {
  if (!ReadPartitionSchedule(table.definition()).value_or(std::nullopt)) return std::nullopt;
  TableDefinition definition = table.definition();
  if (MakesPartitionsOnDemand(definition)) {
    // A load's partitions must last until it commits, and those of one that failed must displace none.
    if (table.core()->open_loads > 0) return std::nullopt;
    definition.partitions.clear();
    for (const auto [position, partition] : std::views::enumerate(table.definition().partitions)) {
      if (table.WasWritten(position)) definition.partitions.push_back(partition);
    }
  }
  return RollPartitions(definition, journal.TrustedMicros());
}

}  // namespace

Status InTurn(Journal& journal, const std::function<Status(Journal::Turn&)>& change) {
  const Status changed = journal.TakeTurn().and_then([&](Journal::Turn turn) { return change(turn); });
  // What cannot be deleted now is found by the next open.
  std::ignore = journal.CollectGarbage();
  return changed;
}

Status CheckNameIsFree(const Snapshot& snapshot, std::string_view database, std::string_view name) {
  const DatabaseEntry* entry = TRY(snapshot.FindDatabase(database));
  const bool is_view = entry->views.contains(name);
  if (!is_view && !entry->tables.contains(name)) return {};
  return Fail(ErrorKind::kAlreadyExists, "{} '{}.{}' already exists", is_view ? "View" : "Table", database,
              name);
}

Result<std::shared_ptr<const Table>> PrepareTable(Journal& journal, Journal::Turn& turn,
                                                  std::string_view database, TableDefinition table) {
  TRY(CheckNameIsFree(turn.snapshot(), database, table.name));
  const DatabaseEntry* entry = TRY(turn.snapshot().FindDatabase(database));
  table = TRY(CheckNewTable(std::move(table)));
  if (auto rolled = RollPartitions(table, journal.TrustedMicros())) table = *std::move(rolled);
  table.volume = TRY(ChooseVolume(turn.snapshot(), *entry, table));
  TRY(CheckDurability(table));
  table.id = TRY(turn.NewIds(1));
  table.database_id = entry->id;
  for (PartitionDefinition& partition : table.partitions) partition.id = 0;
  const std::shared_ptr<Folder> folder = turn.state().FolderFor(table);
  TableToRecord made = TRY(GiveTablets(journal, turn, folder, std::move(table), nullptr));
  made.stored.definition.history_start = turn.NextTime();
  std::shared_ptr<const Table> prepared = MakeTable(database, folder, made.stored, 0);
  prepared->folder()->Condemn();
  made.Keep();
  return prepared;
}

Status Redefine(Journal& journal, Journal::Turn& turn, const Table& current, TableDefinition next,
                bool is_recoverable) {
  TRY(CheckDurability(next));
  TableToRecord table = TRY(GiveTablets(journal, turn, current.folder(), std::move(next), &current));
  TableDefinition& definition = table.stored.definition;
  definition.history_start =
      LosesRows(current, definition) ? turn.NextTime() : current.definition().history_start;
  table.stored.last_serial = current.core()->last_serial;
  Status recorded =
      turn.Record(record::PutTable{current.core()->database, std::move(table.stored), is_recoverable});
  if (recorded || turn.IsInDoubt()) table.Keep();
  return recorded;
}

Status RollTable(Journal& journal, const Table& table) {
  if (!Rolled(journal, table)) return {};
  Journal::Turn turn = TRY(journal.TakeTurn());
  const std::shared_ptr<const Table> current = turn.snapshot().FindAgain(*table.core());
  std::optional<TableDefinition> rolled = current ? Rolled(journal, *current) : std::nullopt;
  return rolled ? Redefine(journal, turn, *current, *std::move(rolled)) : Status();
}

Result<std::shared_ptr<const Table>> AddPartitionsFor(Journal& journal, const Table& table, bool is_new,
                                                      const RowBatch& rows,
                                                      std::span<const uint32_t> homeless) {
  Journal::Turn turn = TRY(journal.TakeTurn());
  if (is_new) {
    TableDefinition next = TRY(WithPartitionsFor(table.definition(), rows, homeless));
    const TableToRecord made = TRY(GiveTablets(journal, turn, table.folder(), std::move(next), &table));
    made.Keep();
    return RemakeTable(table, made.stored, 0);
  }
  std::shared_ptr<const Table> current = turn.snapshot().FindAgain(*table.core());
  if (!current) return FailAsDropped(table);
  // An ALTER may have moved the partition columns since the rows were built.
  TableDefinition for_rows = table.definition();
  for_rows.partitions = current->definition().partitions;
  TableDefinition next = current->definition();
  next.partitions = TRY(WithPartitionsFor(for_rows, rows, homeless)).partitions;
  if (next.partitions.size() > for_rows.partitions.size()) {
    TRY(Redefine(journal, turn, *current, std::move(next)));
    current = turn.snapshot().FindAgain(*table.core());
    for_rows.partitions = current->definition().partitions;
  }
  return std::make_shared<const Table>(table.core(),
                                       std::make_shared<TableShape>(std::move(for_rows), &table.shape()),
                                       current->tablets(), table.time());
}

std::unexpected<Error> FailAsDropped(const Table& table) {
  return Fail(ErrorKind::kBusy, "Table '{}' was dropped or truncated during the load, so nothing was loaded",
              table.FullName());
}

}  // namespace lechwe
