#pragma once

#include <functional>
#include <list>

#include "base/time_units.h"
#include "catalog/alteration.h"
#include "engine/testing_random_table.h"
#include "tablet/opening.h"

namespace lechwe {

// Seeded changes and upkeep on one random table "t" of the database "db", with a model of all that must be
// readable. Only Verify checks reads, so a disk may fail during everything else.
class Workload {
 public:
  using Cells = TableModel::Cells;

  // Ids run up to `span`, and each has up to three rows.
  Workload(SimulatedEnvironment& machine, uint64_t seed, int span)
      : machine_(machine),
        rng_(seed),
        span_(span),
        definition_(RandomTable(rng_, static_cast<KeyModel>(seed % 4), span)),
        model_(ModelOf(definition_)) {
    options_.cache_bytes = OneIn(3) ? 0 : 1 << 26;
    options_.load_buffer_bytes = OneIn(3) ? 1 : 1 << 26;
    options_.rowset_bytes = OneIn(4) ? 1 << 16 : 1 << 26;
    options_.compacts_by_itself = !OneIn(3);
  }

  // Call it before Open.
  void UseBucket(BucketOpener opener, std::string location) {
    options_.open_bucket = std::move(opener);
    options_.volume = std::move(location);
    options_.forces_takeover = true;
    options_.disk_cache_bytes = OneIn(2) ? 0 : 1 << 24;
  }

  const DatabaseOptions& options() const { return options_; }
  const TableModel& model() const { return model_; }
  bool has_table() const { return database_ && database_->PinTable(kDefaultDatabase, "t"); }
  Database& database() { return *database_; }
  // What has been done, for a failure's message.
  const std::string& diary() const { return diary_; }

  Status Open() {
    database_ = TRY(Database::Open(environment_, "db", options_));
    if (database_->PinTable(kDefaultDatabase, "t")) return {};
    return database_->CreateTable(kDefaultDatabase, definition_);
  }

  // The process ends without a word.
  void Stop(bool loses_power) {
    loses_power ? machine_.disk().Crash() : machine_.disk().Kill();
    Unpin();
    database_.reset();
  }

  void Unpin() { pins_.clear(); }

  // After a failure, the change is in doubt until Recover.
  Status Step() {
    switch (rng_() % 24) {
      case 0: return Restart(OneIn(2));
      case 1: return Pin();
      case 2:
      case 3:
      case 4: return Rewrite(OneIn(2));
      case 5:
      case 6:
      case 7: return LoadSome(OneIn(2));
      default: return SimpleStep();
    }
  }

  // Each kind of step that writes files, in a random order, with rows in memory.
  Status Tour() {
    std::vector<std::function<Status()>> steps = {
        [this] { return Flush(); }, [this] { return LoadSome(false); }, [this] { return Rewrite(false); },
        [this] { return OneIn(4) ? Truncate() : Alter(); }, [this] { return Restart(true); }};
    std::ranges::shuffle(steps, rng_);
    steps.emplace_back([this] { return database_->Compact(kDefaultDatabase, "t"); });
    for (const auto& step : steps) {
      TRY(Write());
      TRY(step());
    }
    machine_.clock().Advance(2 * kHistorySeconds * kMicrosPerSecond);
    return database_->Maintain();
  }

  Status Flush() {
    Tell("flush");
    return database_->Flush(kDefaultDatabase, "t");
  }

  // Readers in other processes go on.
  Status Restart(bool closes) {
    Tell(closes ? "close and open" : "abandon and open");
    pins_.remove_if([](const Pinned& pin) { return !pin.reader; });
    const Status closed = closes ? database_->Close() : Status();
    database_.reset();
    return closed.and_then([this] { return Open(); });
  }

