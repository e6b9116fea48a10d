#pragma once

#include <string>
#include <vector>

#include "schema/schema.h"

namespace lechwe {

struct RejectedRow {
  size_t row;          // In the batch.
  size_t column;       // The position in the schema of the column at fault.
  std::string reason;  // Without the place, which only the caller knows.
};

// The rows that no table with this schema can hold, in row order, each with its first fault.
std::vector<RejectedRow> FindBadRows(const Schema& schema, const RowBatch& rows);

}  // namespace lechwe
