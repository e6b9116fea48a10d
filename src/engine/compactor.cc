#include "engine/compactor.h"

#include <ranges>

#include "base/time_units.h"
#include "engine/revise.h"
#include "tablet/compaction.h"

namespace lechwe {
namespace {

constexpr int64_t kIdleAfterMicros = 5 * kMicrosPerSecond;
constexpr size_t kRememberedCompactions = 100;

}  // namespace

Occasion Compactor::OccasionFor(const Table& table, bool is_closing) const {
  if (is_closing) return Occasion::kClosing;
  const int64_t quiet = journal_.environment().clock.NowMicros() - MicrosOf(table.core()->last_write);
  return quiet < kIdleAfterMicros ? Occasion::kBusy : Occasion::kIdle;
}

Result<Compactor::Job> Compactor::ChooseJob(bool is_closing) {
  Job best;
  decltype(examined_) examined;
  for (const std::shared_ptr<const Table>& table : journal_.present().Pin()->AllTables()) {
    const Occasion occasion = OccasionFor(*table, is_closing);
    for (const auto [number, tablet] : std::views::enumerate(table->tablets())) {
      if (!tablet->has_read_version()) continue;
      const Id id = tablet->tablet()->id();
      const std::pair state(tablet->version_ref().number, occasion);
      if (const auto known = examined_.find(id); known == examined_.end() || known->second != state) {
        const TabletVersion& version = *TRY(tablet->version());
        // A damaged file must not keep the other tablets from their turn. Reads and `lechwe check` report it.
        auto inputs =
            ChooseCompaction(table->definition().schema, version, occasion, file_bytes_).value_or({});
        if (!inputs.empty()) {
          const double score = CompactionScore(version);
          if (score > best.score) best = {table, static_cast<size_t>(number), std::move(inputs), score};
          continue;
        }
      }
      examined.emplace(id, state);
    }
  }
  examined_ = std::move(examined);
  return best;
}

Result<bool> Compactor::RunMostNeeded(bool is_closing, const std::stop_token& stop) {
  const std::scoped_lock running(running_mutex_);
  Job job = TRY(ChooseJob(is_closing));
  if (!job.table) return false;
  const TabletState& tablet = *job.table->tablets()[job.tablet];
  const Id id = tablet.tablet()->id();
  const std::pair state(tablet.version_ref().number, OccasionFor(*job.table, is_closing));
  const Status done = Run(std::move(job), stop);
  if (!done && done.error().kind == ErrorKind::kCorrupt) examined_[id] = state;
  return done.transform([] { return true; });
}

Status Compactor::RunFull(const TableCore& core, std::span<const std::string> partitions) {
  const std::scoped_lock running(running_mutex_);
  const std::shared_ptr<const Table> table = TRY(LatestTable(journal_, core));
  if (!table) return {};
  const std::vector<size_t> named = TRY(FindPartitions(table->definition(), partitions));
  for (size_t number = 0; number < table->tablets().size(); ++number) {
    if (!named.empty() && !std::ranges::binary_search(named, number / table->definition().buckets)) continue;
    const TabletVersion& version = *TRY(table->tablets()[number]->version());
    auto groups = TRY(ChooseFullCompaction(table->definition().schema, version));
    for (std::vector<LiveSegment>& inputs : groups) {
      TRY(Run({table, number, std::move(inputs), CompactionScore(version)}, {}));
    }
  }
  return {};
}

Status Compactor::Run(Job job, const std::stop_token& stop) {
  const Environment& environment = journal_.environment();
  const TableDefinition& definition = job.table->definition();
  const std::shared_ptr<TableCore> core = job.table->core();
  const TabletState& tablet = *job.table->tablets()[job.tablet];
  const Id id = tablet.tablet()->id();
  CompactionStatus status{.database = core->database,
                          .table = definition.name,
                          .partition = definition.partitions[job.tablet / definition.buckets].name,
                          .tablet = id,
                          .transaction = TRY(journal_.NewId()),
                          .start_micros = environment.clock.NowMicros(),
                          .score = job.score,
                          .input_segments = job.inputs.size()};
  for (const LiveSegment& input : job.inputs) status.input_bytes += input.file->ref().footer.file_size;
  const Timestamp horizon = journal_.Horizon(definition);
  Compaction compaction(
      tablet.WithoutWrites(tablet.layout()), std::move(job.inputs),
      DataWriter(tablet.tablet()->folder(), status.transaction, horizon, environment.random), file_bytes_);
  // The table holds memory rowsets, which may be flushed long before this ends.
  job.table.reset();
  {
    const std::scoped_lock lock(history_mutex_);
    if (history_.size() == kRememberedCompactions) history_.pop_front();
    history_.push_back(std::move(status));
  }
  const Status done = compaction.Run(stop).and_then([&] {
    return Revise(
        journal_, *core, [id](const TabletState& state) { return state.tablet()->id() == id; },
        [&](NextVersion& next) { return std::move(compaction).ApplyTo(next); }, horizon);
  });
  const std::scoped_lock lock(history_mutex_);
  history_.back().finish_micros = environment.clock.NowMicros();
  if (!done) history_.back().error = done.error().message;
  return done;
}

std::vector<CompactionStatus> Compactor::History() const {
  const std::scoped_lock lock(history_mutex_);
  return {std::from_range, history_};
}

}  // namespace lechwe
