#include "log/write_ahead_log.h"

#include <map>
#include <thread>

#include "base/checksum.h"
#include "base/simulated_environment.h"
#include "base/testing.h"

namespace lechwe {
namespace {

using Records = std::map<LogIndex, std::string>;

constexpr const char* kFolder = "db/wal";
constexpr const char* kFile = "db/wal/current.wal";
constexpr uint64_t kHeaderBytes = 40;
constexpr uint64_t kFrameBytes = 12;

ReplayFn CollectInto(Records& records) {
  return [&records](LogIndex index, std::string_view record) {
    EXPECT_TRUE(records.empty() || records.rbegin()->first + 1 == index);
    records[index] = record;
    return Status();
  };
}

// A log on a simulated machine.
struct Node {
  explicit Node(uint64_t seed = 1) : machine(seed) {}

  Result<Records> Open() {
    log.reset();
    Records records;
    log = TRY(WriteAheadLog::Open(machine.get(), kFolder, CollectInto(records)));
    return records;
  }

  Result<Records> Replay() {
    Records records;
    TRY(WriteAheadLog::Replay(disk, kFolder, CollectInto(records)));
    return records;
  }

  // Without the zeros that wait for records. A seal or a first record comes before them.
  std::string Bytes() {
    const Buffer bytes = Must(disk.ReadFile(kFile));
    return std::string(
        bytes.view().substr(0, std::max(bytes.view().find_last_not_of('\0') + 1, kHeaderBytes)));
  }

  void SetBytes(std::string_view bytes) {
    Must(disk.Remove(kFile));
    Must(disk.WriteNewFile(kFile, bytes));
  }

