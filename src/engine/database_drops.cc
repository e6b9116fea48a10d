// The part of Database that drops databases and tables, and recovers what was dropped.

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "engine/database.h"
#include "engine/make_table.h"
#include "engine/redefine.h"
#include "engine/revise.h"

namespace lechwe {
namespace {

using Tables = std::vector<std::shared_ptr<const Table>>;

// Records `drop`, of the tables that `find` gives. What is to be recoverable is flushed first, with its
// writers waiting.
Status Drop(Journal& journal, const std::function<Result<Tables>(const Snapshot&)>& find, const Change& drop,
            Dropping dropping) {
  // Each further round follows a table that was made, and written to, meanwhile.
  for (bool is_done = false; !is_done;) {
    std::vector<std::shared_ptr<TableCore>> cores;
    if (dropping == Dropping::kRecoverable) {
      for (const auto& table : TRY(find(TRY(journal.TakeTurn()).snapshot()))) cores.push_back(table->core());
    }
    std::ranges::sort(cores);
    std::vector<std::unique_lock<std::recursive_mutex>> locks;
    for (const auto& core : cores) {
      locks.emplace_back(core->writing);
      if (const Status flushed = FlushTable(journal, *core); !flushed) {
        return FailAt("Its latest rows cannot be kept, so it can be dropped only with FORCE",
                      flushed.error());
      }
    }
    TRY(InTurn(journal, [&](Journal::Turn& turn) -> Status {
      const Tables tables = TRY(find(turn.snapshot()));
      is_done = dropping == Dropping::kForGood ||
                std::ranges::all_of(tables, [](const auto& table) { return table->UnflushedBytes() == 0; });
      return is_done ? turn.Record(drop) : Status();
    }));
  }
  return {};
}

// The position of the latest of that kind for which `is_wanted` holds.
Result<size_t> FindDropped(const Snapshot& snapshot, DroppedKind kind, std::string_view description,
                           const std::function<bool(const Dropped&)>& is_wanted) {
  for (size_t position = snapshot.dropped.size(); position-- > 0;) {
    if (snapshot.dropped[position]->kind == kind && is_wanted(*snapshot.dropped[position])) return position;
  }
  return Fail(ErrorKind::kNotFound,
              "No {} can be recovered: it takes one that was dropped within a day, without FORCE",
              description);
}

// The table with a partition that it lost.
Result<StoredTable> WithPartition(const Table& table, const Table& dropped) {
  StoredTable stored = ToStored(table);
  stored.definition.partitions.push_back(dropped.definition().partitions.front());
  stored.definition = TRY(CheckNewTable(std::move(stored.definition)));
  stored.versions.clear();
  for (const PartitionDefinition& partition : stored.definition.partitions) {
    for (const Id id : partition.tablets) {
      const std::shared_ptr<const TabletState> tablet = table.FindTablet(id);
      stored.versions.push_back((tablet ? tablet : dropped.FindTablet(id))->version_ref());
    }
  }
  return stored;
}

}  // namespace

Status Database::DropDatabase(std::string_view name, Dropping dropping) {
  if (name == kDefaultDatabase) {
    return Fail(ErrorKind::kInvalid, "Database '{}' cannot be dropped: sessions begin in it", name);
  }
  const auto find = [name](const Snapshot& snapshot) -> Result<Tables> {
    return Tables(std::from_range, std::views::values(TRY(snapshot.FindDatabase(name))->tables));
  };
  return Drop(*journal_, find, record::DropDatabase{std::string(name), dropping == Dropping::kRecoverable},
              dropping);
}

Status Database::DropTable(std::string_view database, std::string_view table, Dropping dropping) {
  const auto find = [&](const Snapshot& snapshot) -> Result<Tables> {
    return Tables{TRY(snapshot.FindTable(database, table))};
  };
  return Drop(
      *journal_, find,
      record::DropTable{std::string(database), std::string(table), dropping == Dropping::kRecoverable},
      dropping);
}

Status Database::RecoverDatabase(std::string_view name) {
  Journal::Turn turn = TRY(journal_->TakeTurn());
  const size_t position =
      TRY(FindDropped(turn.snapshot(), DroppedKind::kDatabase, std::format("database '{}'", name),
                      [&](const Dropped& dropped) { return dropped.database == name; }));
  if (turn.snapshot().FindDatabase(name))
    return Fail(ErrorKind::kAlreadyExists, "Database '{}' already exists", name);
  return turn.Record(record::Recover{position});
}

Status Database::RecoverTable(std::string_view database, std::string_view table) {
  Journal::Turn turn = TRY(journal_->TakeTurn());
  TRY(turn.snapshot().FindDatabase(database));
  const size_t position =
      TRY(FindDropped(turn.snapshot(), DroppedKind::kTable, std::format("table '{}.{}'", database, table),
                      [&](const Dropped& dropped) {
                        return dropped.database == database && dropped.contents.tables.contains(table);
                      }));
  TRY(CheckNameIsFree(turn.snapshot(), database, table));
  return turn.Record(record::Recover{position});
}

Status Database::RecoverPartition(std::string_view database, std::string_view table,
                                  std::string_view partition) {
  Journal::Turn turn = TRY(journal_->TakeTurn());
  const std::shared_ptr<const Table> current = TRY(turn.snapshot().FindTable(database, table));
  const auto is_wanted = [&](const Dropped& dropped) {
    const Table& part = *dropped.contents.tables.begin()->second;
    return part.core() == current->core() &&
           EqualsIgnoreCase(part.definition().partitions.front().name, partition);
  };
  const size_t position =
      TRY(FindDropped(turn.snapshot(), DroppedKind::kPartition,
                      std::format("partition '{}' of '{}'", partition, current->FullName()), is_wanted));
  if (FindPartitions(current->definition(), std::vector{std::string(partition)})) {
    return Fail(ErrorKind::kAlreadyExists, "Partition '{}' of '{}' already exists", partition,
                current->FullName());
  }
  StoredTable stored =
      TRY(WithPartition(*current, *turn.snapshot().dropped[position]->contents.tables.begin()->second));
  // A read of the time between would show rows that the table did not have then.
  stored.definition.history_start = turn.NextTime();
  return turn.Record(record::Recover{position, std::move(stored)});
}

}  // namespace lechwe
