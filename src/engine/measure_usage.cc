#include "engine/measure_usage.h"

#include <map>
#include <ranges>

#include "engine/sweep.h"
#include "lake/object_names.h"
#include "tablet/tablet_state.h"

namespace lechwe {
namespace {

// The objects of a volume that no table has been charged for yet.
class Ledger {
 public:
  Ledger(std::vector<ObjectInfo> objects, size_t root_bytes) {
    for (ObjectInfo& object : objects) {
      const std::string_view name = std::string_view(object.name).substr(root_bytes);
      if (IsLayoutName(name) && !name.starts_with(kCheckpointFolder))
        sizes_.emplace(std::move(object.name), object.size);
    }
  }

  Status ChargeVersions(const Table& table, TableUsage& usage) {
    for (const auto& tablet : table.tablets()) {
      const TabletVersion& version = *TRY(tablet->version());
      usage.live_bytes += Take(*version.metadata_object);
      for (const LiveSegment& segment : version.segments) {
        const uint64_t bytes = Take(*segment.file->object());
        const uint64_t live = bytes * segment.live_rows / segment.file->ref().rows;
        usage.live_bytes += live;
        usage.history_bytes += bytes - live;
      }
      for (const auto& object : version.Objects()) usage.history_bytes += Take(*object);
    }
    return {};
  }

  uint64_t TakeFolder(const std::string& folder) {
    uint64_t bytes = 0;
    for (auto at = sizes_.lower_bound(folder); at != sizes_.end() && at->first.starts_with(folder);
         at = sizes_.erase(at))
      bytes += at->second;
    return bytes;
  }

 private:
  uint64_t Take(const HeldObject& object) {
    const auto node = sizes_.extract(object.folder().NameOf(object.name()));
    return node ? node.mapped() : 0;
  }

  std::map<std::string, uint64_t> sizes_;
};

Status MeasureVolume(const Snapshot& snapshot, const VolumeDefinition& volume, Ledger ledger,
                     std::vector<TableUsage>& usages) {
  std::vector<std::pair<size_t, std::string>> folders;  // By position in `usages`.
  const auto add = [&](const Table& table, const Dropped* dropped) -> Status {
    const TableDefinition& definition = table.definition();
    if (definition.volume != volume.id) return {};
    TableUsage& usage = usages.emplace_back(volume.name, table.core()->database, definition.name);
    TRY(ledger.ChargeVersions(table, usage));
    if (dropped != nullptr) {
      usage.state = TableUsage::State::kDropped;
      usage.history_bytes += std::exchange(usage.live_bytes, 0);
    }
    if (dropped != nullptr && dropped->kind == DroppedKind::kPartition) {
      usage.partition = definition.partitions.front().name;
    } else {
      folders.emplace_back(usages.size() - 1, table.folder()->name());
    }
    return {};
  };
  for (const auto& table : snapshot.AllTables()) TRY(add(*table, nullptr));
  for (const auto& dropped : snapshot.dropped) {
    for (const auto& table : std::views::values(dropped->contents.tables)) TRY(add(*table, dropped.get()));
  }
  for (const auto& [position, folder] : folders) usages[position].garbage_bytes = ledger.TakeFolder(folder);
  if (const uint64_t rest = ledger.TakeFolder(""); rest > 0) {
    usages.push_back({.volume = volume.name, .state = TableUsage::State::kGone, .garbage_bytes = rest});
  }
  return {};
}

}  // namespace

Result<std::vector<TableUsage>> MeasureUsage(const Environment& environment, const Snapshot& snapshot,
                                             Volumes& volumes, const std::string& cluster) {
  const std::string root = cluster + "/";
  std::vector<TableUsage> usages;
  for (const auto& volume : std::views::values(snapshot.volumes)) {
    if (!volumes.Has(volume->id)) continue;
    ReadVersions(environment, snapshot, volume->id);
    TRY(MeasureVolume(snapshot, *volume, Ledger(TRY(volumes[volume->id].store.List(root)), root.size()),
                      usages));
  }
  return usages;
}

}  // namespace lechwe
