#include "engine/database.h"

#include <numeric>

#include "base/parallel.h"
#include "engine/journal.h"
#include "tablet/tablet.h"

namespace lechwe {
namespace {

// Gives the partitions at `positions` new ids and new, empty tablets, whose first version it writes.
Result<std::shared_ptr<const Table>> RenewPartitions(Journal& journal, Journal::Turn& turn,
                                                     const DatabaseEntry& database, StoredTable stored,
                                                     std::span<const size_t> positions,
                                                     const Table* previous) {
  const size_t buckets = stored.definition.buckets;
  Id next_id = TRY(turn.NewIds(positions.size() * (1 + buckets)));
  for (const size_t position : positions) {
    PartitionDefinition& partition = stored.definition.partitions[position];
    partition.id = next_id++;
    partition.tablets.resize(buckets);
    for (Id& tablet : partition.tablets) tablet = next_id++;
  }
  stored.versions.resize(stored.definition.partitions.size() * buckets);
  const std::shared_ptr<const Table> table = MakeTable(database, stored, previous);
  std::vector<TabletAt> tablets = table->tablets();
  const Status created =
      RunInParallel(journal.environment().executor, positions.size() * buckets, [&](size_t i) -> Status {
        TabletAt& at = tablets[(positions[i / buckets] * buckets) + (i % buckets)];
        at.version = TRY(at.tablet->Create());
        return {};
      });
  if (!created) journal.volume().has_leftovers = true;
  TRY(created);
  return table->With(std::move(tablets));
}

std::vector<size_t> AllPartitions(const TableDefinition& table) {
  std::vector<size_t> positions(table.partitions.size());
  std::ranges::iota(positions, 0);
  return positions;
}

// A table that has its objects, and is not yet in the catalog.
Result<std::shared_ptr<const Table>> PrepareTable(Journal& journal, Journal::Turn& turn,
                                                  std::string_view database_name, TableDefinition table) {
  const DatabaseEntry* database = TRY(turn.snapshot().FindDatabase(database_name));
  if (database->tables.contains(table.name)) {
    return Fail(ErrorKind::kAlreadyExists, "Table '{}.{}' already exists", database_name, table.name);
  }
  table = TRY(CheckNewTable(std::move(table)));
  table.id = TRY(turn.NewIds(1));
  table.database_id = database->id;
  const std::vector<size_t> positions = AllPartitions(table);
  return RenewPartitions(journal, turn, *database, {std::move(table)}, positions, nullptr);
}

}  // namespace

Database::Database(std::unique_ptr<Journal> journal, const DatabaseOptions& options)
    : journal_(std::move(journal)), options_(options) {}

Database::~Database() = default;

Result<std::unique_ptr<Database>> Database::Open(const Environment& environment,
                                                 const std::filesystem::path& directory,
                                                 const DatabaseOptions& options) {
  auto journal = TRY(Journal::Open(environment, directory, options.read_only, options.cache_bytes));
  return std::unique_ptr<Database>(new Database(std::move(journal), options));
}

Status Database::Close() { return journal_->Close(); }

std::shared_ptr<const Snapshot> Database::Pin() const { return journal_->Pin(); }

Status Database::CreateDatabase(std::string_view name) {
  TRY(CheckDatabaseName(name));
  Journal::Turn turn = TRY(journal_->TakeTurn());
  if (turn.snapshot().FindDatabase(name)) {
    return Fail(ErrorKind::kAlreadyExists, "Database '{}' already exists", name);
  }
  const Id id = TRY(turn.NewIds(1));
  return turn.Record(record::CreateDatabase{id, std::string(name)});
}

Status Database::DropDatabase(std::string_view name) {
  if (name == kDefaultDatabase) {
    return Fail(ErrorKind::kInvalid, "Database '{}' cannot be dropped: sessions begin in it", name);
  }
  Journal::Turn turn = TRY(journal_->TakeTurn());
  TRY(turn.snapshot().FindDatabase(name));
  return turn.Record(record::DropDatabase{std::string(name)});
}

Status Database::CreateTable(std::string_view database, TableDefinition table) {
  Journal::Turn turn = TRY(journal_->TakeTurn());
  const std::shared_ptr<const Table> prepared =
      TRY(PrepareTable(*journal_, turn, database, std::move(table)));
  return turn.Record(record::PutTable{std::string(database), ToStored(*prepared)});
}

Status Database::DropTable(std::string_view database, std::string_view table) {
  Journal::Turn turn = TRY(journal_->TakeTurn());
  TRY(turn.snapshot().FindTable(database, table));
  return turn.Record(record::DropTable{std::string(database), std::string(table)});
}

Status Database::TruncateTable(std::string_view database, std::string_view table,
                               std::span<const std::string> partitions) {
  Journal::Turn turn = TRY(journal_->TakeTurn());
  const std::shared_ptr<const Table> current = TRY(turn.snapshot().FindTable(database, table));
  const std::vector<size_t> positions = partitions.empty()
                                            ? AllPartitions(current->definition())
                                            : TRY(FindPartitions(current->definition(), partitions));
  const DatabaseEntry* entry = TRY(turn.snapshot().FindDatabase(database));
  const auto emptied =
      TRY(RenewPartitions(*journal_, turn, *entry, ToStored(*current), positions, current.get()));
  return turn.Record(record::PutTable{std::string(database), ToStored(*emptied)});
}

Result<std::unique_ptr<Load>> Database::BeginLoad(std::string_view database, std::string_view table) {
  Journal::Turn turn = TRY(journal_->TakeTurn());
  Load::Target target{std::string(database), TRY(turn.snapshot().FindTable(database, table)), false};
  const Id transaction = TRY(turn.NewIds(1));
  return std::make_unique<Load>(*journal_, std::move(target), transaction, options_.load_buffer_bytes);
}

Result<std::unique_ptr<Load>> Database::BeginCreateAndLoad(std::string_view database, TableDefinition table) {
  Journal::Turn turn = TRY(journal_->TakeTurn());
  Load::Target target{std::string(database), TRY(PrepareTable(*journal_, turn, database, std::move(table))),
                      true};
  const Id transaction = TRY(turn.NewIds(1));
  return std::make_unique<Load>(*journal_, std::move(target), transaction, options_.load_buffer_bytes);
}

}  // namespace lechwe
