#include "engine/load_commit.h"

#include <algorithm>
#include <deque>
#include <ranges>

#include "base/parallel.h"
#include "engine/commit_builder.h"
#include "engine/make_table.h"
#include "engine/redefine.h"
#include "engine/revise.h"
#include "engine/row_changes.h"
#include "engine/staged_load.h"
#include "lake/object_names.h"
#include "tablet/deletions.h"
#include "tablet/row_merge.h"

namespace lechwe {
namespace {

// Up to about here, a sync of the log is quicker than the several that files need.
constexpr uint64_t kMaxBytesInLog = 4 << 20;

std::unexpected<Error> FailAsConflict(const Table& table) {
  return Fail(ErrorKind::kBusy, "Rows of '{}' were changed by another statement meanwhile", table.FullName());
}

// Gives a CommitBuilder a load's rows.
class RowApplier {
 public:
  RowApplier(const Table& table, const LoadContents& load)
      : table_(table),
        load_(load),
        schema_(table.definition().schema),
        rules_(MergeRules(schema_, load.options.changed_columns)),
        is_blind_(!schema_.has_unique_key() || OnlyReplaces(rules_)),
        builder_(table) {}

  // Nothing if the rows that it merges with are too large for the log.
  Result<std::optional<LoadSummary>> ApplyAll() {
    for (const auto& [tablet, batches] : load_.removed_keys.held()) {
      for (const RowBatch& batch : batches) TRY(Remove(tablet, batch));
    }
    for (const auto& [tablet, batches] : load_.added.held()) {
      for (const RowBatch& batch : batches) TRY(Add(tablet, batch));
    }
    return IsFull() ? std::nullopt : std::optional(summary_);
  }

  CommitBuilder& builder() { return builder_; }

 private:
  bool IsFull() const { return builder_.bytes() > kMaxWriteBytes; }

  Result<uint32_t> NumberOf(Id tablet) const {
    const std::optional<uint32_t> number = table_.shape().NumberOf(tablet);
    if (!number) return FailAsDropped(table_);
    return *number;
  }

  Status CheckUnchanged(const CommitBuilder::Row& row) const {
    const std::optional<Timestamp>& since = load_.target.read_time;
    if (since && table_.tablets()[row.tablet]->MayHaveChanged(row.key, *since)) return FailAsConflict(table_);
    return {};
  }

  Status Remove(Id tablet, const RowBatch& batch) {
    const uint32_t number = TRY(NumberOf(tablet));
    const Column& keys = keys_.emplace_back(table_.shape().key_encoder.EncodeKeyColumns(batch));
    for (size_t i = 0; i < keys.size(); ++i) {
      const CommitBuilder::Row row{number, keys.At<std::string_view>(i)};
      TRY(CheckUnchanged(row));
      TRY(builder_.Delete(row));
    }
    return {};
  }

  Status Add(Id tablet, const RowBatch& batch) {
    const uint32_t number = TRY(NumberOf(tablet));
    const Column rows = table_.shape().layout->Pack(batch);
    const Column* keys = schema_.has_unique_key()
                             ? &keys_.emplace_back(table_.shape().key_encoder.EncodeRows(batch))
                             : nullptr;
    summary_.loaded += rows.size();
    for (size_t i = 0; i < rows.size() && !IsFull(); ++i) {
      const CommitBuilder::Row row{number, keys != nullptr ? keys->At<std::string_view>(i) : "",
                                   rows.At<std::string_view>(i)};
      if (keys != nullptr) TRY(CheckUnchanged(row));
      if (keys != nullptr && load_.options.ignores_known_keys()) {
        summary_.replaced += TRY(builder_.Insert(row)) ? 1 : 0;
      } else if (!is_blind_ && TRY(builder_.Merge(row, rules_))) {
        ++summary_.replaced;
      } else {
        builder_.Put(row);
      }
    }
    return {};
  }

