#include <map>
#include <ranges>

#include "engine/testing.h"
#include "lake/object_names.h"
#include "tablet/tablet_state.h"

namespace lechwe {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;

class DatabaseTest : public testing::Test {
 protected:
  DatabaseTest() { Must(database_->CreateTable(kDefaultDatabase, NotesTable("t"))); }

  std::shared_ptr<const Table> table() { return Must(database_->Pin()->FindTable(kDefaultDatabase, "t")); }
  std::vector<Row> rows() { return Must(SortedRows(*database_, "t")); }

  std::vector<std::string> Files(std::string_view suffix) {
    std::vector<std::string> names;
    for (const Path& file : FilesUnder(machine_.disk(), "db/store")) {
      if (file.extension() == suffix) names.push_back(file);
    }
    return names;
  }

  std::vector<uint64_t> Versions() {
    std::vector<uint64_t> versions;
    const std::shared_ptr<const Table> current = table();
    for (const auto& tablet : current->tablets()) versions.push_back(tablet->version_ref().number);
    return versions;
  }

  SimulatedEnvironment machine_{1};
  std::unique_ptr<Database> database_ = Must(Database::Open(machine_.get(), "db", {.load_buffer_bytes = 1}));
};

TEST_F(DatabaseTest, ALoadPublishesOneVersionOfEachTabletThatItTouches) {
  EXPECT_THAT(Versions(), ElementsAre(1, 1));
  Must(LoadRows(*database_, "t", {Note(1, "a")}));
  EXPECT_THAT(Versions(), ElementsAre(2, 1));
  EXPECT_THAT(Files(".dat"),
              ElementsAre(ContainsRegex(
                  "^db/store/[-0-9a-f]{36}/db10001/10002/10003/data/0000000000002717_[-0-9a-f]{36}.dat$")));
  EXPECT_THAT(Files(".meta")[0], testing::EndsWith("/10003/meta/0000000000002714_0000000000000002.meta"));
  EXPECT_THAT(Files(".log"), ElementsAre());
}

TEST_F(DatabaseTest, AVersionNumberThatIsTakenIsSkipped) {
  const Tablet& tablet = *table()->tablets()[0]->tablet();
  Must(tablet.folder()->Create(MetadataName(tablet.id(), 2), "left by a publish that failed"));
  Must(LoadRows(*database_, "t", {Note(1, "a")}));
  EXPECT_THAT(Versions(), ElementsAre(3, 1));
  EXPECT_TRUE(rows() == std::vector<Row>{Note(1, "a")});
}

TEST_F(DatabaseTest, CommitTimesRiseAcrossRestartsWhenTheClockGoesBack) {
  const auto load_and_time = [&] {
    Must(LoadRows(*database_, "t", {Note(1, "a")}));
    return Must(table()->tablets()[0]->version())->metadata.commit_time;
  };
  const Timestamp first = load_and_time();
  EXPECT_EQ(MicrosOf(first), machine_.clock().NowMicros());
  Must(database_->Close());
  database_.reset();
  machine_.clock().Advance(-3'600'000'000);
  database_ = Must(Database::Open(machine_.get(), "db"));
  EXPECT_GT(load_and_time(), first);
}

TEST_F(DatabaseTest, ASecondWriterIsRefusedAndAReaderIsNot) {
  Must(LoadRows(*database_, "t", {Note(1, "a")}));
  EXPECT_THAT(Database::Open(machine_.get(), "db"), FailsWith(ErrorKind::kBusy, "LOCK"));
  const uint64_t syncs = machine_.disk().syncs();
  const std::unique_ptr<Database> reader = Must(Database::Open(machine_.get(), "db", {.read_only = true}));
  EXPECT_TRUE(Must(SortedRows(*reader, "t")) == rows());
  EXPECT_THAT(reader->DropTable(kDefaultDatabase, "t"), FailsWith(ErrorKind::kInvalid, "reading only"));
  Must(reader->Close());
  EXPECT_EQ(machine_.disk().syncs(), syncs);
  EXPECT_THAT(Database::Open(machine_.get(), "none", {.read_only = true}),
              FailsWith(ErrorKind::kNotFound, "no database"));
}

TEST_F(DatabaseTest, ADroppedTableStaysForItsLastReader) {
  Must(LoadRows(*database_, "t", {Note(1, "a")}));
  std::shared_ptr<const Table> held = table();
  Must(database_->DropTable(kDefaultDatabase, "t", Dropping::kForGood));
  EXPECT_TRUE(Must(ScanRows(*held)) == std::vector<Row>{Note(1, "a")});
  held.reset();
  Must(database_->Vacuum());
  EXPECT_THAT(FilesUnder(machine_.disk(), "db/store"), ElementsAre());
}

TEST_F(DatabaseTest, AnAbandonedLoadDeletesWhatItWrote) {
  std::unique_ptr<Load> load = Must(database_->BeginLoad(kDefaultDatabase, "t"));
  Must(AppendRows(*load, std::vector<Row>{Note(1, "a"), Note(101, "b")}));
  EXPECT_EQ(Files(".dat").size(), 2);
  load.reset();
  EXPECT_THAT(Files(".dat"), ElementsAre());
}

TEST_F(DatabaseTest, ALoadFailsIfItsPartitionIsTruncatedMeanwhile) {
  const std::unique_ptr<Load> low = Must(database_->BeginLoad(kDefaultDatabase, "t"));
  const std::unique_ptr<Load> high = Must(database_->BeginLoad(kDefaultDatabase, "t"));
  Must(AppendRows(*low, std::vector<Row>{Note(1, "low")}));
  Must(AppendRows(*high, std::vector<Row>{Note(101, "high")}));
  Must(database_->TruncateTable(kDefaultDatabase, "t", std::vector<std::string>{"low"}));
  EXPECT_THAT(low->Commit(), FailsWith(ErrorKind::kBusy, "truncated during the load"));
  Must(high->Commit());
  EXPECT_TRUE(rows() == std::vector<Row>{Note(101, "high")});
}

TEST_F(DatabaseTest, OfOverlappingLoadsTheLastToCommitWins) {
  const std::unique_ptr<Load> slow = Must(database_->BeginLoad(kDefaultDatabase, "t"));
  Must(AppendRows(*slow, std::vector<Row>{Note(1, "slow")}));
  Must(LoadRows(*database_, "t", {Note(1, "quick")}));
  EXPECT_EQ(Must(slow->Commit()).replaced, 1);
  EXPECT_TRUE(rows() == std::vector<Row>{Note(1, "slow")});
}

TEST_F(DatabaseTest, RoutingNamesEachBadRowsColumnAndCause) {
  const std::unique_ptr<Load> load = Must(database_->BeginLoad(kDefaultDatabase, "t"));
  RowBatch batch;
  batch.push_back(ToColumn(Layout::kInt32, {Int128{200}, {}, Int128{1}, Int128{2}, Int128{3}, Int128{199}}));
  batch.push_back(ToColumn(Layout::kBytes, {"", "", "nine byte", "\xc3", "\xa9", "é"}));
  const RoutedRows routed = load->Route(std::move(batch));
  std::vector<std::string> faults;
  for (const auto& [row, column, reason] : routed.rejected) {
    faults.push_back(std::format("{} {}: {}", row, column, reason));
  }
  EXPECT_THAT(faults, ElementsAre("0 0: no partition of the table takes 200",
                                  "1 0: it is NOT NULL, and the value is NULL",
                                  "2 1: the value has 9 bytes, which is too long for varchar(8)",
                                  "3 1: the value is not valid UTF-8", "4 1: the value is not valid UTF-8"));
  ASSERT_EQ(routed.by_tablet.size(), 1);
  EXPECT_EQ(routed.by_tablet[0].first, table()->tablets()[1]->tablet());
}

TEST_F(DatabaseTest, ScansPrunePartitionsAndSegments) {
  for (const int id : {1, 50, 150}) Must(LoadRows(*database_, "t", {Note(id, "")}));
  const std::vector predicates = {Predicate::Range(1, {Int128{40}}, {Int128{100}, false})};
  EXPECT_EQ(Must(TableScan::Plan(*table(), std::nullopt, predicates)).counts().ToString(),
            "1 of 2 partitions, 1 of 1 tablets, 1 of 2 segments");
}

TEST_F(DatabaseTest, SmallLoadsAreMergedSoThatVersionsStaySmall) {
  Rng rng(1);
  std::map<int, Row> expected;
  const auto expect_rows = [&] { ASSERT_TRUE(std::ranges::equal(rows(), std::views::values(expected))); };
  for (int step = 0; step < 400 && !HasFailure(); ++step) {
    const int id = static_cast<int>(rng() % 100);
    const Row row = Note(id, std::to_string(step));
    EXPECT_EQ(Must(LoadRows(*database_, "t", {row})).replaced, expected.count(id));
    expected[id] = row;
    Must(database_->Maintain());
    const TabletMetadata metadata = Must(table()->tablets()[0]->version())->metadata;
    ASSERT_LE(metadata.segments.size() + metadata.deltas.size(), 30);
    expect_rows();
    if (step % 90 != 89) continue;
    database_.reset();
    machine_.disk().Crash();
    database_ = Must(Database::Open(machine_.get(), "db"));
    expect_rows();
    EXPECT_EQ(Files(".meta").size(), 2);
  }
}

TEST_F(DatabaseTest, RecoveryLeavesOtherPeoplesFilesAlone) {
  Must(LoadRows(*database_, "t", {Note(1, "a")}));
  const std::string segment = Files(".dat").front();
  for (const std::string_view after : {"db10001", "/10002", "/10003", "0000000000002717"}) {
    const Path copy = std::string(segment).insert(segment.rfind(after) + after.size(), " copy");
    Must(machine_.disk().MakeDirectories(copy.parent_path()));
    Must(machine_.disk().Link(segment, copy));
  }
  database_.reset();
  database_ = Must(Database::Open(machine_.get(), "db"));
  EXPECT_EQ(Files(".dat").size(), 5);
}

TEST_F(DatabaseTest, ALongLogIsCutBehindACheckpoint) {
  TableDefinition wordy = NotesTable("");
  wordy.comment.assign(3 << 20, 'x');
  for (int i = 0; i < 8; ++i) {
    wordy.name = std::to_string(i);
    Must(database_->CreateTable(kDefaultDatabase, wordy));
  }
  Must(database_->Maintain());
  EXPECT_EQ(Files(".checkpoint").size(), 1);
  database_.reset();
  machine_.disk().Crash();
  database_ = Must(Database::Open(machine_.get(), "db"));
  EXPECT_EQ(database_->Pin()->databases.at("default").tables.size(), 9);
}

}  // namespace
}  // namespace lechwe
