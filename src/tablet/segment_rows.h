#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "schema/predicate.h"
#include "tablet/segment_file.h"

namespace lechwe {

// Gives at least one row each time, and nothing at the end.
using RowSource = std::function<Result<std::optional<RowBatch>>()>;

// The live rows of a segment that pass the predicates, in stored order, with all of the schema's columns.
RowSource StreamRows(const Schema& schema, LiveSegment segment, std::vector<Predicate> predicates = {});
// The same in one batch.
Result<RowBatch> ReadRows(const Schema& schema, LiveSegment segment, std::vector<Predicate> predicates = {});

}  // namespace lechwe
