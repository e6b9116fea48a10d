#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/records.h"
#include "engine/snapshot.h"
#include "lake/folder.h"
#include "log/write_ahead_log.h"

namespace lechwe {

// A load that is committed and not yet published.
struct PendingLoad {
  record::CommitLoad commit;
  Timestamp time;
  LogIndex log_index;
  std::shared_ptr<const Table> table;  // As the load found it.
};

// What the log's records add up to. Recovery and live changes both build it through Apply, and in no other
// way. Not thread-safe.
class State {
 public:
  // Folders that a record has left unreachable.
  using Dropped = std::vector<std::shared_ptr<Folder>>;

  explicit State(Volume& volume) : volume_(volume) {}

  // Reads no object but the checkpoint, and writes none.
  Result<Dropped> Apply(LogIndex index, const Record& record);

  bool is_started() const { return root_ != nullptr; }
  // These require is_started().
  const record::Start& start() const { return start_; }
  Folder& root() const { return *root_; }
  const Snapshot& snapshot() const { return snapshot_; }
  const std::optional<PendingLoad>& pending() const { return pending_; }
  Timestamp time() const { return time_; }
  Id id_limit() const { return id_limit_; }
  bool has_changed_since_start() const { return has_changed_; }

  Checkpoint ToCheckpoint() const;

 private:
  Status Restore(const record::Start& start);
  Result<DatabaseEntry*> FindDatabase(std::string_view name);
  Status Put(const record::PutTable& put, Dropped& dropped);
  Status Commit(const record::CommitLoad& commit, LogIndex index);
  Status Publish(const record::PublishLoad& publish);

  Volume& volume_;
  record::Start start_;
  std::shared_ptr<Folder> root_;
  Snapshot snapshot_;
  std::optional<PendingLoad> pending_;
  Timestamp time_ = 0;
  Id id_limit_ = 0;
  bool has_changed_ = false;
};

// Tablets that `previous` has too are shared with it, and so are their caches.
std::shared_ptr<const Table> MakeTable(const DatabaseEntry& database, const StoredTable& stored,
                                       const Table* previous);
StoredTable ToStored(const Table& table);

}  // namespace lechwe
