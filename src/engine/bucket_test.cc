#include "base/time_units.h"
#include "engine/check.h"
#include "engine/testing.h"
#include "store/simulated_bucket.h"

namespace lechwe {
namespace {

using testing::IsEmpty;
using Fate = SimulatedCloud::Fate;
using Request = SimulatedCloud::Request;

constexpr const char* kLocation = "s3://bucket/db";

class BucketTest : public testing::Test {
 protected:
  BucketTest() {
    Must(writer_->CreateTable(kDefaultDatabase, NotesTable("t")));
    Must(LoadRows(*writer_, "t", {Note(1, "filed")}));
  }

  DatabaseOptions Options(bool forces = false) {
    const auto faults = [this](Request request, const std::string& name) {
      ++requests_;
      if (before_request_) before_request_(request, name);
      return is_down_ ? Fate::kRefused : Fate::kServed;
    };
    return {.open_bucket = cloud_.Opener(faults), .volume = kLocation, .forces_takeover = forces};
  }
  Result<std::unique_ptr<Database>> Open(const Path& directory, bool forces = false) {
    return Database::Open(machine_.get(), directory, Options(forces));
  }

  static Status Put(Database& database, int id, std::string note, std::string_view table = "t") {
    return Discarding(WriteRows(database, table, Operation::kUpsert, {Note(id, std::move(note))}));
  }
  std::vector<Row> InBucket(std::string_view table = "t") {
    return Must(SortedRows(*Must(Database::OpenBucket(machine_.get(), Options())), table));
  }

  void Wait(Database& database, int64_t micros) {
    machine_.clock().Advance(micros);
    Must(database.Maintain());
  }
  // Long enough for history, and then garbage, to go.
  void Rest(Database& database) {
    for (int hour = 0; hour < 4; ++hour) Wait(database, kMicrosPerHour);
  }

  void Copy(const Path& from, const Path& to) {
    Disk& disk = machine_.disk();
    for (const Path& file : FilesUnder(disk, from)) {
      const Path copy = to / file.lexically_relative(from);
      Must(disk.MakeDirectories(copy.parent_path()));
      Must(disk.WriteNewFile(copy, Must(disk.ReadFile(file)).view()));
    }
  }

  void ExpectSound() {
    EXPECT_THAT(Must(CheckBucket(machine_.get(), kLocation, cloud_.Opener())).faults, IsEmpty());
  }

