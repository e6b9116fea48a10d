#pragma once

#include <compare>

#include "base/error.h"
#include "lechwe/value.h"
#include "schema/schema.h"

namespace lechwe::api {

// A value to compare a column with, which the column need not be able to hold: 2.5 or 1000 for a TINYINT.
struct Operand {
  Value value;  // Of the column's type. No other lies between it and what was given.
  std::strong_ordering side = std::strong_ordering::equal;  // What was given <=> `value`.
};

// Fails, naming the column, if the two do not compare. For a float column, it is the nearest float.
Result<Operand> ToOperand(const v1::ValueView& given, const ColumnSchema& column);

}  // namespace lechwe::api
