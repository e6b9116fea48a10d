#include "driver.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

namespace kv {
namespace {

using Clock = std::chrono::steady_clock;

// A flag costs a loop less than reading the clock does.
class Deadline {
 public:
  explicit Deadline(double seconds)
      : timer_([this, seconds] {
          std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
          has_passed_ = true;
        }) {}

  bool has_passed() const { return has_passed_.load(std::memory_order_relaxed); }

 private:
  alignas(64) std::atomic<bool> has_passed_ = false;
  std::jthread timer_;
};

}  // namespace

Measure Driver::Time(int threads, const auto& work) {
  while (std::ssize(sessions_) < threads) sessions_.push_back(engine_->Connect());
  std::atomic<int64_t> operations = 0;
  const Clock::time_point start = Clock::now();
  std::vector<std::jthread> workers;
  for (int thread = 0; thread < threads; ++thread) {
    workers.emplace_back([&, thread] { operations += work(thread, *sessions_[thread]); });
  }
  workers.clear();
  const std::chrono::duration<double> elapsed = Clock::now() - start;
  ++workloads_run_;
  return {operations, elapsed.count()};
}

Chooser Driver::ChooserFor(const Pace& pace, int thread) const {
  return {shape_.rows, pace.is_zipfian, workloads_run_ << 32 | thread};
}

Measure Driver::Load() {
  return Time(1, [&](int, Session& session) {
    session.Load();
    return shape_.rows;
  });
}

Measure Driver::Warm(int64_t stride, int threads) {
  return Time(threads, [&](int, Session& session) {
    Row row;
    Checksum unused;
    int64_t gets = 0;
    for (; gets * stride < shape_.rows; ++gets) {
      shape_.MakeKey(gets * stride, row);
      session.Get(row, unused);
    }
    return gets;
  });
}

Measure Driver::Read(Reading reading, const Pace& pace) {
  struct Outcome {
    Chooser chooser;  // As it began.
    int64_t choices = 0;
    uint64_t checksum = 0;
  };
  std::vector<Outcome> outcomes;
  for (int thread = 0; thread < pace.threads; ++thread) outcomes.push_back({ChooserFor(pace, thread)});

  const Deadline deadline(pace.seconds);
  const Measure measure = Time(pace.threads, [&](int thread, Session& session) {
    std::vector<Row> keys(reading == Reading::kMultiGet ? kMultiGetRows : 1);
    Chooser chooser = outcomes[thread].chooser;
    Checksum checksum;
    int64_t choices = 0;
    do {
      for (Row& key : keys) shape_.MakeKey(chooser.Next(), key);
      if (reading == Reading::kGet) session.Get(keys[0], checksum);
      if (reading == Reading::kMultiGet) session.MultiGet(keys, checksum);
      if (reading == Reading::kScan) session.Scan(keys[0], checksum);
      choices += std::ssize(keys);
    } while (!deadline.has_passed());
    outcomes[thread].checksum = checksum.value();
    return outcomes[thread].choices = choices;
  });

  for (const auto& [chooser, choices, checksum] : outcomes) {
    if (checksum != ExpectedChecksum(chooser, choices, reading == Reading::kScan ? kScanRows : 1)) {
      Abandon("ANSWERS DIFFER: the rows that were read are not those that were written");
    }
  }
  return measure;
}

uint64_t Driver::ExpectedChecksum(Chooser chooser, int64_t choices, int64_t rows_each) const {
  Checksum checksum;
  Row whole;
  Row patch;
  for (int64_t choice = 0; choice < choices; ++choice) {
    const int64_t first = chooser.Next();
    for (int64_t number = first; number < std::min(first + rows_each, shape_.rows); ++number) {
      const Versions versions = versions_[number];
      const bool has_patch = versions.patch != versions.whole;
      shape_.MakeRow(number, versions.whole, whole);
      if (has_patch) shape_.MakeRow(number, versions.patch, patch);
      for (size_t at = 0; const Column& column : shape_.columns) {
        checksum.Add(column, (has_patch && column.is_patched ? patch : whole).cells[at++]);
      }
      checksum.EndRow();
    }
  }
  return checksum.value();
}

Measure Driver::Write(Change change, const Pace& pace) {
  const Deadline deadline(pace.seconds);
  return Time(pace.threads, [&](int thread, Session& session) {
    std::vector<Row> rows(pace.batch);
    Chooser chooser = ChooserFor(pace, thread);
    // One for a whole commit, so that it does not matter which of two rows with one key an engine keeps.
    auto version = static_cast<uint16_t>(Dice(workloads_run_).Next());
    int64_t written = 0;
    do {
      ++version;
      for (Row& row : rows) {
        // Threads write different rows, or the driver would not know whose write came last.
        int64_t number = chooser.Next();
        while (pace.threads > 1 && number % pace.threads != thread) number = chooser.Next();
        shape_.MakeRow(number, version, row);
        versions_[number].patch = version;
        if (IsWhole(change)) versions_[number].whole = version;
      }
      session.Write(change, rows);
      written += pace.batch;
    } while (!deadline.has_passed());
    return written;
  });
}

}  // namespace kv