  SimulatedEnvironment machine;
  SimulatedDisk& disk = machine.disk();
  std::unique_ptr<WriteAheadLog> log;
};

TEST(WriteAheadLogTest, CountsOnAcrossRestartsAndOpens) {
  Node node;
  EXPECT_EQ(Must(node.Replay()), Records());
  EXPECT_TRUE(Must(node.disk.List(".")).empty());
  EXPECT_EQ(Must(node.Open()), Records());
  EXPECT_EQ(Must(node.log->Append("a")), 1);
  EXPECT_EQ(Must(node.Open()), (Records{{1, "a"}}));
  EXPECT_EQ(Must(node.log->Restart("b")), 2);
  const std::string large(3 << 20, 'c');
  EXPECT_EQ(Must(node.log->Append(large)), 3);
  EXPECT_THAT(node.log->Append(""), FailsWith(ErrorKind::kInvalid, "1 to 1073741824 bytes"));
  const uint64_t syncs = node.disk.syncs();
  EXPECT_EQ(Must(node.log->Append("d")), 4);
  EXPECT_EQ(node.disk.syncs(), syncs + 1);
  EXPECT_EQ(node.log->bytes(), node.Bytes().size());
  EXPECT_TRUE(Must(node.Replay()) == (Records{{2, "b"}, {3, large}, {4, "d"}}));
}

TEST(WriteAheadLogTest, AReplayErrorComesBackAsItIs) {
  Node node;
  Must(node.Open());
  Must(node.log->Append("a"));
  const ReplayFn refuse = [](LogIndex, std::string_view) { return Fail(ErrorKind::kCorrupt, "not mine"); };
  EXPECT_THAT(WriteAheadLog::Replay(node.disk, kFolder, refuse), FailsWith(ErrorKind::kCorrupt, "not mine"));
  node.log.reset();
  EXPECT_THAT(WriteAheadLog::Open(node.machine.get(), kFolder, refuse),
              FailsWith(ErrorKind::kCorrupt, "not mine"));
}

// Opens the log and changes it until something fails. Returns what a later replay may give: the acknowledged
// state, or the one that the failed call would have made.
std::vector<Records> RunUntilFailure(Node& node, const std::vector<Records>& allowed) {
  const Result<Records> opened = node.Open();
  if (!opened) {
    EXPECT_THAT(opened, FailsWith(ErrorKind::kIo, "simulated"));
    return allowed;
  }
  EXPECT_THAT(allowed, ::testing::Contains(*opened));
  Records state = *opened;
  for (const bool restarts : {false, false, true, false}) {
    const LogIndex index = state.empty() ? 1 : state.rbegin()->first + 1;
    const std::string record(1 + (node.machine.get().random.Next() % 40), static_cast<char>(index - 1));
    Records next = restarts ? Records() : state;
    next[index] = record;
    const Result<LogIndex> result = restarts ? node.log->Restart(record) : node.log->Append(record);
    if (!result) {
      if (node.log->health()) return {state};  // It was refused before it could do harm.
      EXPECT_THAT(node.log->Append("x"), FailsWith(ErrorKind::kIo, "must be opened again"));
      EXPECT_THAT(node.log->Restart("x"), FailsWith(ErrorKind::kIo, "must be opened again"));
      return {state, next};
    }
    EXPECT_EQ(*result, index);
    state = next;
  }
  node.log.reset();
  return {state};
}

// Every pair of failure points, so that recovery itself is interrupted too.
TEST(WriteAheadLogTest, NoFailurePointLosesAnAcknowledgedRecord) {
  constexpr uint64_t kPoints = 44;
  for (uint64_t seed = 0; seed < 2 * kPoints * kPoints && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Node node(seed);
    std::vector<Records> allowed = {Records()};
    for (const uint64_t point : {seed % kPoints, seed / kPoints % kPoints}) {
      const uint64_t choice = node.machine.get().random.Next();
      choice % 3 == 0 ? node.disk.FailOneAfter(point) : node.disk.FailAllAfter(point);
      allowed = RunUntilFailure(node, allowed);
      ASSERT_TRUE(point + 1 < kPoints || !node.disk.has_failed()) << "there are more points to try";
      choice % 2 == 0 ? node.disk.Crash() : node.disk.Kill();
    }
    const Records seen = Must(node.Replay());
    ASSERT_THAT(allowed, ::testing::Contains(seen));
    ASSERT_EQ(Must(node.Open()), seen);
    node.disk.Crash();
    ASSERT_EQ(Must(node.Open()), seen);
  }
}

TEST(WriteAheadLogTest, EveryFlippedByteIsReportedOrHarmless) {
  for (const bool killed : {false, true}) {
    Node node;
    Must(node.Open());
    // Where each header or frame starts.
    std::vector<uint64_t> starts = {0, kHeaderBytes};
    Must(node.log->Restart("first"));
    for (const char* record : {"second", "third"}) {
      starts.push_back(node.log->bytes());
      Must(node.log->Append(record));
      starts.push_back(node.log->bytes() - kFrameBytes);
    }
    const Records records = Must(node.Replay());
    if (killed) node.disk.Kill();
    node.log.reset();
    if (!killed) node.disk.Crash();

    const std::string bytes = node.Bytes();
    for (uint64_t offset = 0; offset < bytes.size(); ++offset) {
      node.disk.FlipByte(kFile, offset);
      if (offset < starts.back()) {
        const auto place = std::format("{} is damaged at offset {}:", kFile,
                                       *(std::ranges::upper_bound(starts, offset) - 1));
        EXPECT_THAT(node.Replay(), FailsWith(ErrorKind::kCorrupt, place));
        EXPECT_THAT(node.Open(), FailsWith(ErrorKind::kCorrupt, place));
        node.disk.FlipByte(kFile, offset);
      } else {
        EXPECT_EQ(Must(node.Open()), records) << "the last seal holds no data, and is written again";
      }
      ASSERT_EQ(node.Bytes(), bytes);
    }
  }
}

TEST(WriteAheadLogTest, ARestartedFileNoticesEveryFlipAndCut) {
  Node node;
  Must(node.Open());
  Must(node.log->Restart("checkpoint"));
  Must(node.Open());
  for (uint64_t offset = node.Bytes().size(); offset-- > 0;) {
    node.disk.FlipByte(kFile, offset);
    EXPECT_THAT(node.Open(), FailsWith(ErrorKind::kCorrupt, kFile));
    node.disk.CutFile(kFile, offset);
    EXPECT_THAT(node.Open(), FailsWith(ErrorKind::kCorrupt, std::format("at offset {}:", offset)));
  }
}

TEST(WriteAheadLogTest, DamageIsFoundHoweverFarAwayTheNextSealIs) {
  for (uint64_t size = (1 << 20) - 26; size < (1 << 20) - 10; ++size) {
    Node node;
    Must(node.Open());
    Must(node.log->Append(std::string(size, '\0')));
    node.disk.FlipByte(kFile, kHeaderBytes + 4);
    EXPECT_THAT(node.Open(), FailsWith(ErrorKind::kCorrupt, "at offset 40:")) << size;
  }
}

TEST(WriteAheadLogTest, ATornRecordIsDroppedEvenIfItHoldsACopyOfTheLog) {
  Node node;
  Must(node.Open());
  Must(node.log->Append("a"));
  const std::string before = node.Bytes();
  Must(node.log->Append(before + "!"));
  const std::string after = node.Bytes();
  for (size_t size = before.size(); size < after.size() - kFrameBytes; ++size) {
    node.SetBytes(after.substr(0, size));
    ASSERT_EQ(Must(node.Open()), (Records{{1, "a"}}));
    ASSERT_EQ(node.Bytes(), before);
  }
}

TEST(WriteAheadLogTest, ALaterFormatIsRefusedByName) {
  Node node;
  Must(node.Open());
  std::string bytes = node.Bytes();
  StoreUnaligned<uint32_t>(&bytes[12], 2);
  StoreUnaligned(&bytes[8], Checksum(bytes.substr(12)));
  node.SetBytes(bytes);
  EXPECT_THAT(node.Open(), FailsWith(ErrorKind::kUnsupported, "format version 2"));
}

TEST(WriteAheadLogTest, AReaderIsNotMisledByAWriterThatOvertakesIt) {
  Node node;
  Must(node.Open());
  Must(node.log->Append("a"));
  Must(node.log->MakeRoom(3 << 20));
  int seen = 0;
  Must(WriteAheadLog::Replay(node.disk, kFolder, [&](LogIndex, std::string_view) {
    ++seen;
    return node.log->Append(std::string(2 << 20, 'b')).transform([](LogIndex) {});
  }));
  EXPECT_EQ(seen, 1);
  EXPECT_EQ(Must(node.Replay()).size(), 2);
}

TEST(WriteAheadLogTest, EnqueuedRecordsShareOneWriteAndOneSync) {
  Node node;
  Must(node.Open());
  const uint64_t before = node.disk.operations();
  for (const LogIndex index : {1, 2, 3}) EXPECT_EQ(Must(node.log->Enqueue(Buffer("waits"))), index);
  EXPECT_EQ(node.disk.operations(), before);
  for (const LogIndex index : {2, 1, 3}) Must(node.log->Await(index));
  EXPECT_EQ(node.disk.operations(), before + 3) << "a write, a sync and a seal";
  node.disk.Crash();
  EXPECT_EQ(Must(node.Open()).size(), 3);
}

TEST(WriteAheadLogTest, AFailedSyncFailsOnlyWhatWasNotYetDurable) {
  Node node;
  Must(node.Open());
  Must(node.log->Append("a"));
  const LogIndex lost = Must(node.log->Enqueue(Buffer("b")));
  node.disk.FailOneAfter(1);
  EXPECT_THAT(node.log->Await(lost), FailsWith(ErrorKind::kIo, "simulated"));
  EXPECT_THAT(node.log->Await(lost), FailsWith(ErrorKind::kIo, "simulated"));
  EXPECT_TRUE(node.log->Await(lost - 1));
  EXPECT_FALSE(node.log->health());
  node.disk.Crash();
  EXPECT_EQ(Must(node.Open()), (Records{{1, "a"}}));
}

TEST(WriteAheadLogTest, GoesOnWhenAFullDiskHasRoomAgain) {
  Node node;
  Must(node.Open());
  Records acknowledged = {{Must(node.log->Append("a")), "a"}};
  node.disk.FillAfter(0);
  const std::string record(1000, 'b');
  while (const Result<LogIndex> index = node.log->Append(record)) acknowledged[*index] = record;
  EXPECT_THAT(node.log->Append(record), FailsWith(ErrorKind::kIo, "No space left"));
  EXPECT_THAT(node.log->Restart("c"), FailsWith(ErrorKind::kIo, "No space left"));
  node.disk.GiveRoom();
  acknowledged[Must(node.log->Append("d"))] = "d";
  node.disk.Crash();
  EXPECT_EQ(Must(node.Open()), acknowledged);
}

TEST(WriteAheadLogTest, KeepsLittleRoomWhileOpenAndNoneOnceClosed) {
  Node node;
  Must(node.Open());
  for (const size_t size : {10, 3 << 20, 10}) {
    Must(node.log->Append(std::string(size, 'a')));
    EXPECT_LE(Must(node.disk.ReadFile(kFile)).size(),
              node.log->bytes() + std::max<uint64_t>(node.log->bytes() / 8, 64 << 10));
  }
  const uint64_t bytes = node.log->bytes();
  node.log.reset();
  EXPECT_EQ(Must(node.disk.ReadFile(kFile)).size(), bytes);
}

TEST(WriteAheadLogTest, ThreadsGetTheIndexesThatReplayGives) {
  constexpr int kThreads = 8;
  constexpr int kRecordsEach = 300;
  Node node;
  Must(node.Open());
  std::mutex mutex;
  Records acknowledged;
  LogIndex last_restart = 0;
  std::vector<std::jthread> threads(kThreads);
  for (int id = 0; std::jthread& thread : threads) {
    thread = std::jthread([&, id = id++] {
      for (int i = 0; i < kRecordsEach; ++i) {
        const std::string record = std::format("{}.{}", id, i);
        const bool restarts = i < 100 && i % 9 == 0;
        const LogIndex index = Must(restarts ? node.log->Restart(record) : node.log->Append(record));
        if (i % 50 == 0) {
          EXPECT_FALSE(Must(node.Replay()).empty());
        }
        const std::scoped_lock lock(mutex);
        acknowledged[index] = record;
        if (restarts) last_restart = std::max(last_restart, index);
      }
    });
  }
  threads.clear();
  node.disk.Crash();
  EXPECT_EQ(acknowledged.size(), kThreads * kRecordsEach);
  acknowledged.erase(acknowledged.begin(), acknowledged.find(last_restart));
  EXPECT_EQ(Must(node.Open()), acknowledged);
}

}  // namespace
}  // namespace lechwe
