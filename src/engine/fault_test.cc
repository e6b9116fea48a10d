#include <map>
#include <set>

#include "engine/check.h"
#include "engine/inspect.h"
#include "engine/testing.h"

namespace lechwe {
namespace {

using Contents = std::map<std::string, std::vector<Row>>;
using Step = std::function<Status(Database&)>;

Result<Contents> ContentsOf(const Database& database) {
  Contents contents;
  const std::shared_ptr<const Snapshot> snapshot = database.Pin();
  for (const auto& [name, table] : TRY(snapshot->FindDatabase(kDefaultDatabase))->tables) {
    contents[name] = TRY(SortedRows(database, name));
  }
  return contents;
}

Step LoadStep(const std::vector<Row>& rows) {
  return [=](Database& database) { return Discarding(LoadRows(database, "a", rows)); };
}

// Tables come and go here, which they do not in workload_test.cc.
const std::vector<Step>& Steps() {
  static const std::vector<Step> kSteps = {
      [](Database& database) { return database.CreateTable(kDefaultDatabase, NotesTable("a")); },
      LoadStep({Note(1, "one"), Note(2, "two"), Note(150, "far")}),
      [](Database& database) -> Status {
        const std::unique_ptr<Load> load =
            TRY(database.BeginCreateAndLoad(kDefaultDatabase, NotesTable("b")));
        TRY(AppendRows(*load, std::vector<Row>{Note(5, "five"), Note(105, "")}));
        TRY(load->Commit());
        return {};
      },
      [](Database& database) {
        return database.TruncateTable(kDefaultDatabase, "a", std::vector<std::string>{"LOW"});
      },
      [](Database& database) {
        return Discarding(WriteRows(database, "b", Operation::kUpsert, {Note(5, "cinco"), Note(106, "")}));
      },
      [](Database& database) { return database.SwapTables(kDefaultDatabase, "a", "b"); },
      [](Database& database) { return database.DropTable(kDefaultDatabase, "b", Dropping::kForGood); },
      [](Database& database) { return database.Close(); },
  };
  return kSteps;
}

// What the store holds, but for the parts of names that differ from run to run.
std::map<std::string, size_t> CountByKind(Disk& disk) {
  std::map<std::string, size_t> counts;
  for (const Path& file : FilesUnder(disk, "db/store")) {
    if (file.extension() != ".checkpoint" && !file.string().contains(".staging")) ++counts[file.extension()];
  }
  return counts;
}

struct Stage {
  Contents contents;
  std::map<std::string, size_t> objects;
};

// Stage n is what the first n steps leave.
std::vector<Stage> RunWithoutFaults() {
  SimulatedEnvironment machine(0);
  const std::unique_ptr<Database> database = Must(Database::Open(machine.get(), "db"));
  std::vector<Stage> stages(1);
  for (const Step& step : Steps()) {
    Must(step(*database));
    stages.push_back({Must(ContentsOf(*database)), CountByKind(machine.disk())});
  }
  return stages;
}

// Returns how many were acknowledged.
size_t RunUntilFailure(SimulatedEnvironment& machine) {
  const auto database = Database::Open(machine.get(), "db");
  size_t done = 0;
  while (database && done < Steps().size() && Steps()[done](**database)) ++done;
  return done;
}

enum class Fault : uint8_t { kPowerCut, kKill, kOneError };

class FaultTest : public testing::TestWithParam<Fault> {};

TEST_P(FaultTest, EachChangeIsWholeOrAbsentAndLeavesNothingBehind) {
  const std::vector<Stage> stages = RunWithoutFaults();
  for (uint64_t point = 0; !HasFailure(); ++point) {
    SCOPED_TRACE(point);
    SimulatedEnvironment machine(point);
    SimulatedDisk& disk = machine.disk();
    GetParam() == Fault::kOneError ? disk.FailOneAfter(point) : disk.FailAllAfter(point);
    const size_t done = RunUntilFailure(machine);
    if (!disk.has_failed()) break;
    const auto stop = [&] { GetParam() == Fault::kPowerCut ? disk.Crash() : disk.Kill(); };
    stop();
    // Whatever a crash leaves is sound, a load that is half published too.
    if (const Result<CheckReport> report = CheckDirectory(machine.get(), "db"); report || done > 0) {
      ASSERT_THAT(Must(report).faults, testing::IsEmpty());
    }
    // Recovery is interrupted too.
    disk.FailAllAfter(machine.get().random.Next() % 120);
    std::ignore = Database::Open(machine.get(), "db");
    stop();

    const std::unique_ptr<Database> database = Must(Database::Open(machine.get(), "db"));
    const Contents contents = Must(ContentsOf(*database));
    const Stage& stage =
        stages[contents == stages[done].contents ? done : std::min(done + 1, Steps().size())];
    ASSERT_TRUE(contents == stage.contents) << "after " << done << " steps";
    ASSERT_EQ(CountByKind(disk), stage.objects) << "after " << done << " steps";
    Must(database->CreateTable(kDefaultDatabase, NotesTable("after")));
    Must(LoadRows(*database, "after", {Note(1, "works")}));
  }
}

INSTANTIATE_TEST_SUITE_P(Faults, FaultTest,
                         testing::Values(Fault::kPowerCut, Fault::kKill, Fault::kOneError));

class DamageTest : public testing::Test {
 protected:
  DamageTest() {
    const std::unique_ptr<Database> database = Must(Database::Open(machine_.get(), "db"));
    TableDefinition table = NotesTable("a");
    table.schema.order_by = {2};
    Must(database->CreateTable(kDefaultDatabase, table));
    Must(Steps()[1](*database));
    for (const char* note : {"uno", "eins"}) {
      Must(WriteRows(*database, "a", Operation::kUpsert, {Note(1, note), Note(note[0] % 50 + 10, note)}));
    }
    Must(database->Flush(kDefaultDatabase, "a"));
    expected_ = Must(ContentsOf(*database));
    Must(database->Close());
  }

