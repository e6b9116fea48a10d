#pragma once

#include <cstdint>

namespace lechwe {

// Databases, tables, partitions, tablets and transactions draw their ids from one counter.
using Id = uint64_t;

}  // namespace lechwe
