#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/records.h"
#include "engine/snapshot.h"
#include "lake/folder.h"
#include "log/write_ahead_log.h"

namespace lechwe {

struct Publication;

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
  struct Effects {
    std::vector<std::shared_ptr<Folder>> dropped;  // Folders that the record has left unreachable.
    uint64_t added_bytes = 0;                      // To memory rowsets.
  };

  explicit State(Volume& volume) : volume_(volume) {}

  // Reads no object but the checkpoint, and writes none. `published` is empty, or has the versions that the
  // record names, in its order, which saves reading them back.
  Result<Effects> Apply(LogIndex index, Record record, std::span<const Publication> published = {});

  bool is_started() const { return root_ != nullptr; }
  // These require is_started().
  const record::Start& start() const { return start_; }  // Without what it carried.
  Folder& root() const { return *root_; }
  // Its tables' times may be before their latest writes: see Present.
  const Snapshot& snapshot() const { return snapshot_; }
  const std::optional<PendingLoad>& pending() const { return pending_; }
  Timestamp time() const { return time_; }
  Id id_limit() const { return id_limit_; }
  bool has_changed_since_start() const { return has_changed_; }

  Checkpoint ToCheckpoint() const;
  // What that lacks. Valid until the next Apply.
  std::vector<record::CarriedWrites> UnflushedWrites() const;

 private:
  Status Restore(record::Start start);
  Result<DatabaseEntry*> FindDatabase(std::string_view name);
  Status Put(const record::PutTable& put, Effects& effects);
  Status Rename(const record::RenameTable& rename);
  Status Write(record::Write write, Effects& effects);
  Status Commit(record::CommitLoad commit, LogIndex index);
  Status PublishLoad(const record::PublishLoad& publish, std::span<const Publication> published);
  Status Publish(const Table& table, std::span<const record::PublishedTablet> versions,
                 std::span<const Publication> published);

  Volume& volume_;
  record::Start start_;
  std::shared_ptr<Folder> root_;
  Snapshot snapshot_;
  std::optional<PendingLoad> pending_;
  Timestamp time_ = 0;
  Id id_limit_ = 0;
  bool has_changed_ = false;
};

// Tablets that `previous` has too are shared with it, and so are their caches and their writes.
std::shared_ptr<const Table> MakeTable(std::string_view database,
                                       const std::shared_ptr<Folder>& database_folder,
                                       const StoredTable& stored, const Table* previous, Timestamp time);
StoredTable ToStored(const Table& table);

}  // namespace lechwe
