#include "engine/present.h"

#include <thread>
#include <vector>

namespace lechwe {
namespace {

bool IsBehind(const Table& table, Timestamp time) {
  return table.time() < time && table.time() < table.core()->last_write;
}

}  // namespace

void Present::Show(const Snapshot& snapshot, Timestamp time) {
  const auto shown = std::make_shared<const Snapshot>(snapshot);
  // The old ones may hold whole memory rowsets, and are freed once readers can go on.
  std::vector<Copies> old;
  old.reserve(kShards);
  std::vector<std::unique_lock<std::mutex>> locks;
  locks.reserve(kShards);
  for (Shard& shard : shards_) locks.emplace_back(shard.mutex);
  for (Shard& shard : shards_) old.push_back(std::exchange(shard.copies, {shown, shown, 0}));
  Advance(time);
}

Present::Shard& Present::OwnShard() const {
  thread_local const size_t own = std::hash<std::thread::id>()(std::this_thread::get_id()) % kShards;
  return shards_[own];
}

std::shared_ptr<const Snapshot> Present::Pin() const {
  // One shard serves all, so that queries share what is worked out from a table.
  Shard& shard = shards_.front();
  const std::scoped_lock lock(shard.mutex);
  Copies& copies = shard.copies;
  if (const Timestamp time = time_; copies.pinned_time < time) {
    Snapshot snapshot = *copies.pinned;
    for (auto& [database_name, database] : snapshot.databases) {
      for (auto& [name, table] : database.tables) {
        if (IsBehind(*table, time)) table = table->At(time);
      }
    }
    copies.pinned = std::make_shared<const Snapshot>(std::move(snapshot));
    copies.pinned_time = time;
  }
  return copies.pinned;
}

Result<std::shared_ptr<const Table>> Present::PinTable(std::string_view database,
                                                       std::string_view table) const {
  Shard& shard = OwnShard();
  const std::scoped_lock lock(shard.mutex);
  const Table* shown = TRY(shard.copies.shown->Locate(database, table))->get();
  std::shared_ptr<const Table>& copy = shard.copies.tables[shown];
  if (const Timestamp time = time_; !copy || IsBehind(*copy, time)) copy = shown->At(time);
  return copy;
}

}  // namespace lechwe
