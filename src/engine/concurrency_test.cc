#include <atomic>
#include <map>
#include <thread>

#include "base/system_environment.h"
#include "base/time_units.h"
#include "catalog/alteration.h"
#include "engine/check.h"
#include "engine/testing.h"

namespace lechwe {
namespace {

// Every load writes one note to a row in each partition, so a snapshot with two notes has seen half a load.
TEST(ConcurrencyTest, ReadersSeeWholeLoadsWhileWritersLoadAndTruncate) {
  SimulatedEnvironment machine(1);
  SystemEnvironment system(3);
  const Environment environment{machine.clock(), system.get().executor, machine.get().random, machine.disk()};
  const std::unique_ptr<Database> database =
      Must(Database::Open(environment, "db", {.load_buffer_bytes = 1}));
  Must(database->CreateTable(kDefaultDatabase, NotesTable("t")));

  std::atomic<int> committed = 0;
  const auto write = [&](int writer) {
    for (int step = 0; step < 60; ++step) {
      const std::string note = std::format("{}.{}", writer, step);
      const Result<LoadSummary> loaded = LoadRows(*database, "t", {Note(1, note), Note(101, note)});
      EXPECT_TRUE(loaded || loaded.error().kind == ErrorKind::kBusy);
      committed += loaded ? 1 : 0;
      if (step % 25 == 24) Must(database->TruncateTable(kDefaultDatabase, "t", {}));
    }
  };
  const auto read = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const std::vector<Row> rows = Must(SortedRows(*database, "t"));
      ASSERT_TRUE(rows.empty() || (rows.size() == 2 && rows[0][1] == rows[1][1]));
    }
  };
  {
    const std::array readers = {std::jthread(read), std::jthread(read)};
    const std::array writers = {std::jthread(write, 1), std::jthread(write, 2)};
  }
  EXPECT_GE(committed, 116);  // Each of the four truncations can fail one load of the other writer.
  EXPECT_EQ(Must(SortedRows(*database, "t")).size(), 2);
}

// Counters in a table (id, n, ...), each the sum of n over its id. Every change adds one to a counter and to
// its twin in the other partition, while the real background and everything else that may happen goes on.
class CountersTest : public testing::TestWithParam<KeyModel> {
 protected:
  using Counts = std::map<Int128, Int128>;

  static constexpr int kSteps = 100;
  static constexpr int kTwin = 100;
  static constexpr int kShared = 0;

  CountersTest() {
    TableDefinition table = NotesTable("t");
    table.properties["history_max_age_sec"] = "5";
    table.schema.model = GetParam();
    table.schema.columns[1].type = {TypeKind::kBigInt};
    if (GetParam() == KeyModel::kAggregate) table.schema.columns[1].merge_rule = MergeRule::kSum;
    Must(database_->CreateTable(kDefaultDatabase, table));
  }

  static Counts CountsOf(const std::vector<Row>& rows) {
    Counts counts;
    for (const Row& row : rows) counts[std::get<Int128>(row[0])] += std::get<Int128>(row[1]);
    return counts;
  }
  static std::vector<Row> Twins(int id, Int128 n) { return {{Int128{id}, n}, {Int128{id + kTwin}, n}}; }
  static std::shared_ptr<const Table> Pin(const Database& database) {
    return Must(database.PinTable(kDefaultDatabase, "t"));
  }

  void Rewrite(int step) {
    const auto fill = [&](Load& load) -> Status {
      const std::shared_ptr<const Table> table = Pin(*database_);
      Counts counts;
      for (const int id : {kShared, kShared + kTwin}) {
        counts.merge(
            CountsOf(TRY(RemoveWhere(load, *table, {Predicate::Range(1, {Int128{id}}, {Int128{id}})}))));
      }
      std::vector<Row> rows = Twins(kShared, counts[kShared] + 1);
      for (Row& row : rows) row.resize(load.table().schema.columns.size());
      return AppendRows(load, rows);
    };
    Must(database_->Rewrite(kDefaultDatabase, "t", {.may_ride_in_log = step % 4 != 0}, fill));
    ++acknowledged_[kShared];
  }

  // Where a write adds, it competes with the rewrites too.
  void Write(int own_id, int step) {
    const bool replaces = GetParam() == KeyModel::kPrimary;
    const int id = replaces || step % 2 == 0 ? own_id : kShared;
    ASSERT_EQ(
        Must(WriteRows(*database_, "t", Operation::kUpsert, Twins(id, replaces ? step + 1 : 1))).applied, 2);
    ++acknowledged_[id];
  }

