#pragma once

#include <vector>

#include "engine/load.h"

namespace lechwe {

// The rows that no table with this schema can hold, in row order, each with its first fault.
std::vector<RejectedRow> FindBadRows(const Schema& schema, const RowBatch& rows);

}  // namespace lechwe
