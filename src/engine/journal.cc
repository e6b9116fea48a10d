#include "engine/journal.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/time_units.h"
#include "base/uuid.h"
#include "catalog/table_properties.h"
#include "engine/head.h"
#include "engine/staged_load.h"
#include "engine/sweep.h"
#include "lake/object_names.h"

namespace lechwe {
namespace {

constexpr const char* kLockFile = "LOCK";
constexpr const char* kLogFolder = "wal";
constexpr const char* kStoreFolder = Volumes::kStoreFolder;

constexpr size_t kIdsReservedAhead = 1000;
// Set aside with a load's commit, so that even a full disk can record that it was given up.
constexpr uint64_t kRoomForAbort = 256;
constexpr int64_t kReaderGraceMicros = int64_t{30} * 60 * kMicrosPerSecond;
constexpr int kReadOnlyAttempts = 20;

}  // namespace

bool IsPartOfADatabase(Disk& disk, const Path& file) {
  for (Path part = file; part.has_relative_path(); part = part.parent_path()) {
    const bool is_our_name = std::ranges::contains(
        std::array{kLockFile, kLogFolder, kStoreFolder, Volumes::kSecretsFile, Volumes::kCacheFolder},
        part.filename());
    if (is_our_name && disk.List(part.parent_path() / kLogFolder)) return true;
  }
  return false;
}

Journal::Journal(const Environment& environment, const Path& directory, const DatabaseOptions& options)
    : environment_(environment),
      directory_(directory),
      opened_micros_(environment.clock.NowMicros()),
      opened_steady_micros_(environment.clock.SteadyMicros()),
      volumes_(environment, directory, options),
      is_read_only_(options.read_only),
      state_(std::make_unique<State>(volumes_)) {}

Result<std::unique_ptr<Journal>> Journal::Open(const Environment& environment, const Path& directory,
                                               const DatabaseOptions& options) {
  std::unique_ptr<Journal> journal(new Journal(environment, directory, options));
  TRY(options.read_only ? journal->OpenToRead() : journal->OpenToWrite(options));
  if (options.read_only) TRY(journal->CheckHasVolume(options.volume));
  journal->cluster_ = journal->state_->start().cluster;
  journal->ShowState();
  return journal;
}

Result<std::unique_ptr<Journal>> Journal::OpenBucket(const Environment& environment,
                                                     DatabaseOptions options) {
  options.read_only = true;
  std::unique_ptr<Journal> journal(new Journal(environment, {}, options));
  const VolumeDefinition volume{.location = NormalLocation(options.volume)};
  const FoundHead found = TRY(FoundHead::Read(*TRY(journal->volumes_.Connect(volume))));
  if (!found.has_database()) return Fail(ErrorKind::kNotFound, "{} holds no database", volume.location);
  const Timestamp time = found.head->tables.time;
  TRY(journal->state_->Apply(
      0, {time, TRY(PlanStart(found, volume.location, /*is_forced=*/true, environment.random))}));
  journal->opened_micros_ = MicrosOf(time);
  journal->cluster_ = found.head->cluster;
  journal->ShowState();
  return journal;
}

Status Journal::Replay(LogIndex index, std::string_view bytes) {
  const Result<State::Effects> applied =
      Decode<Record>(bytes).and_then([&](Record record) { return state_->Apply(index, std::move(record)); });
  if (!applied) {
    return FailAt(std::format("{}, record {}", (directory_ / kLogFolder).string(), index), applied.error());
  }
  last_ticket_ = {index, state_->time()};
  return {};
}

Status Journal::OpenToRead() {
  const auto no_database = Fail(ErrorKind::kNotFound, "{} holds no database", directory_.string());
  // Before the log is read, so that the writer keeps all that it names.
  auto share = environment_.disk.Share(directory_ / kLogFolder);
  if (!share && share.error().kind == ErrorKind::kNotFound) return no_database;
  lock_ = TRY(std::move(share));
  Status replayed;
  for (int attempt = 0; attempt < kReadOnlyAttempts; ++attempt) {
    TRY(volumes_.LoadSecrets());
    state_ = std::make_unique<State>(volumes_);
    replayed = WriteAheadLog::Replay(environment_.disk, directory_ / kLogFolder,
                                     std::bind_front(&Journal::Replay, this));
    // A writer that restarts its log meanwhile deletes the checkpoint that the old one began with.
    if (replayed || state_->is_started()) break;
  }
  TRY(replayed);
  if (!state_->is_started()) return no_database;
  return {};
}

Status Journal::CheckHasVolume(const std::string& location) const {
  const auto has_it = [&](const auto& entry) { return entry.second->location == NormalLocation(location); };
  if (location.empty() || std::ranges::any_of(state_->snapshot().volumes, has_it)) return {};
  return Fail(
      ErrorKind::kInvalid,
      "{} holds a database with no volume in {}. Leave the volume out, and add it with CREATE STORAGE VOLUME",
      directory_.string(), location);
}

Status Journal::OpenToWrite(const DatabaseOptions& options) {
  TRY(environment_.disk.MakeDirectories(directory_));
  lock_ = TRY(environment_.disk.Lock(directory_ / kLockFile));
  TRY(volumes_.LoadSecrets());
  log_ = TRY(
      WriteAheadLog::Open(environment_, directory_ / kLogFolder, std::bind_front(&Journal::Replay, this)));
  if (!state_->is_started()) TRY(StartNewDatabase(options));
  TRY(CheckHasVolume(options.volume));
  next_id_ = state_->id_limit();
  const bool is_tidy = TRY(IsTidy());
  TRY(RecoverAndClaim(options.forces_takeover));
  if (is_tidy) return {};
  for (ObjectInfo& leftover : TRY(FindLeftovers(environment_, *state_, kLocalVolume)))
    local_.garbage.Add(std::move(leftover.name));
  return CollectGarbage();
}

Status Journal::RecoverAndClaim(bool forces_takeover) {
  std::vector<Id> own;
  std::vector<std::string> lost;
  for (const auto& [name, volume] : state_->snapshot().volumes) {
    if (volume->id == kLocalVolume) continue;
    const Status inspected =
        heads_.Inspect(volume->id, state_->lineages().at(volume->id), state_->time(), forces_takeover);
    if (inspected) {
      own.push_back(volume->id);
    } else if (CheckIsUnused(state_->snapshot(), *volume)) {
      // It could not be dropped unless the database opened.
      lost.push_back(name);
    } else {
      return inspected;
    }
  }
  holds_time_back_ = !own.empty();
  if (const std::optional<PendingLoad>& load = state_->pending()) {
    TRY(FinishPendingLoad(StagedLoad::Prepare(environment_, *load->table, load->commit, /*horizon=*/0)));
  }
  for (const std::string& name : lost) TRY(Append(record::DropVolume{name}));
  for (const Id volume : own) TRY(heads_.Enrol(volume, /*may_sweep=*/true));
  holds_time_back_ = false;
  return {};
}

Status Journal::StartNewDatabase(const DatabaseOptions& options) {
  if (!TRY(local_.store.List("")).empty()) {
    return Fail(ErrorKind::kCorrupt, "{} is missing or empty, but {} holds objects: restore the log",
                (directory_ / kLogFolder).string(), (directory_ / kStoreFolder).string());
  }
  if (options.volume.empty())
    return Append(record::Start{.cluster = NewUuid(environment_.random), .is_tidy = true});
  const std::string location = NormalLocation(options.volume);
  const std::unique_ptr<Bucket> bucket = TRY(volumes_.Connect({.location = location}));
  const FoundHead found = TRY(FoundHead::Read(*bucket));
  record::Start start = TRY(PlanStart(found, location, options.forces_takeover, environment_.random));
  TRY(ProveBucket(*bucket, environment_.random));
  time_floor_ = found.writer().through;
  return Append(std::move(start));
}

Result<bool> Journal::IsTidy() {
  if (!state_->start().is_tidy || state_->has_changed_since_start()) return false;
  // The previous checkpoint is deleted after the log has called the store tidy.
  return TRY(local_.store.List(state_->root().NameOf(kCheckpointFolder))).size() <= 1;
}

Status Journal::CheckWritable() const {
  if (!log_) {
    return Fail(ErrorKind::kInvalid, "{} is {}", directory_.empty() ? "The database" : directory_.string(),
                is_read_only_ ? "open for reading only" : "closed");
  }
  TRY(log_->health());
  TRY(Status(fence_));
  if (state_->pending()) {
    return Fail(ErrorKind::kIo, "The log of {} has failed: open the database again", directory_.string());
  }
  return {};
}

Timestamp Journal::NextTime() const {
  const Timestamp latest = std::max(state_->time(), time_floor_);
  return holds_time_back_ ? latest + 1 : NextTimestamp(environment_.clock, latest);
}

Result<Journal::Turn> Journal::TakeTurn() {
  Turn turn(*this);
  TRY(CheckWritable());
  return turn;
}

void Journal::ShowState() {
  uint64_t bytes = 0;
  std::map<Id, std::vector<std::string>> uncached;
  for (const auto& table : state_->snapshot().AllTables()) {
    bytes += table->UnflushedBytes();
    const TableDefinition& definition = table->definition();
    if (!UsesDiskCache(definition)) uncached[definition.volume].push_back(table->folder()->name());
  }
  for (const Id volume : std::views::keys(state_->lineages()))
    volumes_.bucket(volume).store->SetUncached(std::move(uncached[volume]));
  unflushed_bytes_ = bytes;
  change_time_ = state_->change_time();
  const std::optional<PendingLoad>& pending = state_->pending();
  present_.Show(state_->snapshot(), pending ? pending->time - 1 : state_->time());
}

Result<Journal::Ticket> Journal::Enqueue(Record record) {
  Buffer bytes = Encode(record);
  TRY(log_->MakeRoom(bytes.size()));
  last_ticket_ = {TRY(log_->Enqueue(std::move(bytes))), record.time};
  const Result<State::Effects> effects = state_->Apply(last_ticket_.index, std::move(record));
  CHECK(effects.has_value());
  unflushed_bytes_ += effects->added_bytes;
  change_time_ = state_->change_time();
  return last_ticket_;
}

Status Journal::Await(Ticket ticket) {
  if (ticket.time <= present_.time()) return {};
  TRY(log_->Await(ticket.index));
  present_.Advance(ticket.time);
  return {};
}

Status Journal::Append(Change change, std::span<const Publication> published) {
  Record record{NextTime(), std::move(change)};
  Buffer bytes = Encode(record);
  LogIndex index = 0;
  if (std::holds_alternative<record::Start>(record.change) && state_->is_started()) {
    index = TRY(log_->Restart(bytes.view()));
  } else {
    TRY(log_->MakeRoom(bytes.size() +
                       (std::holds_alternative<record::CommitLoad>(record.change) ? kRoomForAbort : 0)));
    index = TRY(log_->Enqueue(std::move(bytes)));
    // From here on the record may count, whatever we are told.
    for (const Publication& publication : published) {
      for (const auto& object : publication.version->Objects()) object->Keep();
    }
    TRY(log_->Await(index));
  }
  last_ticket_ = {index, record.time};
  const Result<State::Effects> effects = state_->Apply(index, std::move(record), published);
  CHECK(effects.has_value());
  for (const std::shared_ptr<Folder>& folder : effects->dropped) folder->Condemn();
  for (const Publication& publication : published) {
    for (const auto& object : publication.superseded) object->Condemn();
  }
  return {};
}

Status Journal::FinishPendingLoad(Result<StagedLoad> staged) {
  CHECK(state_->pending().has_value());
  const PendingLoad load = *state_->pending();
  const Status published = [&]() -> Status {
    const std::vector<Publication> publications =
        TRY(TRY(std::move(staged)).Write(load.time, load.log_index));
    record::PublishLoad publish;
    for (const Publication& publication : publications) publish.versions.push_back(publication.ref);
    return Append(std::move(publish), publications);
  }();
  if (published) return {};
  TRY(Append(record::AbortLoad{}));
  return FailAt(std::format("The load into '{}.{}' was given up", load.commit.database, load.commit.table),
                published.error());
}

Status Journal::WriteCheckpoint(bool is_last) {
  Checkpoint checkpoint = state_->ToCheckpoint();
  if (is_last) checkpoint.id_limit = next_id_;
  const uint64_t previous = state_->start().checkpoint;
  Result<uint32_t> checksum;
  do {
    last_checkpoint_ = std::max(last_checkpoint_, previous) + 1;
    checksum = state_->root().CreateSealed(CheckpointName(last_checkpoint_), checkpoint);
    if (!checksum) local_.has_leftovers = true;
  } while (!checksum && checksum.error().kind == ErrorKind::kAlreadyExists);
  const bool is_tidy = is_last && !local_.has_leftovers && local_.condemned == 0 && local_.garbage.empty();
  const Status started = Append(record::Start{state_->start().cluster, last_checkpoint_, TRY(checksum),
                                              is_tidy, state_->UnflushedWrites()});
  if (!started && log_->health()) state_->root().Discard(CheckpointName(last_checkpoint_));
  TRY(Status(started));
  present_.Advance(state_->time());
  if (previous > 0) state_->root().Discard(CheckpointName(previous));
  return {};
}

Result<Timestamp> Journal::Reach(Timestamp time) {
  const Timestamp visible = present_.time();
  if (time <= visible) return visible;
  // The clock may be behind the latest commit, whose microsecond is then the present.
  if (MicrosOf(time) > std::max(environment_.clock.NowMicros(), MicrosOf(visible)))
    return Fail(ErrorKind::kInvalid, "it is in the future");
  if (is_read_only_) {
    if (MicrosOf(time) <= std::max(opened_micros_, MicrosOf(visible))) return time;
    return Fail(ErrorKind::kInvalid, "it is after the database was opened for reading only: open it again");
  }
  std::optional<Turn> turn = TRY(TakeTurn());
  const Ticket ticket =
      time <= last_ticket_.time ? last_ticket_ : TRY(Enqueue({std::max(time, NextTime()), record::Tick{}}));
  turn.reset();
  TRY(Await(ticket));
  return ticket.time;
}

Result<Timestamp> Journal::Now() {
  return Reach(TimestampAt(is_read_only_ ? opened_micros_ : environment_.clock.NowMicros()));
}

int64_t Journal::TrustedMicros() const {
  // A head keeps the history that it had when it was written.
  if (directory_.empty()) return opened_micros_;
  const int64_t elapsed = environment_.clock.SteadyMicros() - opened_steady_micros_;
  // A hundredth more, so that honest corrections are made up for in the end.
  return std::min(environment_.clock.NowMicros(), opened_micros_ + elapsed + (elapsed / 100));
}

void Journal::Fence(Error reason) {
  const Turn turn(*this);
  fence_ = std::unexpected(std::move(reason));
}

Status Journal::CollectGarbage() {
  Status collected = local_.garbage.Collect(local_.store, environment_.clock.SteadyMicros(), [this] {
    return environment_.disk.IsShared(directory_ / kLogFolder).value_or(true) ? kReaderGraceMicros : 0;
  });
  if (!collected) local_.has_leftovers = true;
  return collected;
}

Status Journal::Close() {
  const Status in_buckets = heads_.CloseAll();
  const Turn turn(*this);
  Status closed;
  const bool is_due = state_->has_changed_since_start() || !state_->start().is_tidy;
  if (log_ && is_due && !state_->pending())
    closed = log_->health().and_then([this] { return WriteCheckpoint(true); });
  log_.reset();
  return closed ? in_buckets : closed;
}

Result<Id> Journal::Turn::NewIds(size_t count) {
  Id& next = journal_->next_id_;
  if (next + count > journal_->state_->id_limit()) {
    TRY(journal_->Append(record::ReserveIds{next + count + kIdsReservedAhead}));
  }
  return std::exchange(next, next + count);
}

Status Journal::Turn::SkipIdsThrough(Id id) {
  return id < journal_->next_id_ ? Status()
                                 : NewIds(id + 1 - journal_->next_id_).transform([](Id /*first*/) {});
}

Status Journal::Turn::Record(Change change, std::span<const Publication> published) {
  TRY(journal_->Append(std::move(change), published));
  journal_->ShowState();
  return {};
}

Status Journal::Turn::CommitLoad(record::CommitLoad commit, StagedLoad staged) {
  TRY(journal_->Append(std::move(commit)));
  TRY(journal_->FinishPendingLoad(std::move(staged)));
  journal_->ShowState();
  return {};
}

}  // namespace lechwe