  Status Write() {
    using Fate = TableModel::Fate;
    const Schema& schema = model_.schema;
    RowChanges changes{.table = Present()->shared_definition(), .rows = schema.EmptyBatch()};
    const bool omits = OneIn(2);
    if (omits) changes.omitted.resize(schema.columns.size());
    TableModel after = model_;
    std::vector<Fate> fates;
    const auto common = static_cast<Operation>(rng_() % 3);
    for (size_t count = RandomCount(); count > 0; --count) {
      const auto operation =
          schema.has_unique_key() && OneIn(2) ? static_cast<Operation>(rng_() % 7) : common;
      const bool inserts = operation == Operation::kInsert || operation == Operation::kInsertIgnore;
      Cells cells = RandomCells();
      for (size_t position = 0; position < schema.columns.size(); ++position) {
        const ColumnId id = schema.columns[position].id;
        changes.rows[position].AppendValue(cells[id]);
        if (!omits) continue;
        // An insert that is wrong in two ways could be refused for either.
        const bool may_omit = id > kSerial || (id == kSerial && !inserts && schema.has_unique_key());
        changes.omitted[position].push_back(may_omit && OneIn(3) ? cells.erase(id) : 0);
      }
      changes.operations.push_back(operation);
      fates.push_back(after.Apply(operation, cells));
    }
    Tell(std::format("write {}", fates.size()));
    const Result<WriteOutcome> outcome = database_->Write(kDefaultDatabase, "t", std::move(changes));
    if (!outcome) return Conclude(std::unexpected(outcome.error()), std::move(after));

    EXPECT_EQ(outcome->applied, std::ranges::count(fates, Fate::kApplied));
    EXPECT_EQ(outcome->ignored, std::ranges::count(fates, Fate::kIgnored));
    EXPECT_EQ(outcome->applied + outcome->ignored + outcome->errors.size(), fates.size());
    for (const auto& [row, error] : outcome->errors) {
      const Fate fate = error.kind == ErrorKind::kAlreadyExists ? Fate::kAlreadyExists
                        : error.kind == ErrorKind::kNotFound    ? Fate::kNotFound
                                                                : Fate::kInvalid;
      EXPECT_EQ(fate, fates[row]) << "row " << row << ": " << error.message;
    }
    if (outcome->applied == 0) return Conclude({}, std::move(after));
    Remember(outcome->time - 1);
    return Conclude({}, std::move(after), outcome->time);
  }

  // Opens the database, and finds out what became of the changes that failed.
  void Recover() {
    Must(Open());
    const std::shared_ptr<const Table> table = Present();
    const std::vector<Row> rows = Must(SortedRows(*table));
    const auto is_it = [&](const TableModel& model) {
      return Encode(model.schema.columns).view() == Encode(table->definition().schema.columns).view() &&
             model.SortedRows() == rows;
    };
    if (const auto found = std::ranges::find_if(in_doubt_, is_it); found != in_doubt_.end()) {
      // Stamps must allow for a change that left every value as it was, and for its absence.
      if (is_it(model_)) past_.clear();
      model_ = *found;
    }
    in_doubt_.clear();
  }

  // The present, a pinned snapshot, a past time and the changes since then.
  void Verify() {
    std::vector<Row> keys;
    for (int i = 0; i < 8; ++i) keys.push_back(model_.KeyOf(RandomCells()));
    const std::shared_ptr<const Table> present = Present();
    ASSERT_NO_FATAL_FAILURE(ExpectTable(*present, model_, keys, rng_)) << "at present";
    for (const Pinned& pin : pins_) {
      if (OneIn(2)) continue;
      ASSERT_NO_FATAL_FAILURE(ExpectTable(*pin.table, pin.model, keys, rng_))
          << "as pinned at " << pin.table->time();
    }
    if (past_.empty()) return;
    const size_t first = rng_() % past_.size();
    const Moment& earlier = past_[first];
    const Moment& later = past_[first + (rng_() % (past_.size() - first))];
    SCOPED_TRACE(std::format("as of {}, and until {}", earlier.time, later.time));
    const auto then = database_->TableAsOf(kDefaultDatabase, "t", earlier.time);
    // After the clock has gone back, only the tablets know what they have forgotten.
    const auto summary = then.and_then([](const auto& table) { return table->Summarize(); });
    if (!summary && summary.error().kind == ErrorKind::kInvalid && MayHaveExpired(earlier, *present)) return;
    ASSERT_NO_FATAL_FAILURE(ExpectTable(*Must(then), UnderTodaysSchema(earlier), keys, rng_));
    ExpectDiff(*present, earlier.time, UnderTodaysSchema(earlier), model_);
    ExpectDiff(*Must(database_->TableAsOf(kDefaultDatabase, "t", later.time)), earlier.time,
               UnderTodaysSchema(earlier), UnderTodaysSchema(later));
  }

 private:
  static constexpr int64_t kReaderMinutes = 29;  // A writer waits for no slower one.

  struct Moment {
    Timestamp time;
    int64_t steady_micros;
    TableModel model;
  };

