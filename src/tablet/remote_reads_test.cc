#include <deque>

#include "base/parallel.h"
#include "base/simulated_environment.h"
#include "base/system_environment.h"
#include "base/testing.h"
#include "schema/key_encoding.h"
#include "schema/packed_row.h"
#include "store/cached_store.h"
#include "store/disk_cache.h"
#include "store/simulated_bucket.h"
#include "tablet/cache_fill.h"
#include "tablet/data_writer.h"
#include "tablet/read_ahead.h"
#include "tablet/row_finder.h"
#include "tablet/segment_rows.h"

namespace lechwe {
namespace {

// Counts round trips in sequence, on one thread: its tasks run while the caller's own request is under way.
class RoundTrips final : public Executor {
 public:
  void Submit(std::move_only_function<void()> task) override { tasks_.push_back(std::move(task)); }
  std::unique_ptr<Ticker> Repeat(int64_t /*period*/, std::function<void()> /*task*/) override {
    return nullptr;
  }

  void OnRequest() {
    if (is_running_) return;
    ++count_;
    RunTasks();
  }
  int Take() {
    RunTasks();
    return std::exchange(count_, 0);
  }

 private:
  void RunTasks() {
    is_running_ = true;
    for (; !tasks_.empty(); tasks_.pop_front()) tasks_.front()();
    is_running_ = false;
  }

  std::deque<std::move_only_function<void()>> tasks_;
  bool is_running_ = false;
  int count_ = 0;
};

// Segments whose keys interleave, with columns that do not compress.
class RemoteReadsTest : public testing::Test {
 protected:
  static constexpr int64_t kSegments = 3;
  static constexpr int64_t kRows = 100'000;  // In each.
  static constexpr size_t kColumns = 4;
  static constexpr uint64_t kRoomy = 1 << 28;

  // One run of a program.
  struct Process {
    Process(const Environment& environment, Bucket& bucket, uint64_t memory_bytes, uint64_t disk_bytes)
        : disk(DiskCache::Open(environment, "cache", disk_bytes)),
          store(CachedStore::Make(environment, bucket, disk.get())),
          memory(memory_bytes) {}

    std::unique_ptr<DiskCache> disk;
    std::unique_ptr<CachedStore> store;
    MemoryCache memory;
    Volume volume{*store, memory};
    std::shared_ptr<Folder> folder = std::make_shared<Folder>(volume, "t/");
    std::vector<LiveSegment> segments;
  };

  ~RemoteReadsTest() override { trips_.Take(); }

  static int64_t ValueOf(int64_t key, size_t column) {
    return column == 0 ? key : static_cast<int64_t>(Hash(key + static_cast<int64_t>(column << 40)) >> 8);
  }

  void Write(bool is_sorted_by_key = true, bool is_cached = true) {
    for (size_t i = 0; i < kColumns; ++i) schema_.AddColumn({.type = {TypeKind::kBigInt}, .nullable = false});
    schema_.key = {id(0)};
    if (!is_sorted_by_key) schema_.order_by = {id(1)};
    Restart(kRoomy, kRoomy);
    if (!is_cached) process_->store->SetUncached({"t/"});
    const DataWriter writer(process_->folder, 1, 0, machine_.get().random);
    for (int64_t segment = 0; segment < kSegments; ++segment) {
      std::vector<RowBatch> batches;
      for (size_t column = 0; Column& values : batches.emplace_back(schema_.EmptyBatch())) {
        auto* out = values.Extend<int64_t>(kRows);
        for (int64_t row = 0; row < kRows; ++row) out[row] = ValueOf((row * kSegments) + segment, column);
        ++column;
      }
      const auto file = Must(writer.WriteSegment(schema_, std::move(batches), {})).rows;
      file->object()->Keep();
      refs_.push_back(file->ref());
    }
  }

  void Restart(uint64_t memory_bytes, uint64_t disk_bytes, Executor* executor = nullptr) {
    trips_.Take();
    process_.reset();
    const Environment& simulated = machine_.get();
    process_.emplace(Environment{simulated.clock, executor != nullptr ? *executor : trips_, simulated.random,
                                 simulated.disk},
                     *bucket_, memory_bytes, disk_bytes);
    for (const SegmentRef& ref : refs_) {
      process_->segments.push_back(LiveSegment::Whole(SegmentFile::Stored(process_->folder, ref)));
    }
  }

  ColumnId id(size_t column) const { return schema_.columns[column].id; }

  std::vector<Morsel> Morsels(size_t pages) {
    Must(OpenTogether(process_->segments));
    std::vector<Morsel> morsels;
    for (const LiveSegment& segment : process_->segments) {
      const SegmentReader* reader = Must(segment.file->Open());
      const size_t end = reader->footer().page_count();
      for (size_t page = 0; page < end; page += pages) {
        morsels.push_back({&segment, reader, page, std::min(page + pages, end)});
      }
    }
    return morsels;
  }

