#include "engine/journal.h"

#include <algorithm>
#include <array>

#include "base/parallel.h"
#include "base/uuid.h"
#include "engine/sweep.h"
#include "lake/object_names.h"
#include "tablet/tablet.h"

namespace lechwe {
namespace {

constexpr const char* kLockFile = "LOCK";
constexpr const char* kLogFolder = "wal";
constexpr const char* kStoreFolder = "store";

constexpr size_t kIdsReservedAhead = 1000;
constexpr uint64_t kLogBytesForCheckpoint = 16 << 20;
constexpr int kReadOnlyAttempts = 20;

}  // namespace

bool IsPartOfADatabase(Disk& disk, const Path& file) {
  for (Path part = file; part.has_relative_path(); part = part.parent_path()) {
    const bool is_our_name =
        std::ranges::contains(std::array{kLockFile, kLogFolder, kStoreFolder}, part.filename());
    if (is_our_name && disk.List(part.parent_path() / kLogFolder)) return true;
  }
  return false;
}

Journal::Journal(const Environment& environment, const Path& directory, uint64_t cache_bytes)
    : environment_(environment),
      directory_(directory),
      store_(environment.disk, directory / kStoreFolder),
      cache_(cache_bytes),
      state_(std::make_unique<State>(volume_)) {}

Result<std::unique_ptr<Journal>> Journal::Open(const Environment& environment, const Path& directory,
                                               bool read_only, uint64_t cache_bytes) {
  std::unique_ptr<Journal> journal(new Journal(environment, directory, cache_bytes));
  TRY(read_only ? journal->OpenToRead() : journal->OpenToWrite());
  journal->ShowState();
  return journal;
}

Status Journal::Replay(LogIndex index, std::string_view bytes) {
  const Result<State::Dropped> applied =
      Decode<Record>(bytes).and_then([&](const Record& record) { return state_->Apply(index, record); });
  if (applied) return {};
  return FailAt(std::format("{}, record {}", (directory_ / kLogFolder).string(), index), applied.error());
}

Status Journal::OpenToRead() {
  Status replayed;
  for (int attempt = 0; attempt < kReadOnlyAttempts; ++attempt) {
    state_ = std::make_unique<State>(volume_);
    replayed = WriteAheadLog::Replay(environment_.disk, directory_ / kLogFolder,
                                     std::bind_front(&Journal::Replay, this));
    // A writer that restarts its log meanwhile deletes the old one, and the checkpoint that it began with.
    if (replayed || (state_->is_started() && replayed.error().kind != ErrorKind::kBusy)) break;
  }
  TRY(replayed);
  if (!state_->is_started()) return Fail(ErrorKind::kNotFound, "{} holds no database", directory_.string());
  return {};
}

Status Journal::OpenToWrite() {
  TRY(environment_.disk.MakeDirectories(directory_));
  lock_ = TRY(environment_.disk.Lock(directory_ / kLockFile));
  log_ = TRY(
      WriteAheadLog::Open(environment_, directory_ / kLogFolder, std::bind_front(&Journal::Replay, this)));
  if (!state_->is_started()) TRY(StartNewDatabase());
  next_id_ = state_->id_limit();
  if (!state_->start().is_tidy || state_->has_changed_since_start()) TRY(SweepLeftovers(*state_));
  if (state_->pending()) TRY(FinishPendingLoad());
  return {};
}

Status Journal::StartNewDatabase() {
  if (!TRY(store_.List("")).empty()) {
    return Fail(ErrorKind::kCorrupt, "{} is missing or empty, but {} holds objects: restore the log",
                (directory_ / kLogFolder).string(), (directory_ / kStoreFolder).string());
  }
  return Append(record::Start{.cluster = NewUuid(environment_.random), .is_tidy = true});
}

std::shared_ptr<const Snapshot> Journal::Pin() const {
  const std::scoped_lock lock(shown_mutex_);
  return shown_;
}

void Journal::ShowState() {
  auto snapshot = std::make_shared<const Snapshot>(state_->snapshot());
  const std::scoped_lock lock(shown_mutex_);
  // Releasing the old one may delete files, which is done once readers can go on.
  std::swap(shown_, snapshot);
}

Status Journal::Append(Change change) {
  const Record record{NextTimestamp(environment_.clock, state_->time()), std::move(change)};
  const Buffer bytes = Encode(record);
  const bool restarts = std::holds_alternative<record::Start>(record.change) && state_->is_started();
  const LogIndex index = TRY(restarts ? log_->Restart(bytes.view()) : log_->Append(bytes.view()));
  const Result<State::Dropped> dropped = state_->Apply(index, record);
  CHECK(dropped.has_value());
  for (const std::shared_ptr<Folder>& folder : *dropped) folder->Condemn();
  return {};
}

Result<uint64_t> Journal::FinishPendingLoad() {
  CHECK(state_->pending().has_value());
  const PendingLoad load = *state_->pending();
  const std::vector<record::LoadedTablet>& loaded = load.commit.tablets;
  std::vector<Publication> publications(loaded.size());
  const Status published = RunInParallel(environment_.executor, loaded.size(), [&](size_t i) -> Status {
    const TabletAt& base = load.table->tablets()[loaded[i].number];
    const CommittedLoad committed{load.commit.transaction, loaded[i].log_checksum, load.time, load.log_index};
    publications[i] = TRY(
        base.tablet->Publish(load.table->definition().schema, base.version, committed, environment_.random));
    return {};
  });
  if (!published) {
    volume_.has_leftovers = true;
    TRY(Append(record::AbortLoad{}));
    return FailAt(std::format("The load into '{}.{}' was given up", load.commit.database, load.commit.table),
                  published.error());
  }

  record::PublishLoad publish;
  uint64_t replaced = 0;
  for (const Publication& publication : publications) {
    publish.versions.push_back(publication.version);
    replaced += publication.replaced_rows;
  }
  TRY(Append(std::move(publish)));
  for (const record::LoadedTablet& entry : loaded) {
    const Tablet& tablet = *load.table->tablets()[entry.number].tablet;
    tablet.folder()->Discard(TransactionLogName(tablet.id(), load.commit.transaction));
  }
  return replaced;
}

Status Journal::WriteCheckpoint(bool is_last) {
  Checkpoint checkpoint = state_->ToCheckpoint();
  if (is_last) checkpoint.id_limit = next_id_;
  const record::Start previous = state_->start();
  record::Start start{.cluster = previous.cluster, .checkpoint = previous.checkpoint};
  Result<uint32_t> checksum;
  do {
    checksum = state_->root().CreateSealed(CheckpointName(++start.checkpoint), checkpoint);
    if (!checksum) volume_.has_leftovers = true;
  } while (!checksum && checksum.error().kind == ErrorKind::kAlreadyExists);
  start.checksum = TRY(checksum);
  start.is_tidy = is_last && !volume_.has_leftovers;
  TRY(Append(start));
  if (previous.checkpoint > 0) state_->root().Discard(CheckpointName(previous.checkpoint));
  return {};
}

Result<Journal::Turn> Journal::TakeTurn() {
  Turn turn(*this);
  if (!log_) return Fail(ErrorKind::kInvalid, "{} is open for reading only", directory_.string());
  if (state_->pending()) {
    return Fail(ErrorKind::kIo, "The log of {} has failed: open the database again", directory_.string());
  }
  if (log_->bytes() > kLogBytesForCheckpoint) TRY(WriteCheckpoint(false));
  return turn;
}

Status Journal::Close() {
  const Turn turn(*this);
  Status closed;
  const bool is_due = state_->has_changed_since_start() || !state_->start().is_tidy;
  if (log_ && is_due && !state_->pending()) closed = WriteCheckpoint(true);
  log_.reset();
  return closed;
}

Result<Id> Journal::Turn::NewIds(size_t count) {
  Id& next = journal_->next_id_;
  if (next + count > journal_->state_->id_limit()) {
    TRY(journal_->Append(record::ReserveIds{next + count + kIdsReservedAhead}));
  }
  return std::exchange(next, next + count);
}

Status Journal::Turn::Record(Change change) {
  TRY(journal_->Append(std::move(change)));
  journal_->ShowState();
  return {};
}

Result<uint64_t> Journal::Turn::CommitLoad(record::CommitLoad commit) {
  TRY(journal_->Append(std::move(commit)));
  const uint64_t replaced = TRY(journal_->FinishPendingLoad());
  journal_->ShowState();
  return replaced;
}

}  // namespace lechwe
