#include "engine/make_table.h"

#include "lake/object_names.h"
#include "tablet/tablet_state.h"

namespace lechwe {
namespace {

std::shared_ptr<const Table> Make(std::shared_ptr<TableCore> core, const StoredTable& stored, Timestamp time,
                                  const Table* previous, const Table* other) {
  RaiseTo(core->last_serial, stored.last_serial);
  auto shape = std::make_shared<const TableShape>(stored.definition,
                                                  previous != nullptr ? &previous->shape() : nullptr);
  Table::Tablets tablets;
  for (const PartitionDefinition& partition : stored.definition.partitions) {
    const auto folder = std::make_shared<Folder>(core->folder, FolderName(partition.id));
    for (const Id id : partition.tablets) {
      std::shared_ptr<const TabletState> tablet = previous != nullptr ? previous->FindTablet(id) : nullptr;
      if (!tablet && other != nullptr) tablet = other->FindTablet(id);
      if (!tablet) {
        tablet = std::make_shared<TabletState>(std::make_shared<Tablet>(folder, id),
                                               stored.versions.at(tablets.size()), shape->layout);
      } else if (tablet->layout() != shape->layout) {
        CHECK(tablet->memory().size() == 0);
        tablet = tablet->WithoutWrites(shape->layout);
      }
      tablets.push_back(std::move(tablet));
    }
  }
  return std::make_shared<const Table>(std::move(core), std::move(shape), std::move(tablets), time);
}

}  // namespace

std::shared_ptr<const Table> MakeTable(std::string_view database, std::shared_ptr<Folder> folder,
                                       const StoredTable& stored, Timestamp time) {
  return Make(std::make_shared<TableCore>(std::string(database), std::move(folder)), stored, time, nullptr,
              nullptr);
}

std::shared_ptr<const Table> RemakeTable(const Table& previous, const StoredTable& stored, Timestamp time,
                                         const Table* other) {
  return Make(previous.core(), stored, time, &previous, other);
}

StoredTable ToStored(const Table& table) {
  StoredTable stored{.definition = table.definition(), .last_serial = table.core()->last_serial};
  for (const auto& tablet : table.tablets()) stored.versions.push_back(tablet->version_ref());
  return stored;
}

StoredTable ToStored(const Table& table, size_t partition) {
  StoredTable stored{.definition = table.definition()};
  stored.definition.partitions = std::vector{table.definition().partitions[partition]};
  for (const auto& tablet : table.TabletsOf(partition)) stored.versions.push_back(tablet->version_ref());
  return stored;
}

}  // namespace lechwe