  struct Pinned {
    std::unique_ptr<Database> reader;  // Null if the table is the writer's.
    std::shared_ptr<const Table> table;
    TableModel model;
    int64_t steady_micros;
  };

  bool OneIn(uint64_t count) { return rng_() % count == 0; }
  void Tell(std::string_view event) { diary_ += std::format("{}; ", event); }
  std::shared_ptr<const Table> Present() const { return Must(database_->PinTable(kDefaultDatabase, "t")); }

  Value RandomValue(const ColumnSchema& column) {
    if (column.id == kId) return Int128{rng_() % span_};
    if (column.id == kSerial) return Int128{++serial_};
    if (column.nullable && OneIn(4)) return {};
    if (column.id == kTag) return std::string(rng_() % 2, 'x');
    if (column.type.layout() == Layout::kBytes)
      return std::string(rng_() % 50, static_cast<char>('a' + (rng_() % 3)));
    if (column.type.kind == TypeKind::kDouble) return static_cast<double>(rng_() % 100) / 4;
    return Int128{rng_() % 200} - 100;
  }

  Cells RandomCells() {
    Cells cells;
    for (const ColumnSchema& column : model_.schema.columns) cells[column.id] = RandomValue(column);
    return cells;
  }

  size_t RandomCount() { return 1 + (rng_() % (OneIn(4) ? 2 * span_ : 5)); }

  // Takes `after` for the truth if the change succeeded, and remembers its time.
  Status Conclude(const Status& outcome, TableModel after, std::optional<Timestamp> time = std::nullopt) {
    if (!outcome) {
      Tell(outcome.error().message);
      in_doubt_.push_back(std::move(after));
      return outcome;
    }
    if (after.changes != model_.changes) in_doubt_.clear();
    model_ = std::move(after);
    Remember(time ? *time : TRY(database_->Now()));
    return {};
  }

  void Remember(Timestamp time) {
    Tell(std::format("at {}", time));
    if (!past_.empty()) {
      EXPECT_GE(time, past_.back().time);
    }
    past_.emplace_back(time, machine_.clock().SteadyMicros(), model_);
    if (past_.size() > 12) past_.erase(past_.begin() + static_cast<int>(rng_() % 12));
  }

  TableModel UnderTodaysSchema(const Moment& moment) const {
    TableModel model = moment.model;
    model.schema = model_.schema;
    return model;
  }

  bool MayHaveExpired(const Moment& moment, const Table& table) {
    const int64_t age =
        std::max(machine_.clock().SteadyMicros() - moment.steady_micros,
                 std::max(latest_micros_, machine_.clock().NowMicros()) - MicrosOf(moment.time));
    return age >= kHistorySeconds * kMicrosPerSecond || moment.time < table.definition().history_start;
  }

  // Those that can also happen in the middle of a load.
  Status SimpleStep() {
    switch (rng_() % 20) {
      case 0:
      case 1:
      case 2: return Flush();
      case 3: return is_compacting_ ? Flush() : Compact();
      case 4: Tell("vacuum"); return database_->Vacuum();
      case 5:
      case 6:
        MoveClock();
        Tell("maintain");
        return is_compacting_ ? database_->Vacuum() : database_->Maintain();
      case 7: return OneIn(5) ? Truncate() : Alter();
      default: return Write();
    }
  }

  // Other steps come between the choice of its inputs and its publish. A compaction first reads the steady
  // clock just after that choice, and holds no lock of the table then.
  Status Compact() {
    TRY(Flush());
    // The disk cache reads that clock too, so the choice must find all that it needs open.
    if (!options_.volume.empty()) TRY(OpenTogether(Present()->tablets(), Opening::kFooters));
    Tell("compact");
    Status meanwhile;
    is_compacting_ = true;
    clock_.interruption = [&] {
      for (size_t steps = rng_() % 6; steps > 0 && meanwhile; --steps) {
        meanwhile = OneIn(2) ? SimpleStep() : OneIn(2) ? Rewrite(OneIn(2)) : LoadSome(false);
      }
    };
    const Status compacted = database_->Compact(kDefaultDatabase, "t");
    clock_.interruption = nullptr;
    is_compacting_ = false;
    Tell("compacted");
    return meanwhile ? compacted : meanwhile;
  }