  // The number of rows, each of which is tested.
  Result<size_t> Scan(const std::vector<Predicate>& predicates = {}, Executor* threads = nullptr) {
    const std::vector<Morsel> morsels = Morsels(3);
    const std::vector columns = {id(0), id(2)};
    const auto read_ahead = ReadAhead::For(schema_, columns, predicates, morsels);
    std::atomic<size_t> count = 0;
    TRY(RunInParallel(threads != nullptr ? *threads : machine_.get().executor, morsels.size(),
                      [&](size_t i) -> Status {
                        Scanner scanner(schema_, columns, predicates);
                        scanner.ReadThrough(read_ahead);
                        TRY(scanner.Start(morsels[i]));
                        while (TRY(scanner.Next())) {
                          const RowBatch rows = scanner.batch().ToRows();
                          for (size_t row = 0; row < rows[0].size(); ++row) {
                            CHECK(rows[1].At<int64_t>(row) == ValueOf(rows[0].At<int64_t>(row), 2));
                          }
                          count += rows[0].size();
                        }
                        return {};
                      }));
    return count.load();
  }

  void Get(int64_t key, bool reads_row = true) {
    const auto layout = std::make_shared<RowLayout>(schema_);
    const RowFinder finder = Must(RowFinder::Open(process_->segments, layout));
    std::string encoded;
    KeyEncoder(schema_, schema_.key).EncodeValues(std::vector<Value>{Int128{key}}, encoded);
    const std::optional<RowFinder::Location> location = Must(finder.Find(encoded, Hash(encoded)));
    CHECK(location.has_value());
    if (!reads_row) return;
    Buffer row;
    Must(finder.ReadRow(*location, row));
    for (size_t i = 0; i < kColumns; ++i) EXPECT_EQ(layout->At<int64_t>(row.data(), i), ValueOf(key, i));
  }

  // Since the last call.
  RequestCounts TakeCounts() {
    trips_.Take();
    const RequestCounts before = std::exchange(counts_, bucket_->counts());
    return {.gets = counts_.gets - before.gets, .bytes_read = counts_.bytes_read - before.bytes_read};
  }

