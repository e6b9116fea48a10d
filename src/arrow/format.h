#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "arrow/c_data.h"
#include "base/error.h"
#include "schema/type.h"

// Arrow's format strings, both ways.
namespace lechwe {

enum class ArrowStorage : uint8_t {
  kNull,
  kBits,
  kSigned,  // Also decimals, dates and times.
  kUnsigned,
  kFloat,
  kOffsets,  // Bytes; `width` is that of an offset.
  kViews,    // Bytes.
  kFixedBytes,
};

struct ArrowNumbers {
  ArrowStorage storage;
  uint32_t width = 0;  // Of an element, in bytes.
};

// How a column's values lie in an Arrow array, and what they mean.
struct ArrowFormat {
  ArrowNumbers values;
  Type type;                            // For a new table.
  Type decoded = type;                  // Holds what the array can, whatever its schema claims.
  int64_t ticks_per_second = 0;         // Where `decoded` is DATETIME.
  std::optional<ArrowNumbers> indices;  // Where the values are a dictionary's.
};

Result<ArrowFormat> ParseArrowFormat(const ArrowSchema& schema);

std::string ArrowFormatOf(const Type& type);

}  // namespace lechwe
