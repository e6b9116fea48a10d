#pragma once

#include <cstdint>
#include <optional>

#include "base/environment.h"
#include "engine/row_changes.h"
#include "engine/table.h"

namespace lechwe {

inline bool MayInsert(Operation operation) { return operation <= Operation::kUpsert; }
inline bool IsDelete(Operation operation) { return operation >= Operation::kDelete; }

// Makes the changes ones of this very table, with an entry in `omitted` for each column and a value in every
// cell. An omitted cell gets its default, or else a value that passes every check. Returns the first
// AUTO_INCREMENT value that it gave. It may be called again, for a later definition.
Result<std::optional<int64_t>> CompleteChanges(const Environment& environment, const Table& table,
                                               RowChanges& changes);

}  // namespace lechwe
