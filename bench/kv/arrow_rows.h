#pragma once

#include "arrow/c_data.h"
#include "shape.h"

namespace kv {

// The rows to load, made as they are read. The shape must outlive the stream and its batches.
ArrowArrayStream StreamRows(const Shape& shape);

}  // namespace kv