  const Table& table_;
  const LoadContents& load_;
  const Schema& schema_;
  const std::vector<MergeRule> rules_;
  const bool is_blind_;
  std::deque<Column> keys_;  // The builder refers to them.
  CommitBuilder builder_;
  LoadSummary summary_;
};

// A load's transaction logs, and the objects that they name.
class FileCommit {
 public:
  FileCommit(Journal& journal, const LoadContents& load)
      : journal_(journal), load_(load), core_(*load.routing.core()) {}

  Result<LoadSummary> Run() {
    const LoadBuffer::Written& added = *TRY(load_.added.Finish());
    AddFiles(added, &TransactionLog::segments);
    AddFiles(*TRY(load_.removed_keys.Finish()), &TransactionLog::removed_keys);
    TRY(AddRemovedRows());

    const std::scoped_lock writing(core_.writing);
    const std::scoped_lock publishing(core_.publishing);
    const std::shared_ptr<const Table> table =
        load_.target.is_new ? load_.routing.At(0) : TRY(FlushedTable());
    if (logs_.empty() && !load_.target.is_new) return LoadSummary{};
    record::CommitLoad commit = TRY(WriteLogs(*table));
    StagedLoad staged = TRY(
        StagedLoad::Prepare(journal_.environment(), *table, commit, journal_.Horizon(table->definition())));
    const LoadSummary summary{added.given_rows, added.given_rows - added.stored_rows + staged.replaced()};

    Journal::Turn turn = TRY(journal_.TakeTurn());
    TRY(load_.target.is_new ? AddNewTable(turn, *table, commit) : Retarget(turn, commit));
    commit.last_serial = core_.last_serial;
    const Status committed = turn.CommitLoad(std::move(commit), std::move(staged));
    if (committed || turn.IsInDoubt()) {
      std::ranges::for_each(objects_, &HeldObject::Keep);
      if (load_.target.is_new) core_.folder->Keep();
    }
    TRY(Status(committed));
    return summary;
  }

 private:
  TransactionLog& LogOf(Id tablet) {
    return logs_
        .try_emplace(tablet, TransactionLog{.tablet = tablet,
                                            .transaction = load_.target.transaction,
                                            .changed_columns = load_.options.changed_columns})
        .first->second;
  }

  void AddFiles(const LoadBuffer::Written& written, std::vector<SegmentRef> TransactionLog::* list) {
    for (const auto& [tablet, files] : written.segments) {
      for (const auto& file : files) {
        (LogOf(tablet).*list).push_back(file->ref());
        objects_.push_back(file->object());
      }
    }
  }

  Status AddRemovedRows() {
    const Table& table = *load_.target.table;
    for (const auto& [tablet, bitmaps] : load_.removed_rows) {
      const SharedSegments segments = TRY(table.FindTablet(tablet)->Read(table.time()));
      for (const auto& [position, bits] : bitmaps) {
        LogOf(tablet).removed_rows.push_back(ToDeletedRows(segments->at(position).file->id(), bits));
      }
    }
    return {};
  }

  Status AddOverwrites(const Table& table) {
    const TableDefinition& definition = table.definition();
    const std::vector<size_t> named = TRY(FindPartitions(definition, load_.options.partitions));
    for (size_t partition = 0; partition < definition.partitions.size(); ++partition) {
      if (!named.empty() && !std::ranges::binary_search(named, partition)) continue;
      for (const auto& tablet : table.TabletsOf(partition)) {
        if (tablet->WasWritten()) LogOf(tablet->tablet()->id()).removes_all = true;
      }
    }
    return {};
  }

  // With no writes in memory where the load has a log.
  Result<std::shared_ptr<const Table>> FlushedTable() {
    if (load_.options.overwrites) {
      const std::shared_ptr<const Table> table = TRY(LatestTable(journal_, core_));
      if (table) TRY(AddOverwrites(*table));
    }
    TRY(FlushTablets(journal_, core_,
                     [this](const TabletState& tablet) { return logs_.contains(tablet.tablet()->id()); }));
    std::shared_ptr<const Table> table = TRY(LatestTable(journal_, core_));
    if (!table) return FailAsDropped(load_.routing);
    return table;
  }