  void MoveClock() {
    ManualClock& clock = machine_.clock();
    latest_micros_ = std::max(latest_micros_, clock.NowMicros());
    const auto micros =
        static_cast<int64_t>(rng_() % ((OneIn(4) ? 2 * kHistorySeconds : 20) * kMicrosPerSecond));
    const int64_t jump = OneIn(6) ? (OneIn(2) ? micros : -micros) : 0;
    Tell(std::format("{} {} us", jump == 0 ? "wait" : "jump", jump == 0 ? micros : jump));
    jump == 0 ? clock.Advance(micros) : clock.Set(clock.NowMicros() + jump);
    pins_.remove_if([&](const Pinned& pin) {
      return pin.reader && clock.SteadyMicros() - pin.steady_micros > kReaderMinutes * kMicrosPerMinute;
    });
  }

  Status Pin() {
    std::unique_ptr<Database> reader;
    if (OneIn(2))
      reader = TRY(Database::Open(
          machine_.get(), "db", {.read_only = true, .cache_bytes = 0, .open_bucket = options_.open_bucket}));
    Tell(reader ? "open a reader" : "pin");
    const std::shared_ptr<const Table> table =
        TRY((reader ? reader : database_)->PinTable(kDefaultDatabase, "t"));
    pins_.emplace_back(std::move(reader), table, model_, machine_.clock().SteadyMicros());
    if (pins_.size() > 2) pins_.pop_front();
    return {};
  }

  void EmptyPartitions(TableModel& model, const std::vector<std::string>& names) const {
    ++model.changes;
    std::erase_if(model.entries, [&](const auto& entry) { return IsIn(entry.second.cells, names); });
  }
  bool IsIn(const Cells& cells, const std::vector<std::string>& partitions) const {
    return partitions.empty() ||
           partitions[0] == (std::get<Int128>(cells.at(kId)) < span_ / 2 ? "low" : "high");
  }
  std::vector<std::string> RandomPartitions() {
    if (definition_.partitions.empty() || OneIn(3)) return {};
    return {OneIn(2) ? "low" : "high"};
  }

  // A load may be refused if its table's definition changed under it.
  bool WasOvertaken(const Result<LoadSummary>& summary, uint64_t definitions_before) {
    if (summary || summary.error().kind != ErrorKind::kBusy || definitions_ == definitions_before)
      return false;
    Tell("overtaken");
    return true;
  }

  Status LoadSome(bool may_ride_in_log) {
    LoadOptions options{.may_ride_in_log = may_ride_in_log};
    if (OneIn(8)) {
      options.overwrites = true;
      options.partitions = RandomPartitions();
    } else if (model_.schema.has_unique_key() && OneIn(3)) {
      options.changed_columns.emplace();
      if (!OneIn(3)) options.changed_columns = {kSerial, model_.schema.columns.back().id};
    }
    const std::unique_ptr<Load> load = TRY(database_->BeginLoad(kDefaultDatabase, "t", options));
    std::vector<Cells> loaded;
    for (size_t batches = 1 + (rng_() % 2); batches > 0; --batches) {
      std::vector<Row> rows;
      for (size_t count = RandomCount(); count > 0; --count) {
        if (const Cells cells = RandomCells(); IsIn(cells, options.partitions))
          rows.push_back(model_.RowOf(loaded.emplace_back(cells)));
      }
      TRY(AppendRows(*load, rows));
    }
    Tell(std::format("load {} (may ride {}, overwrites {}, changes {})", loaded.size(),
                     options.may_ride_in_log, options.overwrites,
                     options.changed_columns ? std::to_string(options.changed_columns->size()) : "all"));
    const uint64_t definitions = definitions_;
    if (OneIn(4)) TRY(SimpleStep());

    Tell("commit");
    TableModel after = model_;
    if (options.overwrites) EmptyPartitions(after, options.partitions);
    for (const Cells& cells : loaded) after.Load(cells, options.changed_columns);
    const Result<LoadSummary> summary = load->Commit();
    if (WasOvertaken(summary, definitions)) return {};
    if (summary) {
      EXPECT_EQ(summary->loaded, loaded.size());
    }
    return Conclude(Discarding(summary), std::move(after));
  }

