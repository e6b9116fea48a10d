#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/records.h"
#include "engine/snapshot.h"
#include "engine/volumes.h"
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

  explicit State(Volumes& volumes) : volumes_(volumes) {}

  // Reads no object but the checkpoint, and writes none. `published` is empty, or has the versions that the
  // record names, in its order, which saves reading them back.
  Result<Effects> Apply(LogIndex index, Record record, std::span<const Publication> published = {});

  Volumes& volumes() const { return volumes_; }
  bool is_started() const { return root_ != nullptr; }
  // These require is_started().
  const record::Start& start() const { return start_; }  // Without what it carried.
  Folder& root() const { return *root_; }                // In the directory.
  // Its tables' times may be before their latest writes: see Present.
  const Snapshot& snapshot() const { return snapshot_; }
  const std::optional<PendingLoad>& pending() const { return pending_; }
  // One for each bucket, by its volume's id.
  const std::map<Id, Lineage>& lineages() const { return lineages_; }
  bool HasVolume(Id id) const { return id == kLocalVolume || lineages_.contains(id); }
  Timestamp time() const { return time_; }
  // Of the latest record that a checkpoint's reader could notice.
  Timestamp change_time() const { return change_time_; }
  Id id_limit() const { return id_limit_; }
  bool has_changed_since_start() const { return has_changed_; }

  // A new holder for that table's folder.
  std::shared_ptr<Folder> FolderFor(const TableDefinition& table) const;

  // Of the whole database, or of one volume's tables and no volumes.
  Checkpoint ToCheckpoint(std::optional<Id> volume = std::nullopt) const;
  // What that lacks. Valid until the next Apply.
  std::vector<record::CarriedWrites> UnflushedWrites(std::optional<Id> volume = std::nullopt) const;

 private:
  static std::unexpected<Error> FailOutOfOrder();
  // Returns how much the tablet's memory grew.
  static Result<uint64_t> AddCommit(const Table& table, Id tablet, Timestamp time, std::string outcomes);

  Result<DatabaseEntry*> FindDatabase(std::string_view name);
  Status Put(const record::PutTable& put, Effects& effects);
  Status Rename(const record::RenameTable& rename);
  Status Write(record::Write write, Effects& effects);
  Status Commit(record::CommitLoad commit, LogIndex index);
  Status PublishLoad(const record::PublishLoad& publish, std::span<const Publication> published);
  Status Publish(const Table& table, std::span<const record::PublishedTablet> versions,
                 std::span<const Publication> published);

  // In state_checkpoints.cc.
  Status Restore(record::Start start);
  Status PutVolume(const VolumeDefinition& volume);
  Status AddVolume(const record::AddVolume& add);
  Status AddContents(const Checkpoint& checkpoint, std::span<const record::CarriedWrites> carried);
  void AddDropped(Dropped dropped);

  // In state_drops.cc.
  Status DropDatabase(const record::DropDatabase& drop, Effects& effects);
  Status DropTable(const record::DropTable& drop, Effects& effects);
  void DropPartitions(const Table& before, const Table& after, bool is_recoverable, Effects& effects);
  Status Recover(const record::Recover& recover);
  void Keep(DroppedKind kind, const std::string& database, DatabaseEntry contents);
  void Purge(const std::function<bool(const Dropped&)>& is_purged, Effects& effects);

  Volumes& volumes_;
  record::Start start_;
  std::shared_ptr<Folder> root_;
  Snapshot snapshot_;
  std::map<Id, Lineage> lineages_;
  std::optional<PendingLoad> pending_;
  Timestamp time_ = 0;
  Timestamp change_time_ = 0;
  Id id_limit_ = 0;
  bool has_changed_ = false;
};

}  // namespace lechwe