  Result<record::CommitLoad> WriteLogs(const Table& table) {
    record::CommitLoad commit{load_.target.transaction, core_.database};
    for (const Id id : std::views::keys(logs_)) {
      const std::optional<uint32_t> number = table.shape().NumberOf(id);
      if (!number) return FailAsDropped(table);
      if (table.tablets()[*number]->version_ref().commit_time > load_.target.read_time.value_or(kEndOfTime)) {
        return FailAsConflict(table);
      }
      commit.tablets.emplace_back(*number);
    }
    const size_t first = objects_.size();
    objects_.resize(first + logs_.size());
    TRY(RunInParallel(ExecutorFor(journal_.environment(), table.definition().volume), logs_.size(),
                      [&](size_t i) -> Status {
                        const Tablet& tablet = *table.tablets()[commit.tablets[i].number]->tablet();
                        const Buffer sealed = Seal(logs_.at(tablet.id()));
                        commit.tablets[i].log_checksum = ChecksumOfSealed(sealed.view());
                        objects_[first + i] = TRY(HeldObject::Create(
                            tablet.folder(), TransactionLogName(tablet.id(), commit.transaction),
                            sealed.view()));
                        return {};
                      }));
    return commit;
  }

  Status AddNewTable(const Journal::Turn& turn, const Table& table, record::CommitLoad& commit) const {
    commit.table = table.definition().name;
    const auto database = turn.snapshot().FindDatabase(core_.database);
    if (!database || (*database)->id != table.definition().database_id) return FailAsDropped(table);
    TRY(CheckNameIsFree(turn.snapshot(), core_.database, commit.table));
    if (!turn.state().HasVolume(table.definition().volume)) return FailAsDropped(table);
    commit.new_table = ToStored(table);
    commit.new_table->definition.history_start = turn.NextTime();
    return {};
  }

  // The table may have been renamed, and partitions may have come and gone, up to this turn.
  Status Retarget(const Journal::Turn& turn, record::CommitLoad& commit) const {
    const std::shared_ptr<const Table> current = turn.snapshot().FindAgain(core_);
    if (!current) return FailAsDropped(load_.routing);
    commit.table = current->definition().name;
    for (auto [id, loaded] : std::views::zip(std::views::keys(logs_), commit.tablets)) {
      const std::optional<uint32_t> number = current->shape().NumberOf(id);
      if (!number) return FailAsDropped(*current);
      loaded.number = *number;
    }
    return {};
  }

  Journal& journal_;
  const LoadContents& load_;
  TableCore& core_;
  std::map<Id, TransactionLog> logs_;                 // By tablet.
  std::vector<std::shared_ptr<HeldObject>> objects_;  // Condemned until the log may name them.
};

}  // namespace

Result<std::optional<LoadSummary>> CommitInLog(Journal& journal, const LoadContents& load) {
  if (!load.options.may_ride_in_log || load.options.overwrites || load.target.is_new ||
      !load.removed_rows.empty() || !load.added.HoldsAllWithin(kMaxBytesInLog) ||
      !load.removed_keys.HoldsAllWithin(kMaxBytesInLog)) {
    return std::nullopt;
  }
  // Each further round follows a change of the table's definition.
  while (true) {
    std::unique_lock writing(load.routing.core()->writing);
    const std::shared_ptr<const Table> table =
        TRY(journal.TakeTurn()).snapshot().FindAgain(*load.routing.core());
    if (!table) return FailAsDropped(load.routing);
    // Files say which columns they have, and packed rows do not.
    if (table->shape().layout != load.routing.shape().layout) return std::nullopt;
    RowApplier applier(*table, load);
    const std::optional<LoadSummary> summary = TRY(applier.ApplyAll());
    if (!summary) return std::nullopt;
    const std::optional<Journal::Ticket> ticket = TRY(std::move(applier.builder()).Enqueue(journal));
    if (!ticket) continue;
    writing.unlock();
    TRY(journal.Await(*ticket));
    return summary;
  }
}

Result<LoadSummary> CommitAsFiles(Journal& journal, const LoadContents& load) {
  return FileCommit(journal, load).Run();
}

}  // namespace lechwe
