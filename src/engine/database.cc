#include "engine/database.h"

#include "engine/journal.h"
#include "engine/maintenance.h"
#include "engine/redefine.h"
#include "engine/revise.h"
#include "engine/row_writer.h"

namespace lechwe {
namespace {

std::string Describe(Timestamp time) {
  return FormatValue({TypeKind::kDateTime}, Int128{MicrosOf(time)}) + " UTC";
}

Result<std::unique_ptr<Load>> StartLoad(Journal& journal, LoadTarget target, LoadOptions options,
                                        uint64_t buffer_bytes) {
  TRY(FindPartitions(target.table->definition(), options.partitions));
  target.transaction = TRY(journal.NewId());
  return std::make_unique<Load>(journal, std::move(target), std::move(options), buffer_bytes);
}

}  // namespace

Database::Database(std::unique_ptr<Journal> journal, const DatabaseOptions& options)
    : options_(options),
      journal_(std::move(journal)),
      maintenance_(std::make_unique<Maintenance>(*journal_, options)) {}

Database::~Database() = default;

Result<std::unique_ptr<Database>> Database::Open(const Environment& environment,
                                                 const std::filesystem::path& directory,
                                                 const DatabaseOptions& options) {
  auto journal = TRY(Journal::Open(environment, directory, options));
  return std::unique_ptr<Database>(new Database(std::move(journal), options));
}

Result<std::unique_ptr<Database>> Database::OpenBucket(const Environment& environment,
                                                       DatabaseOptions options) {
  options.read_only = true;
  return std::unique_ptr<Database>(new Database(TRY(Journal::OpenBucket(environment, options)), options));
}

Status Database::Close() { return maintenance_->Close(); }

std::shared_ptr<const Snapshot> Database::Pin() const { return journal_->present().Pin(); }

Result<std::shared_ptr<const Table>> Database::PinTable(std::string_view database,
                                                        std::string_view table) const {
  return journal_->present().PinTable(database, table);
}

Result<Timestamp> Database::Now() { return journal_->Now(); }

Result<std::shared_ptr<const Table>> Database::TableAsOf(std::string_view database, std::string_view table,
                                                         Timestamp time) {
  TRY(PinTable(database, table));
  const auto place = [&] {
    return std::format("Cannot read '{}.{}' as of {}", database, table, Describe(time));
  };
  if (const Result<Timestamp> reached = journal_->Reach(time); !reached)
    return FailAt(place(), reached.error());
  const std::shared_ptr<const Table> present = TRY(PinTable(database, table));
  const TableDefinition& definition = present->definition();
  const Timestamp start = std::max(definition.history_start, journal_->Horizon(definition));
  if (time < start)
    return Fail(ErrorKind::kInvalid, "{}: its history begins at {}", place(), Describe(start));
  return present->At(time);
}

Result<bool> Database::Get(std::string_view database, std::string_view table, std::span<const Value> key,
                           PackedRow& row) const {
  return TRY(PinTable(database, table))->Get(key, row);
}

Result<WriteOutcome> Database::Write(std::string_view database, std::string_view table, RowChanges changes) {
  TRY(maintenance_->MakeRoom());
  return WriteRows(*journal_, database, table, std::move(changes));
}

Result<std::unique_ptr<Load>> Database::BeginLoad(std::string_view database, std::string_view table,
                                                  LoadOptions options) {
  TRY(maintenance_->MakeRoom());
  return StartLoad(*journal_, {TRY(PinTable(database, table))}, std::move(options),
                   options_.load_buffer_bytes);
}

Result<std::unique_ptr<Load>> Database::BeginCreateAndLoad(std::string_view database, TableDefinition table) {
  std::optional<Journal::Turn> turn = TRY(journal_->TakeTurn());
  LoadTarget target{.table = TRY(PrepareTable(*journal_, *turn, database, std::move(table))), .is_new = true};
  turn.reset();
  return StartLoad(*journal_, std::move(target), {}, options_.load_buffer_bytes);
}

Result<LoadSummary> Database::Rewrite(std::string_view database, std::string_view table,
                                      const LoadOptions& options, const std::function<Status(Load&)>& fill) {
  TRY(maintenance_->MakeRoom());
  std::shared_ptr<const Table> pinned = TRY(PinTable(database, table));
  if (pinned->definition().schema.has_unique_key() && !options.overwrites) {
    const auto load = TRY(StartLoad(*journal_, {.table = pinned, .read_time = pinned->time()}, options,
                                    options_.load_buffer_bytes));
    const Status filled = fill(*load);
    // After an ALTER or a swap, `fill` may have read other columns than the load's, or another table.
    if (&TRY(PinTable(database, table))->shape() == &pinned->shape()) {
      TRY(Status(filled));
      Result<LoadSummary> summary = load->Commit();
      if (summary || summary.error().kind != ErrorKind::kBusy) return summary;
    }
    pinned = TRY(PinTable(database, table));
  }

  const std::shared_ptr<TableCore> core = pinned->core();
  const std::scoped_lock writing(core->writing);
  std::unique_lock publishing(core->publishing, std::defer_lock);
  if (!pinned->definition().schema.has_unique_key()) {
    // Rows without a key are known by their places, so they must have some, and keep them.
    publishing.lock();
    TRY(FlushTable(*journal_, *core));
  }
  const std::shared_ptr<const Table> latest = TRY(LatestTable(*journal_, *core));
  if (!latest) return FailAsDropped(*pinned);
  pinned.reset();
  const auto load = TRY(StartLoad(*journal_, {latest}, options, options_.load_buffer_bytes));
  TRY(fill(*load));
  // Renaming takes the `writing` lock, so if the name is still this table's then `fill` has read this table.
  if (TRY(PinTable(database, table))->core() != core) return FailAsDropped(*latest);
  return load->Commit();
}

Status Database::Flush(std::string_view database, std::string_view table) {
  const std::shared_ptr<TableCore> core = TRY(PinTable(database, table))->core();
  TRY(FlushTable(*journal_, *core));
  return journal_->CollectGarbage();
}

Status Database::Compact(std::string_view database, std::string_view table,
                         std::span<const std::string> partitions) {
  const std::shared_ptr<TableCore> core = TRY(PinTable(database, table))->core();
  TRY(FlushTable(*journal_, *core));
  TRY(maintenance_->compactor().RunFull(*core, partitions));
  return journal_->CollectGarbage();
}

Status Database::Vacuum() {
  TRY(journal_->TakeTurn());
  TRY(maintenance_->Vacuum());
  return journal_->heads().Tend(/*is_eager=*/true);
}

Status Database::Maintain() { return maintenance_->Maintain(); }

std::vector<CompactionStatus> Database::Compactions() const { return maintenance_->compactor().History(); }

}  // namespace lechwe
