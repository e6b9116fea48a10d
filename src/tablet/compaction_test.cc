#include "tablet/compaction.h"

#include <random>

#include "base/simulated_environment.h"
#include "base/testing.h"
#include "schema/key_encoding.h"
#include "store/directory_store.h"
#include "tablet/flush.h"

namespace lechwe {
namespace {

// A tablet (id, the time at which the row was written), and what it held at each time. Its compactions have
// small outputs, which through a Database would take tens of megabytes of rows.
class CompactionTest : public testing::Test {
 protected:
  using Times = std::vector<int64_t>;  // By id. Zero for no row.

  static constexpr size_t kIds = 40'000;
  static constexpr uint64_t kOutputBytes = 100'000;

  static Schema MakeSchema() {
    Schema schema{.model = KeyModel::kPrimary};
    schema.key = {schema.AddColumn({.name = "id", .type = {TypeKind::kBigInt}, .nullable = false})};
    schema.AddColumn({.name = "time", .type = {TypeKind::kBigInt}, .nullable = false});
    return schema;
  }

  DataWriter Writer() { return {tablet_->folder(), 1, /*horizon=*/0, machine_.get().random}; }
  const std::vector<LiveSegment>& segments() const { return Must(state_->version())->segments; }

  void Publish(const std::function<Status(NextVersion&)>& change) {
    NextVersion next = Must(NextVersion::Begin(state_, Writer()));
    Must(change(next));
    const Publication publication = Must(std::move(next).Write());
    for (const auto& object : publication.version->Objects()) object->Keep();
    state_ = state_->WithVersion(publication.ref, nullptr);
  }

  void WriteAndFlush() {
    const KeyEncoder encoder(layout_->schema(), layout_->schema().key);
    for (int commit = 0; commit < 2; ++commit) {
      const auto time = static_cast<int64_t>(past_.size());
      Times times = past_.back();
      std::string outcomes;
      for (size_t id = rng_() % 8; id < kIds; id += 1 + (rng_() % 8)) {
        const std::vector<Value> values = {Int128{id}, Int128{time}};
        std::string key;
        encoder.EncodeValues(std::span(values).first(1), key);
        Buffer row;
        times[id] = rng_() % 4 == 0 ? 0 : time;
        if (times[id] != 0) layout_->Pack(values, row);
        Outcome{key, row.view()}.AppendTo(outcomes);
      }
      state_->memory_to_add_to().Add({past_.size(), std::make_shared<const std::string>(outcomes)});
      past_.push_back(std::move(times));
    }
    Publish(AddFlush);
  }

  void ExpectEveryTime() const {
    for (Timestamp time = 0; time < past_.size(); ++time) {
      Times found(kIds);
      const SharedSegments seen = Must(state_->Read(time));
      for (const LiveSegment& segment : *seen) {
        if (segment.live_rows == 0) continue;
        const RowBatch rows = Must(ReadRows(layout_->schema(), segment));
        for (size_t row = 0; row < rows[0].size(); ++row) {
          found[rows[0].At<int64_t>(row)] += rows[1].At<int64_t>(row);
        }
      }
      ASSERT_TRUE(found == past_[time]) << "at " << time;
    }
  }

  SimulatedEnvironment machine_{1};
  std::mt19937_64 rng_{1};
  DirectoryStore store_{machine_.disk(), "store"};
  MemoryCache cache_{1 << 26};
  Volume volume_{store_, cache_};
  const std::shared_ptr<const RowLayout> layout_ = std::make_shared<RowLayout>(MakeSchema());
  const std::shared_ptr<Tablet> tablet_ =
      std::make_shared<Tablet>(std::make_shared<Folder>(volume_, "p/"), 1);
  std::shared_ptr<const TabletState> state_ =
      std::make_shared<TabletState>(tablet_, Must(tablet_->Create()), layout_);
  std::vector<Times> past_{Times(kIds)};
};

TEST_F(CompactionTest, OutputsAreDisjointAndTakeOverWhatWasFlushedMeanwhile) {
  for (int round = 0; round < 2; ++round) {
    for (int flush = 0; flush < 3; ++flush) WriteAndFlush();
    Compaction compaction(state_, segments(), Writer(), kOutputBytes);
    Must(compaction.Run({}));
    WriteAndFlush();
    Publish([&](NextVersion& next) { return std::move(compaction).ApplyTo(next); });
    ExpectEveryTime();

    const std::span outputs = std::span(segments()).first(segments().size() - 1);
    ASSERT_GE(outputs.size(), 3);
    std::string previous;
    for (const LiveSegment& output : outputs) {
      const KeyIndex keys = Must(output.file->Open())->footer().key_index.value_or(KeyIndex());
      EXPECT_LT(previous, keys.first_keys.at(0));
      previous = keys.last_key;
    }
  }
}

TEST_F(CompactionTest, AStopCancelsIt) {
  WriteAndFlush();
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THAT(Compaction(state_, segments(), Writer(), kOutputBytes).Run(stop.get_token()),
              FailsWith(ErrorKind::kCancelled, "closed"));
}

}  // namespace
}  // namespace lechwe
