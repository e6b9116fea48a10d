#include "engine/sweep.h"

#include <set>

#include "lake/object_names.h"
#include "tablet/tablet_state.h"

namespace lechwe {
namespace {

// What may stay, by full name.
class Inventory {
 public:
  void AddFolder(const Folder& folder) { folders_.insert(folder.name()); }
  void AddObject(std::string name) { objects_.insert(std::move(name)); }

  void AddTable(const Table& table) {
    AddFolder(*table.folder());
    for (const auto& state : table.tablets()) {
      const Folder& folder = *state->tablet()->folder();
      partitions_.insert(folder.name());
      const Result<const TabletVersion*> version = state->version();
      if (!version) {
        unreadable_.insert(folder.name());
        continue;
      }
      for (const auto& object : (*version)->Objects()) AddObject(folder.NameOf(object->name()));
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

Result<std::vector<ObjectInfo>> FindLeftovers(const State& state) {
  const Folder& root = state.root();
  Inventory inventory;
  inventory.AddObject(root.NameOf(CheckpointName(state.start().checkpoint)));
  for (const auto& [name, database] : state.snapshot().databases) {
    inventory.AddFolder(*database.folder);
    for (const auto& [table_name, table] : database.tables) inventory.AddTable(*table);
  }

  std::vector<ObjectInfo> leftovers;
  for (const ObjectInfo& object : TRY(root.volume().store.List(root.name()))) {
    const std::string_view leftover = inventory.LeftoverOf(object.name, root.name().size());
    // Files that somebody else put there, such as copies, are not ours to delete.
    if (leftover.empty() || !IsLayoutName(object.name.substr(root.name().size()))) continue;
    if (leftovers.empty() || leftovers.back().name != leftover)
      leftovers.emplace_back(std::string(leftover), 0);
    leftovers.back().size += object.size;
  }
  return leftovers;
}

}  // namespace lechwe