  void Alter() {
    Must(database_->AlterTable(kDefaultDatabase, "t", [](TableDefinition table) -> Result<TableDefinition> {
      ColumnSchema& last = table.schema.columns.back();
      if (last.name != "extra") {
        table.schema.AddColumn({.name = "extra", .type = {TypeKind::kInt}});
      } else {
        TRY(last.type.kind == TypeKind::kInt ? ChangeColumnType(last, {TypeKind::kBigInt})
                                             : DropColumn(table, last.id));
      }
      return table;
    }));
  }

  void Disturb(int step) {
    machine_.clock().Advance(kMicrosPerSecond / 2);
    if (step % 3 == 0) Alter();
    Must(step % 5 == 0 ? database_->Compact(kDefaultDatabase, "t") : database_->Maintain());
  }

  void Read(bool from_outside) {
    const std::vector<int> least(acknowledged_.begin(), acknowledged_.end());
    std::unique_ptr<Database> reader;
    if (from_outside) reader = Must(Database::Open(environment_, "db", {.read_only = true}));
    const std::shared_ptr<const Table> table = Pin(reader ? *reader : *database_);
    const std::vector<Row> rows = Must(SortedRows(*table));
    Counts counts = CountsOf(rows);
    const auto then = database_->TableAsOf(kDefaultDatabase, "t", table->time());
    const auto rows_then = then.and_then([](const auto& past) { return SortedRows(*past); });
    // The history may have moved past it.
    if (rows_then || rows_then.error().kind != ErrorKind::kInvalid) {
      ASSERT_TRUE(CountsOf(Must(rows_then)) == counts);
    }
    for (int id = 0; id < std::ssize(least); ++id) {
      ASSERT_TRUE(counts[id] >= least[id]) << "an acknowledged change of " << id << " is not seen";
      ASSERT_TRUE(counts[id] == counts[id + kTwin]) << "half a change of " << id << " is seen";
    }
    for (const Row& row : rows) {
      ASSERT_TRUE(GetParam() == KeyModel::kDuplicate || Must(GetRow(*table, {row[0]})) == row);
    }
    ASSERT_TRUE(Must(SortedRows(*table)) == rows);
    if (from_outside) {
      ASSERT_THAT(Must(CheckDirectory(environment_, "db")).faults, testing::IsEmpty());
    }
  }

  static std::jthread Repeat(const std::function<void(int)>& task, int steps) {
    return std::jthread([=] {
      for (int step = 0; step < steps && !HasFailure(); ++step) EXPECT_NO_THROW(task(step));
    });
  }

  SimulatedEnvironment machine_{1};
  SystemEnvironment system_{3};
  const Environment environment_{machine_.clock(), system_.get().executor, machine_.get().random,
                                 machine_.disk()};
  std::unique_ptr<Database> database_ = Must(Database::Open(environment_, "db", {.rowset_bytes = 4096}));
  std::array<std::atomic<int>, 3> acknowledged_{};
};

TEST_P(CountersTest, NoUpdateIsLostAndNoSnapshotIsTorn) {
  {
    const std::array threads = {Repeat([&](int step) { Rewrite(step); }, kSteps),
                                Repeat([&](int step) { Rewrite(step + 2); }, kSteps),
                                Repeat([&](int step) { Write(1, step); }, 4 * kSteps),
                                Repeat([&](int step) { Write(2, step); }, 4 * kSteps),
                                Repeat([&](int step) { Disturb(step); }, kSteps),
                                Repeat([&](int step) { Read(step % 10 == 0); }, kSteps),
                                Repeat([&](int /*step*/) { Read(false); }, 2 * kSteps)};
  }
  database_.reset();
  machine_.disk().Crash();
  database_ = Must(Database::Open(environment_, "db"));
  Counts counts = CountsOf(Must(SortedRows(*database_, "t")));
  for (int id = 0; id < std::ssize(acknowledged_); ++id) {
    EXPECT_EQ(static_cast<int>(counts[id]), acknowledged_[id].load()) << id;
    EXPECT_EQ(static_cast<int>(counts[id + kTwin]), acknowledged_[id].load()) << id;
  }
}

INSTANTIATE_TEST_SUITE_P(Models, CountersTest,
                         testing::Values(KeyModel::kPrimary, KeyModel::kAggregate, KeyModel::kDuplicate));

}  // namespace
}  // namespace lechwe
