#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/environment.h"
#include "engine/table.h"

// The values of cells that a change does not give.

namespace lechwe {

// NULL if it has none, and for AUTO_INCREMENT.
Value DefaultOf(const ColumnSchema& column, int64_t now_micros, Random& random);

// The position of the AUTO_INCREMENT column, if there is one.
std::optional<size_t> FindSerialColumn(const Schema& schema);

// Puts new AUTO_INCREMENT values in the given rows of that column, and returns the first. They are above all
// that the table has had, and all that the other rows have.
Result<std::optional<int64_t>> GiveSerials(const Table& table, std::span<const uint32_t> rows,
                                           Column& values);

}  // namespace lechwe
