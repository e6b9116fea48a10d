#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "base/disk.h"
#include "base/environment.h"
#include "engine/heads.h"
#include "engine/present.h"
#include "engine/state.h"
#include "engine/volumes.h"

namespace lechwe {

class StagedLoad;

// Whether `file`, a canonical path, is the lock of some database or lies in its log or store.
bool IsPartOfADatabase(Disk& disk, const Path& file);

// The durable heart of an open directory: its lock, its log, and the state that the log adds up to.
class Journal {
 public:
  // A record that has its place in the log.
  struct Ticket {
    LogIndex index = 0;
    Timestamp time = 0;
  };

  // The right to change the database, which one thread has at a time. Checks made under it still hold when
  // the change is recorded.
  class Turn {
   public:
    // For definitions and tablets, and not for reading rows.
    const Snapshot& snapshot() const { return journal_->state_->snapshot(); }
    const State& state() const { return *journal_->state_; }
    // After every record so far, and not after the next.
    Timestamp NextTime() const { return journal_->NextTime(); }
    Ticket last_ticket() const { return journal_->last_ticket_; }

    // The first of `count` ids that have never been used.
    Result<Id> NewIds(size_t count);
    // For ids and times that another writer has used.
    Status SkipIdsThrough(Id id);
    void SkipTimeThrough(Timestamp time) { journal_->time_floor_ = std::max(journal_->time_floor_, time); }

    // Durable and visible on return. If the log's write or sync fails it may yet be found by the next open,
    // and every later change fails. `published` has the versions that it names.
    Status Record(Change change, std::span<const Publication> published = {});

    // Other writers see it at once, and readers after Await.
    Result<Ticket> Enqueue(record::Write write) { return journal_->Enqueue({NextTime(), std::move(write)}); }

    // Commits and publishes a load.
    Status CommitLoad(record::CommitLoad commit, StagedLoad staged);
    // After that has failed: whether the next open may still find the load.
    bool IsInDoubt() const { return !journal_->CheckWritable(); }

    // Cuts the log behind a checkpoint, and carries forward the writes that are not flushed.
    Status CutLog() { return journal_->WriteCheckpoint(false); }
    uint64_t log_bytes() const { return journal_->log_->bytes(); }

   private:
    friend Journal;
    explicit Turn(Journal& journal) : journal_(&journal), lock_(journal.turn_mutex_) {}

    Journal* journal_;
    std::unique_lock<std::mutex> lock_;
  };

  // Recovers the directory, or makes a new database in it. A read-only journal takes no lock, writes nothing,
  // and keeps the state that it found.
  static Result<std::unique_ptr<Journal>> Open(const Environment& environment, const Path& directory,
                                               const DatabaseOptions& options);
  // A read-only journal of the head in `options.volume`.
  static Result<std::unique_ptr<Journal>> OpenBucket(const Environment& environment, DatabaseOptions options);

  const Environment& environment() const { return environment_; }
  const Path& directory() const { return directory_; }
  const std::string& cluster() const { return cluster_; }
  Volumes& volumes() { return volumes_; }
  // Held, before the turn, through each change to the volumes.
  std::mutex& volumes_mutex() { return volumes_mutex_; }
  Heads& heads() { return heads_; }
  const Present& present() const { return present_; }
  // Requires a read-only journal, or one that is still opening.
  const State& fixed_state() const { return *state_; }
  // See State.
  Timestamp change_time() const { return change_time_; }
  // Of all memory rowsets.
  uint64_t unflushed_bytes() const { return unflushed_bytes_; }
  // Of all loads' buffers, which keep it up to date.
  std::atomic<uint64_t>& buffered_bytes() { return buffered_bytes_; }

  // Waits for it. Fails if the journal is read-only, closed or failed.
  Result<Turn> TakeTurn();
  // Makes that record and all before it durable and visible. Call it without the turn, so that writers share
  // syncs.
  Status Await(Ticket ticket);
  Result<Id> NewId() { return TRY(TakeTurn()).NewIds(1); }

  // A visible time, not before `time`, up to which nothing can happen any more. kInvalid if `time` is in the
  // future.
  Result<Timestamp> Reach(Timestamp time);
  // The same for the clock's time.
  Result<Timestamp> Now();
  // The clock's time without its forward jumps, which must expire nothing.
  int64_t TrustedMicros() const;
  // Where the table's history begins by now.
  Timestamp Horizon(const TableDefinition& table) const {
    return TimestampAt(TrustedMicros() - HistoryMicros(table));
  }

  // Every later change gets this error: another writer has taken a bucket.
  void Fence(Error reason);

  // Deletes what no reader can need from the directory, in this process or another.
  Status CollectGarbage();

  Status Close();

 private:
  Journal(const Environment& environment, const Path& directory, const DatabaseOptions& options);

  Status Replay(LogIndex index, std::string_view bytes);
  Status OpenToRead();
  Status OpenToWrite(const DatabaseOptions& options);
  Status RecoverAndClaim(bool forces_takeover);
  Status StartNewDatabase(const DatabaseOptions& options);
  Status CheckHasVolume(const std::string& location) const;
  Result<bool> IsTidy();

  // These require the turn.
  Status CheckWritable() const;
  Timestamp NextTime() const;
  Result<Ticket> Enqueue(Record record);
  Status Append(Change change, std::span<const Publication> published = {});
  void ShowState();
  Status FinishPendingLoad(Result<StagedLoad> staged);
  Status WriteCheckpoint(bool is_last);

  const Environment environment_;
  const Path directory_;
  int64_t opened_micros_;  // For a reader of a bucket, the time of its head.
  const int64_t opened_steady_micros_;
  std::unique_ptr<FileLock> lock_;  // The writer's, or a reader's share.
  Volumes volumes_;
  Volume& local_ = volumes_.local();
  const bool is_read_only_;
  std::string cluster_;
  std::mutex volumes_mutex_;
  std::unique_ptr<WriteAheadLog> log_;  // Null if it is read-only or closed.

  std::mutex turn_mutex_;  // Guards this group.
  std::unique_ptr<State> state_;
  Id next_id_ = 0;
  Timestamp time_floor_ = 0;
  // Until its lineages are recorded, a copy must not come to look newer than the bucket.
  bool holds_time_back_ = false;
  Status fence_;
  Ticket last_ticket_;
  uint64_t last_checkpoint_ = 0;  // That this process has tried. Its object may be waiting to be deleted.

  std::atomic<uint64_t> unflushed_bytes_ = 0;
  std::atomic<uint64_t> buffered_bytes_ = 0;
  std::atomic<Timestamp> change_time_ = 0;
  Present present_;
  Heads heads_{*this};
};

}  // namespace lechwe
