#include "engine/maintenance.h"

#include <algorithm>

#include "base/time_units.h"
#include "engine/redefine.h"
#include "engine/revise.h"

namespace lechwe {
namespace {

constexpr int64_t kPeriodMicros = kMicrosPerSecond;
constexpr int64_t kRestAfterFailureMicros = 10 * kMicrosPerSecond;

// Writes wait in memory no longer than this, nor than the table's history, which only files can forget.
constexpr int64_t kMaxUnflushedMicros = kMicrosPerMinute;

// A cut copies the writes that are not flushed, so it waits until they are a small part of the log.
constexpr uint64_t kLogBytesPerUnflushedByte = 4;
constexpr uint64_t kBusyLogBytes = 16 << 20;
constexpr uint64_t kIdleLogBytes = 64 << 10;

// Smaller outputs would only be merged again.
constexpr uint64_t kLeastOutputBytes = kSmallMergeBytes;

// So few are quicker to replay than to flush, and a process for each write would leave a file for each.
constexpr uint64_t kBytesLeftAtClose = 256 << 10;
constexpr int64_t kClosingMicros = kMicrosPerSecond;

constexpr int64_t kRecoverableMicros = kMicrosPerDay;

// Goes on after a failure, so that one damaged table does not stop the upkeep of the rest.
Status ForEachTable(Journal& journal, const std::function<Status(const Table&)>& task) {
  Status outcome;
  for (std::shared_ptr<const Table>& table : journal.present().Pin()->AllTables()) {
    const Status done = task(*std::exchange(table, nullptr));
    if (outcome) outcome = done;
  }
  return outcome;
}

Status FirstFailure(std::initializer_list<Status> outcomes) {
  const auto* failed = std::ranges::find(outcomes, false, &Status::has_value);
  return failed != outcomes.end() ? *failed : Status();
}

}  // namespace

Maintenance::Maintenance(Journal& journal, const DatabaseOptions& options)
    : journal_(journal),
      options_(options),
      compactor_(journal, std::clamp(options.load_buffer_bytes / 4, kLeastOutputBytes, kSegmentBytes)) {
  if (options.read_only) return;
  // Before anybody can look for today's partition. If that fails, the background tries again.
  std::ignore = ForEachTable(journal_, std::bind_front(RollTable, std::ref(journal_)));
  tidier_ = Repeat(&Maintenance::Tidy);
  merger_ = Repeat(&Maintenance::Compact);
  head_writer_ = Repeat(&Maintenance::TendHeads);
}

std::unique_ptr<Ticker> Maintenance::Repeat(Status (Maintenance::*task)()) {
  const Environment& environment = journal_.environment();
  return environment.executor.Repeat(
      kPeriodMicros, [this, task, &clock = environment.clock, rests_until = int64_t{0}]() mutable {
        if (clock.SteadyMicros() < rests_until) return;
        if (!(this->*task)()) rests_until = clock.SteadyMicros() + kRestAfterFailureMicros;
      });
}

void Maintenance::Stop() {
  stop_.request_stop();
  const std::scoped_lock lock(tickers_mutex_);
  tidier_.reset();
  merger_.reset();
  head_writer_.reset();
}

Status Maintenance::MakeRoom() {
  if (journal_.unflushed_bytes() < options_.rowset_bytes / 2) return {};
  if (const std::scoped_lock lock(tickers_mutex_); tidier_) tidier_->Wake();
  return FlushDownTo(options_.rowset_bytes);
}

Status Maintenance::FlushDownTo(uint64_t bytes) {
  while (journal_.unflushed_bytes() > bytes) {
    const std::scoped_lock flushing(flush_mutex_);
    if (journal_.unflushed_bytes() <= bytes) break;
    std::shared_ptr<TableCore> fullest;
    uint64_t most = 0;
    for (const auto& table : journal_.present().Pin()->AllTables()) {
      for (const auto& tablet : table->tablets()) {
        if (tablet->memory().bytes() <= most) continue;
        most = tablet->memory().bytes();
        fullest = table->core();
      }
    }
    if (!fullest) break;
    // Tablets that take few writes are left to fill, and make larger files.
    TRY(FlushTablets(journal_, *fullest,
                     [most](const TabletState& tablet) { return tablet.memory().bytes() >= most / 2; }));
  }
  return {};
}

Status Maintenance::FlushOldWrites() {
  return ForEachTable(journal_, [this](const Table& table) {
    const int64_t age = std::clamp(HistoryMicros(table.definition()), kPeriodMicros, kMaxUnflushedMicros);
    const auto is_old =
        [limit = TimestampAt(journal_.environment().clock.NowMicros() - age)](const TabletState& tablet) {
          return tablet.memory().size() > 0 && tablet.memory()[0].time <= limit;
        };
    const bool is_due =
        std::ranges::any_of(table.tablets(), [&](const auto& tablet) { return is_old(*tablet); });
    return is_due ? FlushTablets(journal_, *table.core(), is_old) : Status();
  });
}

Status Maintenance::FlushAll() {
  return ForEachTable(journal_, [this](const Table& table) {
    return table.UnflushedBytes() > 0 ? FlushTable(journal_, *table.core()) : Status();
  });
}

Status Maintenance::CutLogIfDue() {
  if (TRY(journal_.TakeTurn()).log_bytes() > 2 * options_.rowset_bytes + kBusyLogBytes) TRY(FlushAll());
  Journal::Turn turn = TRY(journal_.TakeTurn());
  const uint64_t unflushed = journal_.unflushed_bytes();
  const uint64_t limit =
      unflushed == 0 ? kIdleLogBytes : (kLogBytesPerUnflushedByte * unflushed) + kBusyLogBytes;
  return turn.log_bytes() > limit ? turn.CutLog() : Status();
}

Status Maintenance::Tidy() {
  return FirstFailure({FlushDownTo(options_.rowset_bytes / 2), FlushOldWrites(), Vacuum(), CutLogIfDue()});
}

Status Maintenance::Compact() {
  while (options_.compacts_by_itself && !stop_.stop_requested() &&
         TRY(compactor_.RunMostNeeded(false, stop_.get_token()))) {
  }
  return {};
}

Status Maintenance::PurgeDrops() {
  const auto count_expired = [limit = TimestampAt(journal_.TrustedMicros() - kRecoverableMicros)](
                                 const Snapshot& snapshot) -> uint64_t {
    return std::ranges::upper_bound(snapshot.dropped, limit, {}, &Dropped::time) - snapshot.dropped.begin();
  };
  if (count_expired(*journal_.present().Pin()) == 0) return {};
  Journal::Turn turn = TRY(journal_.TakeTurn());
  return turn.Record(record::Purge{count_expired(turn.snapshot())});
}

Status Maintenance::Vacuum() {
  const Status reviewed = ForEachTable(journal_, [this](const Table& table) {
    return FirstFailure({RollTable(journal_, table), ReviewTable(journal_, table)});
  });
  return FirstFailure({reviewed, PurgeDrops(), journal_.CollectGarbage()});
}

Status Maintenance::Maintain() { return FirstFailure({Tidy(), Compact(), Vacuum(), TendHeads()}); }

Status Maintenance::Close() {
  const bool is_first_close = !stop_.stop_requested();
  Stop();
  if (options_.read_only || !is_first_close) return journal_.Close();
  Clock& clock = journal_.environment().clock;
  const int64_t deadline = clock.SteadyMicros() + kClosingMicros;
  // None of this is needed to keep a change, so its failure is not the caller's.
  std::ignore = journal_.unflushed_bytes() > kBytesLeftAtClose ? FlushAll() : FlushOldWrites();
  std::ignore = Vacuum();
  while (options_.compacts_by_itself && clock.SteadyMicros() < deadline &&
         compactor_.RunMostNeeded(true, {}).value_or(false)) {
  }
  std::ignore = journal_.CollectGarbage();
  return journal_.Close();
}

}  // namespace lechwe