  // A query may not need the damaged bytes; `inspect` and `check` read them all.
  void ExpectNoticed(const Path& file) {
    const std::string name = file.filename();
    const auto described = DescribeFile(machine_.get(), file);
    ASSERT_FALSE(described.has_value());
    ASSERT_THAT(described.error().message, testing::HasSubstr(name));
    const Result<CheckReport> report = CheckDirectory(machine_.get(), "db");
    ASSERT_THAT(report ? report->faults : std::vector{report.error().message},
                testing::ElementsAre(testing::HasSubstr(name)));
    const Result<Contents> contents =
        Database::Open(machine_.get(), "db", {.read_only = true}).and_then([](const auto& database) {
          return ContentsOf(*database);
        });
    if (contents) {
      ASSERT_TRUE(*contents == expected_);
    } else {
      ASSERT_THAT(contents, FailsWith(ErrorKind::kCorrupt, name));
      kinds_that_failed_a_query_.insert(file.extension());
    }
  }

  void Replace(const Path& file, std::string_view bytes) {
    Must(machine_.disk().Remove(file));
    Must(machine_.disk().WriteNewFile(file, bytes));
  }

  SimulatedEnvironment machine_{1};
  Contents expected_;
  std::set<std::string> kinds_that_failed_a_query_;
};

TEST_F(DamageTest, AnyFlippedOrMissingByteNamesItsObject) {
  EXPECT_EQ(CountByKind(machine_.disk())[".undo"], 2);  // Of births, and of dead rows.
  for (const Path& file : FilesUnder(machine_.disk(), "db/store")) {
    SCOPED_TRACE(file);
    const std::string whole(Must(machine_.disk().ReadFile(file)).view());
    EXPECT_THAT(Must(DescribeFile(machine_.get(), file)), testing::EndsWith("Every checksum matches.\n"));
    for (size_t offset = 0; offset < whole.size() && !HasFailure(); ++offset) {
      SCOPED_TRACE(offset);
      Replace(file, whole);
      machine_.disk().FlipByte(file, offset);
      ExpectNoticed(file);
      if (offset % 16 != 0 && offset + 16 < whole.size()) continue;
      Replace(file, std::string(whole).erase(offset, 1));
      ExpectNoticed(file);
      machine_.disk().CutFile(file, offset);
      ExpectNoticed(file);
    }
    Replace(file, whole + "x");
    ExpectNoticed(file);
    Must(machine_.disk().Remove(file));
    ExpectNoticed(file);
    Must(machine_.disk().WriteNewFile(file, whole));
  }
  EXPECT_THAT(kinds_that_failed_a_query_, testing::ElementsAre(".checkpoint", ".dat", ".meta", ".redo"));
}

TEST_F(DamageTest, ALoadOverADamagedSegmentIsGivenUpAndBlocksNothing) {
  for (const Path& file : FilesUnder(machine_.disk(), "db/store")) {
    if (file.extension() == ".dat") machine_.disk().CutFile(file, 10);
  }
  const std::unique_ptr<Database> database = Must(Database::Open(machine_.get(), "db"));
  EXPECT_THAT(LoadRows(*database, "a", {Note(1, "again")}), FailsWith(ErrorKind::kCorrupt, ".dat"));
  Must(database->TruncateTable(kDefaultDatabase, "a", {}));
  EXPECT_EQ(Must(LoadRows(*database, "a", {Note(1, "again")})).replaced, 0);
}

TEST_F(DamageTest, CheckFindsEveryDamagedSegmentAndCountsWhatNothingNames) {
  size_t segments = 0;
  Path copy;
  for (const Path& file : FilesUnder(machine_.disk(), "db/store")) {
    if (file.extension() != ".dat") continue;
    machine_.disk().FlipByte(file, 0);
    ++segments;
    copy = file.parent_path() / "0_0.dat";
  }
  Must(machine_.disk().WriteNewFile(copy, "12345"));
  const uint64_t syncs = machine_.disk().syncs();
  const CheckReport report = Must(CheckDirectory(machine_.get(), "db"));
  EXPECT_EQ(report.faults.size(), segments);
  EXPECT_THAT(report.unreferenced, testing::ElementsAre(testing::FieldsAre(copy.string(), 5, testing::_)));
  EXPECT_EQ(machine_.disk().syncs(), syncs);
}

TEST_F(DamageTest, AStoreWithoutItsLogIsNotTakenForANewDatabase) {
  const size_t objects = FilesUnder(machine_.disk(), "db/store").size();
  Must(machine_.disk().RemoveTree("db/wal"));
  EXPECT_THAT(Database::Open(machine_.get(), "db"), FailsWith(ErrorKind::kCorrupt, "restore the log"));
  EXPECT_EQ(FilesUnder(machine_.disk(), "db/store").size(), objects);
}

}  // namespace
}  // namespace lechwe