  SystemEnvironment system_{4};
  SimulatedEnvironment machine_{1};
  RoundTrips trips_;
  bool counts_trips_ = true;
  std::function<void()> during_request_;
  std::atomic<bool> is_down_ = false;
  SimulatedCloud cloud_;
  const std::unique_ptr<Bucket> bucket_ = Must(cloud_.Opener([this](auto /*request*/, const auto& /*name*/) {
    if (during_request_) during_request_();
    if (counts_trips_) trips_.OnRequest();
    return is_down_ ? SimulatedCloud::Fate::kRefused : SimulatedCloud::Fate::kServed;
  })("s3://b", {}));
  RequestCounts counts_;
  Schema schema_{.model = KeyModel::kPrimary};
  std::vector<SegmentRef> refs_;
  std::optional<Process> process_;
};

TEST_F(RemoteReadsTest, WhatWasWrittenOrReadNeedsNoRequestAfterARestart) {
  Write();
  for (const uint64_t memory_bytes : {kRoomy, uint64_t{0}}) {
    Restart(memory_bytes, kRoomy);
    EXPECT_EQ(Must(Scan()), kSegments * kRows);
    Get(123'456);
    EXPECT_EQ(TakeCounts().gets, 0);
  }
  Restart(kRoomy, 0);
  Restart(kRoomy, kRoomy);
  Must(Scan());
  EXPECT_GT(TakeCounts().gets, 0);
  Restart(kRoomy, kRoomy);
  is_down_ = true;
  EXPECT_EQ(Must(Scan()), kSegments * kRows);
  EXPECT_THAT(ReadRows(schema_, process_->segments[0]), FailsWith(ErrorKind::kIo, ".dat"));
}

TEST_F(RemoteReadsTest, AColdScanReadsItsOwnChunksOnceInFewRoundTrips) {
  Write();
  Restart(kRoomy, 0);
  EXPECT_EQ(Must(Scan()), kSegments * kRows);
  EXPECT_LE(trips_.Take(), 3);
  const RequestCounts whole = TakeCounts();
  EXPECT_LE(whole.gets, 3 * kSegments);
  EXPECT_LT(whole.bytes_read, kSegments * kRows * 8);
  Must(Scan());
  EXPECT_EQ(TakeCounts().gets, 0);

  Restart(kRoomy, 0);
  EXPECT_EQ(Must(Scan({Predicate::Range(id(0), {Int128{10}}, {Int128{19}})})), 10);
  EXPECT_LT(TakeCounts().bytes_read, whole.bytes_read / 3);
}

TEST_F(RemoteReadsTest, AScanThatStopsEarlyHasReadLittleAhead) {
  Write();
  Restart(kRoomy, 0);
  const std::vector<Morsel> morsels = Morsels(1);
  TakeCounts();
  Scanner scanner(schema_, {id(2)}, {});
  scanner.ReadThrough(ReadAhead::For(schema_, {id(2)}, {}, morsels, /*most_bytes=*/2 << 20));
  Must(scanner.Start(morsels.front()));
  ASSERT_TRUE(Must(scanner.Next()));
  EXPECT_LT(TakeCounts().bytes_read, kSegments * kRows * 2);
}

TEST_F(RemoteReadsTest, ACompactionsInputIsReadAhead) {
  Write();
  Restart(kRoomy, 0);
  EXPECT_EQ(Must(ReadRows(schema_, process_->segments[0])).front().size(), kRows);
  EXPECT_LE(trips_.Take(), 3);
}

TEST_F(RemoteReadsTest, AColdGetTakesThreeRoundTrips) {
  Write(/*is_sorted_by_key=*/false);
  for (const uint64_t memory_bytes : {kRoomy, uint64_t{0}}) {
    Restart(memory_bytes, 0);
    Get(150'000);  // In the oldest segment, which is asked last.
    EXPECT_EQ(trips_.Take(), 3);
  }
}

TEST_F(RemoteReadsTest, AnUncachedTableFindsKeysWithoutTheBucket) {
  Write(/*is_sorted_by_key=*/true, /*is_cached=*/false);
  Restart(kRoomy, kRoomy);
  for (int64_t key = 0; key < kSegments * kRows; key += 10'007) Get(key, /*reads_row=*/false);
  EXPECT_EQ(TakeCounts().gets, 0);
  Get(5);
  EXPECT_EQ(trips_.Take(), 1);
}

TEST_F(RemoteReadsTest, AFillServesScansAndKeysAndFetchesNothingTwice) {
  Write(/*is_sorted_by_key=*/false);
  Restart(kRoomy, 0);
  Restart(kRoomy, kRoomy);
  CacheFill fill([] { return Status(); });
  Must(fill.Add(schema_, {id(0), id(2)}, {}, Morsels(100)));
  EXPECT_EQ(fill.bytes_found(), 0);
  TakeCounts();
  Must(fill.Add(schema_, {id(0), id(2)}, {}, Morsels(100)));
  EXPECT_EQ(fill.bytes_found(), fill.bytes_stored());
  Must(Scan());
  Get(77, /*reads_row=*/false);
  EXPECT_EQ(TakeCounts().gets, 0);
}

TEST_F(RemoteReadsTest, AFillCountsOnlyWhatTheCacheTook) {
  Write();
  Restart(kRoomy, 1024);
  CacheFill fill([] { return Status(); });
  Must(fill.Add(schema_, {id(2)}, {}, Morsels(100)));
  EXPECT_EQ(fill.bytes_stored(), 0);
}

TEST_F(RemoteReadsTest, AGetThatWaitsForTheBucketKeepsNoEvictedBlockAlive) {
  Write();
  Restart(1 << 20, 0);
  const MemoryCache::Object other(process_->memory, 2);
  int requests = 0;
  during_request_ = [&] {
    ++requests;
    std::weak_ptr<const Buffer> first;
    for (size_t block = 0; block < 2; ++block) {
      const auto bytes = std::make_shared<const Buffer>(std::string(1'000'000, 'x'));
      if (block == 0) first = bytes;
      other.Insert(block, bytes);
    }
    EXPECT_TRUE(first.expired());
  };
  Get(150'000);
  trips_.Take();
  EXPECT_GT(requests, kSegments);
}

TEST_F(RemoteReadsTest, DamageInTheBucketFailsAScanAndDoesNotOutlastItsRepair) {
  Write();
  Restart(kRoomy, 0);
  Restart(kRoomy, kRoomy);
  const uint64_t offset = Morsels(1).front().reader->footer().columns[2].chunks[1].offset;
  const std::string name = "s3://b/t/" + refs_[0].name;
  const std::string sound = cloud_.Objects().at(name);
  std::string damaged = sound;
  damaged[offset] ^= 1;
  cloud_.Put(name, damaged);
  EXPECT_THAT(Scan(), FailsWith(ErrorKind::kCorrupt, name));
  cloud_.Put(name, sound);
  EXPECT_EQ(Must(Scan()), kSegments * kRows);
}

TEST_F(RemoteReadsTest, ThreadsShareAScanWhateverTheCachesHold) {
  Write();
  counts_trips_ = false;
  Executor& threads = system_.get().executor;
  for (const uint64_t memory_bytes : {uint64_t{0}, uint64_t{1} << 20, kRoomy}) {
    for (const uint64_t disk_bytes : {uint64_t{0}, uint64_t{1} << 20, kRoomy}) {
      Restart(memory_bytes, disk_bytes, &threads);
      for (int pass = 0; pass < 2; ++pass) EXPECT_EQ(Must(Scan({}, &threads)), kSegments * kRows);
    }
  }
}

}  // namespace
}  // namespace lechwe
