#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "base/error.h"
#include "engine/records.h"

namespace lechwe {

class HeadKeeper;
class Journal;

// Keeps the heads of all of a writer's buckets. Thread-safe. Call it without the journal's turn.
class Heads {
 public:
  explicit Heads(Journal& journal) : journal_(journal) {}

  // For each bucket at an open, and for one that is added, in this order. See HeadKeeper.
  Status Inspect(Id volume, Lineage lineage, Timestamp through, bool forces_takeover);
  Status Enrol(Id volume, bool may_sweep);
  // For one that has been dropped.
  Status Release(Id volume);

  // A change to a table's rows comes between these two.
  Status BeforeChange(const Table& table);
  Status AfterChange(const Table& table);

  // These may flush any table, so hold no table's lock.
  Status SyncAll();
  // Writes the heads that are due, or with `is_eager` all that have news, and deletes what has waited its
  // time.
  Status Tend(bool is_eager);
  Status CloseAll();

 private:
  std::shared_ptr<HeadKeeper> Find(Id volume) const;
  // Goes on after a failure.
  Status ForEach(const std::function<Status(Id, HeadKeeper&)>& task) const;
  // Flushes a volume's tables, or `only` one, if they have more than that in memory.
  void FlushAbove(uint64_t limit_bytes, Id volume, const TableCore* only);

  Journal& journal_;
  mutable std::mutex mutex_;  // Guards the rest.
  std::map<Id, std::shared_ptr<HeadKeeper>> inspected_;
  std::map<Id, std::shared_ptr<HeadKeeper>> keepers_;
};

}  // namespace lechwe