  SimulatedEnvironment machine_{1};
  SimulatedCloud cloud_;
  bool is_down_ = false;
  uint64_t requests_ = 0;
  std::function<void(Request, const std::string&)> before_request_;
  std::unique_ptr<Database> writer_ = Must(Open("a"));
};

TEST_F(BucketTest, AChangeIsThereWithinAMinuteAndThenAllIsQuiet) {
  Must(writer_->SyncBuckets());
  const uint64_t before = requests_;
  Must(Put(*writer_, 2, "logged"));
  Wait(*writer_, kMicrosPerSecond);
  EXPECT_LE(requests_ - before, 0);
  EXPECT_EQ(InBucket().size(), 1);
  Wait(*writer_, 55 * kMicrosPerSecond);
  EXPECT_TRUE(InBucket() == std::vector({Note(1, "filed"), Note(2, "logged")}));
  const uint64_t settled = requests_;
  for (int minute = 0; minute < 10; ++minute) Wait(*writer_, kMicrosPerMinute);
  EXPECT_EQ(requests_, settled);
  Rest(*writer_);
  const uint64_t rested = requests_;
  Rest(*writer_);
  EXPECT_EQ(requests_, rested);
}

TEST_F(BucketTest, AReaderKeepsItsCutThroughTheGrace) {
  Must(writer_->SyncBuckets());
  const auto reader = Must(Database::OpenBucket(machine_.get(), Options()));
  Must(writer_->DropTable(kDefaultDatabase, "t", Dropping::kForGood));
  Must(writer_->Vacuum());
  Wait(*writer_, 29 * kMicrosPerMinute);
  EXPECT_TRUE(Must(SortedRows(*reader, "t")) == std::vector<Row>{Note(1, "filed")});

  const std::string foreign = cloud_.Objects().begin()->first + ".copy";
  cloud_.Put(foreign, "not ours");
  Must(writer_->Close());
  writer_.reset();
  writer_ = Must(Open("a"));
  Wait(*writer_, 2 * kMicrosPerMinute);
  EXPECT_THAT(cloud_.Objects(), testing::UnorderedElementsAre(testing::Key(foreign),
                                                              testing::Key("s3://bucket/db/lechwe.head")));
}

TEST_F(BucketTest, ANewDirectoryTakesOverAtOnceOnlyAfterAClose) {
  Must(Put(*writer_, 2, "logged"));
  EXPECT_THAT(Open("b"), FailsWith(ErrorKind::kBusy, "--force-takeover"));
  Must(writer_->Close());
  writer_.reset();
  machine_.clock().Set(machine_.clock().NowMicros() - kMicrosPerDay);
  const auto heir = Must(Open("b"));
  Must(Put(*heir, 2, "later"));
  EXPECT_TRUE(Must(SortedRows(*heir, "t")) == std::vector({Note(1, "filed"), Note(2, "later")}));
  EXPECT_THAT(Open("a"), FailsWith(ErrorKind::kInvalid, "taken it over"));
}

// The old writer sleeps just before each of its requests in turn, while another takes over, writes and
// vacuums.
TEST_F(BucketTest, AWriterThatWakesAfterATakeoverHarmsNothing) {
  Must(writer_->Close());
  for (int point = 0, seen = 0; seen >= point && !HasFailure(); ++point) {
    SCOPED_TRACE(point);
    const auto old = Must(Open(std::format("old{}", point), true));
    std::unique_ptr<Database> heir;
    std::vector<Row> expected;
    seen = 0;
    before_request_ = [&](Request /*request*/, const std::string& /*name*/) {
      if (seen++ != point) return;
      heir = Must(Open(std::format("new{}", point), true));
      for (int round = 0; round < 3; ++round) {
        Must(LoadRows(*heir, "t", {Note(round, "heir")}));
        Rest(*heir);
      }
      Must(heir->Compact(kDefaultDatabase, "t"));
      expected = Must(SortedRows(*heir, "t"));
    };
    for (int round = 0; round < 2; ++round) {
      std::ignore = LoadRows(*old, "t", {Note(round, "old")});
      std::ignore = old->Compact(kDefaultDatabase, "t");
      machine_.clock().Advance(kMicrosPerHour);
      std::ignore = old->Vacuum();
    }
    before_request_ = nullptr;
    if (!heir) break;
    std::ignore = Put(*old, 9, "unseen");
    EXPECT_THAT(old->SyncBuckets(), FailsWith(ErrorKind::kInvalid, "taken it over"));
    EXPECT_THAT(Put(*old, 9, "refused"), FailsWith(ErrorKind::kInvalid, "taken it over"));
    std::ignore = old->Close();
    Rest(*heir);
    Must(heir->Close());
    EXPECT_TRUE(InBucket() == expected);
    ExpectSound();
  }
}

TEST_F(BucketTest, ACopyIsRefusedOnceTheBucketHasMovedOn) {
  Copy("a", "copy");
  Must(Put(*writer_, 2, "logged"));
  Must(writer_->SyncBuckets());
  const auto objects = cloud_.Objects();
  EXPECT_THAT(Open("copy"), FailsWith(ErrorKind::kInvalid, "a copy"));
  // Work that it does while the bucket is out of reach does not make it look up to date.
  is_down_ = true;
  machine_.clock().Advance(kMicrosPerHour);
  Must(Must(Open("copy"))->CreateDatabase("later"));
  is_down_ = false;
  EXPECT_THAT(Open("copy"), FailsWith(ErrorKind::kInvalid, "a copy"));
  EXPECT_EQ(cloud_.Objects(), objects);
  Must(Put(*writer_, 3, "goes on"));
}

TEST_F(BucketTest, ACopyDoesNotDeposeARunningWriterUnasked) {
  Must(writer_->SyncBuckets());
  Copy("a", "copy");
  Must(Put(*writer_, 2, "only in the original"));
  EXPECT_THAT(Open("copy"), FailsWith(ErrorKind::kInvalid, "--force-takeover"));
  Must(Open("copy", true));
}

TEST_F(BucketTest, AnEmptyLocationIsNotTakenForTheBucket) {
  writer_.reset();
  SimulatedCloud other;
  EXPECT_THAT(Database::Open(machine_.get(), "a", {.open_bucket = other.Opener()}),
              FailsWith(ErrorKind::kCorrupt, "lechwe.head is missing"));
  EXPECT_THAT(other.Objects(), IsEmpty());
}

TEST_F(BucketTest, WhatIsDroppedWhileTheBucketIsAwayIsReportedAndSweptUp) {
  Must(writer_->Close());
  writer_.reset();
  is_down_ = true;
  writer_ = Must(Open("a"));
  Must(writer_->DropTable(kDefaultDatabase, "t", Dropping::kForGood));
  EXPECT_THAT(writer_->Close(), FailsWith(ErrorKind::kIo, "may not be in the bucket"));
  writer_.reset();
  is_down_ = false;
  writer_ = Must(Open("a"));
  Rest(*writer_);
  EXPECT_EQ(cloud_.Objects().size(), 1);
}

TEST_F(BucketTest, AVolumeWhoseDropNeverReachedItComesBackWhole) {
  const VolumeDefinition volume{.name = "v", .location = "s3://other/db"};
  Must(writer_->CreateVolume(volume));
  Must(writer_->SetDefaultVolume("v"));
  Must(writer_->CreateTable(kDefaultDatabase, NotesTable("u")));
  Must(writer_->SetDefaultVolume(kBuiltinVolume));
  Must(LoadRows(*writer_, "u", {Note(1, "kept")}));
  Must(writer_->SyncBuckets());
  is_down_ = true;
  Must(writer_->CreateDatabase("news"));
  EXPECT_FALSE(writer_->SyncBuckets());
  Must(writer_->DropTable(kDefaultDatabase, "u", Dropping::kForGood));
  EXPECT_THAT(writer_->DropVolume("v"), FailsWith(ErrorKind::kIo, "objects are left"));
  is_down_ = false;
  Must(writer_->CreateVolume(volume, /*forces_takeover=*/true));
  Rest(*writer_);
  EXPECT_THAT(Must(CheckDirectory(machine_.get(), "a", cloud_.Opener())).faults, IsEmpty());
  EXPECT_TRUE(Must(SortedRows(*writer_, "u")) == std::vector<Row>{Note(1, "kept")});
}

TEST_F(BucketTest, ADatabaseAcrossTwoBucketsIsRecoveredWholeAfterATakeover) {
  const VolumeDefinition volume{.name = "v", .location = "s3://other/db"};
  Must(writer_->CreateVolume(volume));
  Must(writer_->CreateDatabase("d", "v"));
  TableDefinition table = NotesTable("here");
  table.properties["storage_volume"] = kBuiltinVolume;
  Must(writer_->CreateTable("d", table));
  Must(writer_->CreateTable("d", NotesTable("there")));
  Must(writer_->DropDatabase("d"));
  Must(writer_->Close());
  const auto heir = Must(Open("b"));
  Must(heir->CreateVolume(volume));
  Must(heir->RecoverDatabase("d"));
  EXPECT_EQ(heir->Pin()->databases.at("d").tables.size(), 2);
}

TEST_F(BucketTest, LoggedWritesGoOnThroughAnOutage) {
  Must(SortedRows(*writer_, "t"));
  is_down_ = true;
  Must(Put(*writer_, 2, "logged"));
  EXPECT_EQ(Must(SortedRows(*writer_, "t")).size(), 2);
  EXPECT_THAT(LoadRows(*writer_, "t", {Note(3, "")}), FailsWith(ErrorKind::kIo, kLocation));
  EXPECT_THAT(writer_->Close(), FailsWith(ErrorKind::kIo, "may not be in the bucket"));
  writer_.reset();
  writer_ = Must(Open("a"));
  EXPECT_THAT(Put(*writer_, 3, "unclaimed"), FailsWith(ErrorKind::kIo, kLocation));
  is_down_ = false;
  Wait(*writer_, kMicrosPerSecond);
  EXPECT_TRUE(InBucket() == std::vector({Note(1, "filed"), Note(2, "logged")}));
}

TEST_F(BucketTest, ATableCanWaitForTheBucket) {
  TableDefinition table = NotesTable("safe");
  table.properties["durability"] = "bucket";
  Must(writer_->CreateTable(kDefaultDatabase, table));
  Must(Put(*writer_, 1, "put", "safe"));
  EXPECT_EQ(InBucket("safe").size(), 1);
  Must(LoadRows(*writer_, "safe", {Note(2, "loaded")}));
  EXPECT_EQ(InBucket("safe").size(), 2);
  is_down_ = true;
  EXPECT_THAT(Put(*writer_, 3, "", "safe"), FailsWith(ErrorKind::kIo, "not yet in the bucket"));
}

TEST_F(BucketTest, AnotherVolumeHoldsOnlyItsOwnTablesAndComesBackAfterATakeover) {
  const VolumeDefinition volume{
      .name = "v", .location = "s3://other/db/", .properties = {{"aws.s3.secret_key", "hush-hush"}}};
  Must(writer_->CreateVolume(volume));
  TableDefinition table = NotesTable("u");
  table.properties["storage_volume"] = "v";
  Must(writer_->CreateTable(kDefaultDatabase, table));
  Must(Put(*writer_, 1, "private", "u"));
  EXPECT_THAT(writer_->DropVolume("v"), FailsWith(ErrorKind::kInvalid, "default.u"));
  EXPECT_THAT(writer_->AlterVolume("v", {{"aws.s3.endpoint", "http://new"}}, {}),
              FailsWith(ErrorKind::kInvalid, "again"));
  Must(writer_->Close());
  for (const auto& [name, bytes] : cloud_.Objects()) {
    EXPECT_FALSE(bytes.contains("hush-hush") || (name.starts_with(kLocation) && bytes.contains("private")))
        << name;
  }
  for (const Path& file : FilesUnder(machine_.disk(), "a")) {
    EXPECT_EQ(Must(machine_.disk().ReadFile(file)).view().contains("hush-hush"), file == "a/credentials")
        << file;
  }

  const auto heir = Must(Open("b"));
  EXPECT_THAT(heir->PinTable(kDefaultDatabase, "u"), FailsWith(ErrorKind::kNotFound, "Unknown table"));
  Must(heir->CreateVolume(volume));
  EXPECT_TRUE(Must(SortedRows(*heir, "u")) == std::vector<Row>{Note(1, "private")});
  Must(heir->DropTable(kDefaultDatabase, "u", Dropping::kForGood));
  Must(heir->DropVolume("v"));
  EXPECT_EQ(std::ranges::count_if(cloud_.Objects(),
                                  [](const auto& object) { return object.first.starts_with("s3://other"); }),
            1);

  const auto stranger = Must(Database::Open(machine_.get(), "c", {.open_bucket = cloud_.Opener()}));
  EXPECT_THAT(stranger->CreateVolume({.name = "w", .location = kLocation}),
              FailsWith(ErrorKind::kInvalid, "another database"));
  Must(stranger->CreateVolume(volume));
}

TEST_F(BucketTest, AStoreThatIgnoresConditionsIsRefused) {
  cloud_.IgnoreConditions();
  const auto objects = cloud_.Objects();
  EXPECT_THAT(writer_->CreateVolume({.name = "v", .location = "s3://lax/db"}),
              FailsWith(ErrorKind::kUnsupported, "If-None-Match"));
  EXPECT_EQ(cloud_.Objects(), objects);
}

TEST_F(BucketTest, WhatIsDroppedComesBackForADayAndThenLeavesNothing) {
  const auto drop_low = [](TableDefinition table) -> Result<TableDefinition> {
    table.partitions.erase(table.partitions.begin());
    return table;
  };
  Must(Put(*writer_, 2, "logged"));
  Must(Put(*writer_, 101, "high"));
  const std::vector rows = Must(SortedRows(*writer_, "t"));
  Must(writer_->AlterTable(kDefaultDatabase, "t", drop_low));
  Must(writer_->DropTable(kDefaultDatabase, "t"));
  Wait(*writer_, 23 * kMicrosPerHour);
  EXPECT_THAT(Must(writer_->Usage()), testing::Each(testing::Field(&TableUsage::live_bytes, 0)));
  Must(writer_->Close());

  writer_ = Must(Open("b"));
  Must(writer_->RecoverTable(kDefaultDatabase, "t"));
  EXPECT_EQ(Must(SortedRows(*writer_, "t")).size(), 1);
  Must(writer_->RecoverPartition(kDefaultDatabase, "t", "LOW"));
  writer_.reset();
  writer_ = Must(Open("b"));
  EXPECT_TRUE(Must(SortedRows(*writer_, "t")) == rows);
  EXPECT_THAT(writer_->RecoverPartition(kDefaultDatabase, "t", "low"),
              FailsWith(ErrorKind::kNotFound, "can be recovered"));

  Must(writer_->AlterTable(kDefaultDatabase, "t", drop_low));
  Must(writer_->DropTable(kDefaultDatabase, "t"));
  Wait(*writer_, kMicrosPerDay + kMicrosPerSecond);
  EXPECT_THAT(writer_->RecoverTable(kDefaultDatabase, "t"),
              FailsWith(ErrorKind::kNotFound, "can be recovered"));
  Rest(*writer_);
  EXPECT_EQ(cloud_.Objects().size(), 1);
  EXPECT_THAT(Must(writer_->Usage()), IsEmpty());
}

TEST_F(BucketTest, UsageAccountsForEveryByte) {
  Must(LoadRows(*writer_, "t", {Note(1, "again"), Note(2, "new")}));
  const std::vector<TableUsage> usages = Must(writer_->Usage());
  ASSERT_EQ(usages.size(), 1);
  uint64_t stored = 0;
  for (const auto& [name, bytes] : cloud_.Objects()) stored += name.ends_with(".head") ? 0 : bytes.size();
  EXPECT_EQ(usages[0].live_bytes + usages[0].history_bytes + usages[0].garbage_bytes, stored);
  EXPECT_GT(usages[0].history_bytes, 0);
  EXPECT_GT(usages[0].garbage_bytes, 0);
  Rest(*writer_);
  EXPECT_EQ(Must(writer_->Usage())[0].history_bytes + Must(writer_->Usage())[0].garbage_bytes, 0);
}

}  // namespace
}  // namespace lechwe