  // Deletes some rows and changes others, perhaps their keys, while something else may happen.
  Status Rewrite(bool may_ride_in_log) {
    const auto lowest = static_cast<int>(rng_() % span_);
    const auto highest = lowest + static_cast<int>(OneIn(3) ? span_ : 3);
    const LoadOptions options{.may_ride_in_log = may_ride_in_log};
    const uint64_t definitions = definitions_;
    // Without a key, other writers wait. This thread would not.
    bool is_disturbed = model_.schema.has_unique_key() && OneIn(2);
    std::vector<Cells> removed;
    std::vector<Cells> added;
    const auto fill = [&](Load& load) -> Status {
      Tell(std::format("rewrite {} to {} (may ride {})", lowest, highest, options.may_ride_in_log));
      const std::vector predicates = {Predicate::Range(kId, {Int128{lowest}}, {Int128{highest}})};
      removed.clear();
      added.clear();
      std::vector<Row> rows = TRY(RemoveWhere(load, *Present(), predicates));
      for (const Row& row : rows) removed.push_back(model_.CellsOf(row));
      rows.clear();
      for (Cells cells : removed) {
        if (OneIn(3)) continue;
        cells[kSerial] = Int128{++serial_};
        if (OneIn(5)) cells[kId] = Int128{rng_() % span_};
        rows.push_back(model_.RowOf(added.emplace_back(cells)));
      }
      TRY(AppendRows(load, rows));
      return std::exchange(is_disturbed, false) ? SimpleStep() : Status();
    };
    const Result<LoadSummary> summary = database_->Rewrite(kDefaultDatabase, "t", options, fill);
    if (WasOvertaken(summary, definitions)) return {};
    Tell("commit");
    TableModel after = model_;
    for (const Cells& cells : removed) {
      const auto entry = after.entries.find(after.KeyOf(cells));
      const bool is_as_read =
          entry != after.entries.end() && after.RowOf(entry->second.cells) == after.RowOf(cells);
      EXPECT_TRUE(is_as_read || !summary) << "an update was lost: " << RowText(after.RowOf(cells));
      after.Apply(Operation::kDeleteIgnore, cells);
    }
    for (const Cells& cells : added) after.Load(cells, std::nullopt);
    return Conclude(Discarding(summary), std::move(after));
  }

  Status Truncate() {
    const std::vector<std::string> names = RandomPartitions();
    Tell("truncate");
    ++definitions_;
    TableModel after = model_;
    EmptyPartitions(after, names);
    return Conclude(database_->TruncateTable(kDefaultDatabase, "t", names), std::move(after));
  }

  Status Alter() {
    TableDefinition table = Present()->definition();
    std::vector<ColumnSchema>& columns = table.schema.columns;
    ColumnSchema& column = columns[kSerial + (rng_() % (columns.size() - kSerial))];
    const bool is_integer = column.type.kind == TypeKind::kInt || column.type.kind == TypeKind::kSmallInt;
    if (is_integer && OneIn(2)) {
      Tell("widen " + column.name);
      TRY(ChangeColumnType(column, {TypeKind::kBigInt}));
    } else if (columns.size() > 5 && OneIn(2)) {
      Tell("drop " + column.name);
      TRY(DropColumn(table, column.id));
    } else {
      ColumnSchema added{.id = table.schema.last_column_id + 1, .type = column.type};
      added.name = std::format("c{}", added.id);
      added.fill_value = added.default_value = RandomValue(added);
      if (!IsNull(added.default_value)) added.default_kind = DefaultKind::kValue;
      Tell("add " + added.name);
      table.schema.AddColumn(added);
      if (OneIn(2)) std::swap(columns[kSerial], columns.back());
    }
    ++definitions_;
    TableModel after = model_;
    after.schema = table.schema;
    ++after.changes;
    return Conclude(
        database_->AlterTable(kDefaultDatabase, "t", [&](const TableDefinition&) { return table; }),
        std::move(after));
  }

  SimulatedEnvironment& machine_;
  InterruptingClock clock_{machine_.clock()};
  const Environment environment_{clock_, machine_.get().executor, machine_.get().random, machine_.disk()};
  Rng rng_;
  const int span_;
  const TableDefinition definition_;
  DatabaseOptions options_;
  std::unique_ptr<Database> database_;

  TableModel model_;
  std::vector<TableModel> in_doubt_;
  std::vector<Moment> past_;  // Oldest first.
  std::list<Pinned> pins_;
  int64_t serial_ = 0;
  uint64_t definitions_ = 0;   // How often the table's has been changed.
  int64_t latest_micros_ = 0;  // That the wall clock showed before it was last moved.
  bool is_compacting_ = false;
  std::string diary_;
};

}  // namespace lechwe
