// The part of Database that makes and alters databases, tables and views.

#include <algorithm>

#include "catalog/alteration.h"
#include "catalog/auto_partitions.h"
#include "catalog/table_properties.h"
#include "engine/database.h"
#include "engine/journal.h"
#include "engine/make_table.h"
#include "engine/redefine.h"
#include "engine/revise.h"
#include "engine/views.h"

namespace lechwe {
namespace {

// Gives a table the new name, which with `swaps` is another's. Statements that are rewriting either finish
// first.
Status Rename(Journal& journal, std::string_view database, std::string_view table, std::string_view new_name,
              bool swaps) {
  const auto core_of = [&](const Snapshot& snapshot, std::string_view name) {
    return snapshot.FindTable(database, name).transform([](const auto& found) { return found->core(); });
  };
  while (true) {
    const std::shared_ptr<const Snapshot> before = journal.present().Pin();
    const std::string_view other_name = swaps ? new_name : table;
    const std::shared_ptr<TableCore> core = TRY(core_of(*before, table));
    const std::shared_ptr<TableCore> other = TRY(core_of(*before, other_name));
    const std::scoped_lock first(std::min(core, other)->writing);
    const std::scoped_lock second(std::max(core, other)->writing);
    Journal::Turn turn = TRY(journal.TakeTurn());
    if (TRY(core_of(turn.snapshot(), table)) != core || TRY(core_of(turn.snapshot(), other_name)) != other)
      continue;
    if (!swaps) TRY(CheckNameIsFree(turn.snapshot(), database, new_name));
    return turn.Record(record::RenameTable{std::string(database), std::string(table), std::string(new_name)});
  }
}

Status CheckStaysInVolume(const Snapshot& snapshot, const TableDefinition& table) {
  const std::optional<std::string_view> name = TextProperty(table, "storage_volume");
  if (!name || TRY(snapshot.FindVolume(*name))->id == table.volume) return {};
  return Fail(ErrorKind::kUnsupported,
              "Moving table '{}' to another storage volume is not supported: copy it with CREATE TABLE AS",
              table.name);
}

// False if the table's definition has changed meanwhile, and nothing was done.
Result<bool> TryAlter(Journal& journal, const Table& table, TableDefinition next, Dropping dropping) {
  const size_t kept =
      next.partitions.size() - std::ranges::count(next.partitions, 0U, &PartitionDefinition::id);
  const bool is_recoverable =
      dropping == Dropping::kRecoverable && kept < table.definition().partitions.size();
  TableCore& core = *table.core();
  std::unique_lock writing(core.writing, std::defer_lock);
  std::unique_lock publishing(core.publishing, std::defer_lock);
  // Rows in memory are packed for the old columns, and what is dropped is kept as files. Most are flushed
  // before the writers are stopped.
  if (is_recoverable || !IsSameSchema(table.definition().schema, next.schema)) {
    TRY(FlushTable(journal, core));
    writing.lock();
    publishing.lock();
    TRY(FlushTable(journal, core));
  }
  Journal::Turn turn = TRY(journal.TakeTurn());
  const std::shared_ptr<const Table> current = turn.snapshot().FindAgain(core);
  if (!current || &current->shape() != &table.shape()) return false;
  TRY(Redefine(journal, turn, *current, std::move(next), is_recoverable));
  return true;
}

}  // namespace

Status Database::CreateDatabase(std::string_view name, std::string_view volume) {
  TRY(CheckDatabaseName(name));
  Journal::Turn turn = TRY(journal_->TakeTurn());
  if (turn.snapshot().FindDatabase(name)) {
    return Fail(ErrorKind::kAlreadyExists, "Database '{}' already exists", name);
  }
  if (!volume.empty()) TRY(turn.snapshot().FindVolume(volume));
  const Id id = TRY(turn.NewIds(1));
  return turn.Record(record::CreateDatabase{id, std::string(name), std::string(volume)});
}

Status Database::CreateTable(std::string_view database, TableDefinition table) {
  return InTurn(*journal_, [&](Journal::Turn& turn) -> Status {
    const std::shared_ptr<const Table> prepared =
        TRY(PrepareTable(*journal_, turn, database, std::move(table)));
    Status recorded = turn.Record(record::PutTable{std::string(database), ToStored(*prepared)});
    if (recorded || turn.IsInDoubt()) prepared->folder()->Keep();
    return recorded;
  });
}

Status Database::RenameTable(std::string_view database, std::string_view table, std::string_view new_name) {
  TRY(CheckTableName(new_name));
  return Rename(*journal_, database, table, new_name, /*swaps=*/false);
}

Status Database::SwapTables(std::string_view database, std::string_view first, std::string_view second) {
  if (first == second)
    return Fail(ErrorKind::kInvalid, "Table '{}.{}' cannot be swapped with itself", database, first);
  return Rename(*journal_, database, first, second, /*swaps=*/true);
}

Status Database::CreateView(std::string_view database, ViewDefinition view, bool may_replace) {
  TRY(CheckView(view));
  Journal::Turn turn = TRY(journal_->TakeTurn());
  if (!may_replace || !TRY(turn.snapshot().FindDatabase(database))->views.contains(view.name)) {
    TRY(CheckNameIsFree(turn.snapshot(), database, view.name));
  }
  return turn.Record(record::PutView{std::string(database), std::move(view)});
}

Status Database::DropView(std::string_view database, std::string_view view) {
  Journal::Turn turn = TRY(journal_->TakeTurn());
  TRY(FindView(turn.snapshot(), {std::string(database), std::string(view)}));
  return turn.Record(record::DropView{std::string(database), std::string(view)});
}

Status Database::AlterTable(std::string_view database, std::string_view table,
                            const std::function<Result<TableDefinition>(TableDefinition)>& alter,
                            Dropping partitions) {
  TRY(journal_->TakeTurn());
  for (bool is_done = false; !is_done;) {
    const std::shared_ptr<const Table> current = TRY(PinTable(database, table));
    TableDefinition next = TRY(CheckNewTable(TRY(alter(current->definition()))));
    TRY(CheckAlteration(current->definition(), next));
    TRY(CheckStaysInVolume(*Pin(), next));
    is_done = TRY(TryAlter(*journal_, *current, std::move(next), partitions));
  }
  // The change stands even if these fail, and the background tries them again.
  std::ignore = PinTable(database, table).and_then([this](const auto& altered) {
    return RollTable(*journal_, *altered);
  });
  std::ignore = journal_->CollectGarbage();
  return {};
}

Status Database::TruncateTable(std::string_view database, std::string_view table,
                               std::span<const std::string> partitions) {
  return InTurn(*journal_, [&](Journal::Turn& turn) -> Status {
    const std::shared_ptr<const Table> current = TRY(turn.snapshot().FindTable(database, table));
    TableDefinition next = current->definition();
    const std::vector<size_t> named = TRY(FindPartitions(next, partitions));
    for (size_t position = 0; position < next.partitions.size(); ++position) {
      if (named.empty() || std::ranges::binary_search(named, position)) next.partitions[position].id = 0;
    }
    return Redefine(*journal_, turn, *current, std::move(next));
  });
}

}  // namespace lechwe
