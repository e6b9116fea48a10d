#include "engine/heads.h"

#include "catalog/table_properties.h"
#include "engine/head_keeper.h"
#include "engine/revise.h"

namespace lechwe {
namespace {

// A head carries the writes that are not flushed. Past this, files are cheaper than sending them again and
// again.
constexpr uint64_t kMaxCarriedBytes = 2 << 20;

}  // namespace

std::shared_ptr<HeadKeeper> Heads::Find(Id volume) const {
  const std::scoped_lock lock(mutex_);
  const auto found = keepers_.find(volume);
  return found != keepers_.end() ? found->second : nullptr;
}

Status Heads::ForEach(const std::function<Status(Id, HeadKeeper&)>& task) const {
  std::unique_lock lock(mutex_);
  const auto keepers = keepers_;
  lock.unlock();
  Status outcome;
  for (const auto& [volume, keeper] : keepers) {
    const Status done = task(volume, *keeper);
    if (outcome) outcome = done;
  }
  return outcome;
}

Status Heads::Inspect(Id volume, Lineage lineage, Timestamp through, bool forces_takeover) {
  auto keeper = std::make_shared<HeadKeeper>(journal_, volume, forces_takeover);
  TRY(keeper->Inspect(std::move(lineage), through));
  const std::scoped_lock lock(mutex_);
  inspected_[volume] = std::move(keeper);
  return {};
}

Status Heads::Enrol(Id volume, bool may_sweep) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<HeadKeeper> keeper = inspected_.extract(volume).mapped();
  lock.unlock();
  TRY(keeper->Enrol(may_sweep));
  lock.lock();
  keepers_[volume] = keeper;
  return {};
}

Status Heads::Release(Id volume) {
  const std::shared_ptr<HeadKeeper> keeper = Find(volume);
  {
    const std::scoped_lock lock(mutex_);
    keepers_.erase(volume);
  }
  return keeper ? keeper->Release() : Status();
}

Status Heads::BeforeChange(const Table& table) {
  if (table.definition().volume == kLocalVolume) return {};
  if (const std::shared_ptr<HeadKeeper> keeper = Find(table.definition().volume)) return keeper->Claim();
  TRY(journal_.TakeTurn());
  return Fail(ErrorKind::kBusy, "The storage volume of '{}' is not ready: try again", table.FullName());
}

Status Heads::AfterChange(const Table& table) {
  const TableDefinition& definition = table.definition();
  if (definition.volume == kLocalVolume || !WaitsForBucket(definition)) return {};
  FlushAbove(kMaxCarriedBytes, definition.volume, table.core().get());
  const std::shared_ptr<HeadKeeper> keeper = Find(definition.volume);
  const Status synced = keeper ? keeper->Sync() : Status();
  if (!synced) return FailAt("The change is in the directory, and not yet in the bucket", synced.error());
  return {};
}

void Heads::FlushAbove(uint64_t limit_bytes, Id volume, const TableCore* only) {
  if (journal_.unflushed_bytes() <= limit_bytes) return;
  std::vector<std::shared_ptr<TableCore>> cores;
  uint64_t bytes = 0;
  for (const auto& table : journal_.present().Pin()->AllTables()) {
    if (table->definition().volume != volume || (only != nullptr && table->core().get() != only)) continue;
    const uint64_t unflushed = table->UnflushedBytes();
    if (unflushed > 0) cores.push_back(table->core());
    bytes += unflushed;
  }
  if (bytes <= limit_bytes) return;
  // What cannot be flushed is carried.
  for (const auto& core : cores) std::ignore = FlushTable(journal_, *core);
}

Status Heads::SyncAll() {
  return ForEach([this](Id volume, HeadKeeper& keeper) {
    FlushAbove(kMaxCarriedBytes, volume, nullptr);
    return keeper.Sync();
  });
}

Status Heads::Tend(bool is_eager) {
  return ForEach([&](Id volume, HeadKeeper& keeper) -> Status {
    if (is_eager || keeper.IsDue()) {
      // Writes that a timely head carried would soon be flushed for their age, and need another.
      FlushAbove(is_eager ? kMaxCarriedBytes : 0, volume, nullptr);
      TRY(keeper.Checkpoint());
    }
    return keeper.DeleteDoomed();
  });
}

Status Heads::CloseAll() {
  return ForEach([](Id /*volume*/, HeadKeeper& keeper) -> Status {
    // What is left stays in the head for the next writer.
    std::ignore = keeper.DeleteDoomed();
    const Status closed = keeper.Close();
    if (!closed)
      return FailAt("The last changes are in the directory, and may not be in the bucket", closed.error());
    return {};
  });
}

}  // namespace lechwe
