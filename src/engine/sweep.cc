#include "engine/sweep.h"

#include <set>

#include "lake/object_names.h"
#include "tablet/tablet.h"

namespace lechwe {
namespace {

// What may stay, by full name.
class Inventory {
 public:
  void AddFolder(const Folder& folder) { folders_.insert(folder.name()); }
  void AddObject(std::string name) { objects_.insert(std::move(name)); }

  void AddTable(const Table& table) {
    AddFolder(*table.folder());
    for (const TabletAt& at : table.tablets()) {
      const Folder& folder = *at.tablet->folder();
      partitions_.insert(folder.name());
      const auto version = at.Read();
      if (!version) {
        unreadable_.insert(folder.name());
        continue;
      }
      // Versions from before the latest merge go, with the files that only they name.
      const TabletMetadata& metadata = (*version)->metadata;
      for (uint64_t number = metadata.compact_version; number <= metadata.version; ++number) {
        AddObject(folder.NameOf(MetadataName(metadata.tablet, number)));
      }
      for (const SegmentRef& segment : metadata.segments) AddObject(folder.NameOf(segment.name));
      for (const DeltaRef& delta : metadata.deltas) AddObject(folder.NameOf(delta.name));
    }
  }

  void AddPending(const PendingLoad& load) {
    if (load.commit.new_table) AddTable(*load.table);
    for (const record::LoadedTablet& loaded : load.commit.tablets) {
      const Tablet& tablet = *load.table->tablets()[loaded.number].tablet;
      const Folder& folder = *tablet.folder();
      const std::string name = TransactionLogName(tablet.id(), load.commit.transaction);
      AddObject(folder.NameOf(name));
      const auto log = folder.ReadSealed<TransactionLog>(name, loaded.log_checksum);
      if (!log) {
        unreadable_.insert(folder.name());
        continue;
      }
      for (const SegmentRef& segment : log->segments) AddObject(folder.NameOf(segment.name));
    }
  }

  // What to delete so that `name`, which lies in a known folder `depth` bytes long, is gone: the outermost
  // folder on its path that is not known, or itself. Empty if it may stay.
  std::string_view LeftoverOf(std::string_view name, size_t depth) const {
    if (objects_.contains(name)) return {};
    for (size_t slash = name.find('/', depth); slash != std::string_view::npos;
         slash = name.find('/', slash + 1)) {
      const std::string_view folder = name.substr(0, slash + 1);
      if (partitions_.contains(folder)) return unreadable_.contains(folder) ? std::string_view() : name;
      if (!folders_.contains(folder)) return name.ends_with(kCheckpointSuffix) ? name : folder;
    }
    return name;
  }

 private:
  using Names = std::set<std::string, std::less<>>;
  Names objects_;
  Names folders_;
  Names partitions_;
  Names unreadable_;
};

}  // namespace

Status SweepLeftovers(const State& state) {
  const Folder& root = state.root();
  Inventory inventory;
  inventory.AddObject(root.NameOf(CheckpointName(state.start().checkpoint)));
  for (const auto& [name, database] : state.snapshot().databases) {
    inventory.AddFolder(*database.folder);
    for (const auto& [table_name, table] : database.tables) inventory.AddTable(*table);
  }
  if (const std::optional<PendingLoad>& pending = state.pending()) inventory.AddPending(*pending);

  ObjectStore& store = root.volume().store;
  std::string deleted;
  for (const ObjectInfo& object : TRY(store.List(root.name()))) {
    const std::string_view leftover = inventory.LeftoverOf(object.name, root.name().size());
    // Files that somebody else put there, such as copies, are not ours to delete.
    if (leftover.empty() || leftover == deleted || !IsLayoutName(object.name.substr(root.name().size()))) {
      continue;
    }
    TRY(leftover.ends_with('/') ? store.DeleteFolder(leftover) : store.Delete(leftover));
    deleted = leftover;
  }
  return {};
}

}  // namespace lechwe
