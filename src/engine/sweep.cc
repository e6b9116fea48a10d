#include "engine/sweep.h"

#include <set>

#include "base/parallel.h"
#include "lake/object_names.h"
#include "tablet/tablet_state.h"

namespace lechwe {
namespace {

// What may stay, by full name.
class Inventory {
 public:
  void AddObject(std::string name) { objects_.insert(std::move(name)); }

  void AddTable(const Table& table) {
    tables_.insert(table.folder()->name());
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

  // What to delete so that `name`, which lies in a known folder `depth` bytes long, is gone: the folder of
  // its table or partition if that is not known, or itself. Never a database's, which may get new tables.
  // Empty if it may stay.
  std::string_view LeftoverOf(std::string_view name, size_t depth) const {
    if (objects_.contains(name)) return {};
    if (name.ends_with(kCheckpointSuffix)) return name;
    for (size_t slash = name.find('/', name.find('/', depth) + 1); slash != std::string_view::npos;
         slash = name.find('/', slash + 1)) {
      const std::string_view folder = name.substr(0, slash + 1);
      if (partitions_.contains(folder)) return unreadable_.contains(folder) ? std::string_view() : name;
      if (!tables_.contains(folder)) return folder;
    }
    return name;
  }

 private:
  using Names = std::set<std::string, std::less<>>;
  Names objects_;
  Names tables_;
  Names partitions_;
  Names unreadable_;
};

std::vector<std::shared_ptr<const Table>> TablesIn(const Snapshot& snapshot, Id volume) {
  std::vector<std::shared_ptr<const Table>> tables = snapshot.AllTables();
  tables.append_range(snapshot.DroppedTables());
  std::erase_if(tables, [volume](const auto& table) { return table->definition().volume != volume; });
  return tables;
}

}  // namespace

void ReadVersions(const Environment& environment, const Snapshot& snapshot, Id volume) {
  Table::Tablets tablets;
  for (const auto& table : TablesIn(snapshot, volume)) tablets.append_range(table->tablets());
  std::ignore = RunInParallel(ExecutorFor(environment, volume), tablets.size(), [&](size_t i) {
    std::ignore = tablets[i]->version();
    return Status();
  });
}

Result<std::vector<ObjectInfo>> FindLeftovers(const Environment& environment, const State& state, Id volume) {
  const Folder& root = state.root();
  Inventory inventory;
  inventory.AddObject(root.NameOf(CheckpointName(state.start().checkpoint)));
  ReadVersions(environment, state.snapshot(), volume);
  for (const auto& table : TablesIn(state.snapshot(), volume)) inventory.AddTable(*table);

  std::vector<ObjectInfo> leftovers;
  for (const ObjectInfo& object : TRY(state.volumes()[volume].store.List(root.name()))) {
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
