#pragma once

#include <functional>
#include <span>
#include <vector>

#include "arrow/c_data.h"
#include "arrow/field.h"
#include "base/error.h"
#include "schema/column.h"

// Hands rows to an Arrow consumer, which then owns `out` and may release it on any thread.
namespace lechwe {

void ExportSchema(std::span<const ArrowField> fields, ArrowSchema* out);

// A struct array with a child for each field. Most columns are handed over without a copy.
Status ExportBatch(std::span<const ArrowField> fields, RowBatch rows, ArrowArray* out);

// Fills an empty vector with the next rows, a column for each field. False at the end.
using BatchSource = std::move_only_function<Result<bool>(RowBatch& rows)>;

// The consumer calls `next`, on one thread at a time, and destroys it by releasing the stream.
void ExportStream(std::vector<ArrowField> fields, BatchSource next, ArrowArrayStream* out);

}  // namespace lechwe
