#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "engine/journal.h"

// Gives definitions their ids and tablets, and records them.

namespace lechwe {

// Runs a change under the turn, and then deletes what it has dropped, or what it wrote before it failed.
Status InTurn(Journal& journal, const std::function<Status(Journal::Turn&)>& change);

// kAlreadyExists if a table or a view has it.
Status CheckNameIsFree(const Snapshot& snapshot, std::string_view database, std::string_view name);

// A table that has its objects, and is not yet in the catalog. Its folder is condemned until it is kept.
Result<std::shared_ptr<const Table>> PrepareTable(Journal& journal, Journal::Turn& turn,
                                                  std::string_view database, TableDefinition table);

// Makes the partitions of `next` that have no id, and drops those that it leaves out. `current` is the
// turn's. If the schema changes, or what is dropped is to be recoverable, no tablet may have writes in
// memory.
Status Redefine(Journal& journal, Journal::Turn& turn, const Table& current, TableDefinition next,
                bool is_recoverable = false);

// Makes and drops the partitions that are due by the table's schedule, if it is still there.
Status RollTable(Journal& journal, const Table& table);

// Makes the partitions that some rows of `table` lack. Returns a table with its columns and the present
// partitions, which is only for routing. `is_new` says that the table came from PrepareTable, as the result
// then has too. Requires MakesPartitionsOnDemand.
Result<std::shared_ptr<const Table>> AddPartitionsFor(Journal& journal, const Table& table, bool is_new,
                                                      const RowBatch& rows,
                                                      std::span<const uint32_t> homeless);

// kBusy.
std::unexpected<Error> FailAsDropped(const Table& table);

}  // namespace lechwe
