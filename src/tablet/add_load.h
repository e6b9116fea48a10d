#pragma once

#include <cstdint>

#include "tablet/next_version.h"

namespace lechwe {

// Of a segment of removed keys.
Schema KeysSchema(const Schema& table);

// Adds what a load does, to a base that has no writes in memory. Returns how many of its rows met an older
// row with their key.
Result<uint64_t> AddLoad(NextVersion& next, const TransactionLog& log);

}  // namespace lechwe
