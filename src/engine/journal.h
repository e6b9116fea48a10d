#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "base/disk.h"
#include "base/environment.h"
#include "engine/state.h"
#include "store/directory_store.h"

namespace lechwe {

// Whether `file`, a canonical path, is the lock of some database or lies in its log or store.
bool IsPartOfADatabase(Disk& disk, const Path& file);

// The durable heart of an open directory: its lock, its log, and the state that the log adds up to.
class Journal {
 public:
  // The right to change the database, which one thread has at a time. Checks made under it still hold when
  // the change is recorded.
  class Turn {
   public:
    const Snapshot& snapshot() const { return journal_->state_->snapshot(); }

    // The first of `count` ids that have never been used.
    Result<Id> NewIds(size_t count);

    // Durable and visible on return. After a failure it may yet be found by the next open, and every later
    // change fails.
    Status Record(Change change);

    // Commits and publishes a load, and returns how many rows it replaced. From this call on the load's
    // objects are the journal's to keep or delete.
    Result<uint64_t> CommitLoad(record::CommitLoad commit);

   private:
    friend Journal;
    explicit Turn(Journal& journal) : journal_(&journal), lock_(journal.turn_mutex_) {}

    Journal* journal_;
    std::unique_lock<std::mutex> lock_;
  };

  // Recovers the directory, or makes a new database in it. A read-only journal takes no lock, writes nothing,
  // and keeps the state that it found.
  static Result<std::unique_ptr<Journal>> Open(const Environment& environment, const Path& directory,
                                               bool read_only, uint64_t cache_bytes);

  const Environment& environment() const { return environment_; }
  Volume& volume() { return volume_; }

  std::shared_ptr<const Snapshot> Pin() const;
  // Waits for it. Fails if the journal is read-only or closed.
  Result<Turn> TakeTurn();

  Status Close();

 private:
  Journal(const Environment& environment, const Path& directory, uint64_t cache_bytes);

  Status Replay(LogIndex index, std::string_view bytes);
  Status OpenToRead();
  Status OpenToWrite();
  Status StartNewDatabase();

  Status Append(Change change);
  void ShowState();
  Result<uint64_t> FinishPendingLoad();
  Status WriteCheckpoint(bool is_last);

  const Environment environment_;
  const Path directory_;
  std::unique_ptr<FileLock> lock_;
  DirectoryStore store_;
  MemoryCache cache_;
  Volume volume_{store_, cache_};

  std::mutex turn_mutex_;               // Guards the next three.
  std::unique_ptr<WriteAheadLog> log_;  // Null if it is read-only or closed.
  std::unique_ptr<State> state_;
  Id next_id_ = 0;

  mutable std::mutex shown_mutex_;
  std::shared_ptr<const Snapshot> shown_;
};

}  // namespace lechwe
