#pragma once

#include <functional>

#include "engine/journal.h"
#include "tablet/next_version.h"

// Publishes versions that change no row. A table or a tablet that has been dropped needs none, so that is no
// error.

namespace lechwe {

// Gives each tablet that `choose` picks a version that `change` makes, all in one record. `least_horizon`
// is for files that were written earlier, when the table's history may have been shorter.
Status Revise(Journal& journal, TableCore& core, const std::function<bool(const TabletState&)>& choose,
              const std::function<Status(NextVersion&)>& change, Timestamp least_horizon = 0);

// Moves the writes in memory to files, for the tablets that `choose` picks.
Status FlushTablets(Journal& journal, TableCore& core, const std::function<bool(const TabletState&)>& choose);
Status FlushTable(Journal& journal, TableCore& core);

// Drops what is behind the history's horizon.
Status ReviewTable(Journal& journal, const Table& table);

// The table as the next record will find it, or null if it has been dropped. Every write in it is durable.
Result<std::shared_ptr<const Table>> LatestTable(Journal& journal, const TableCore& core);

}  // namespace lechwe
