#pragma once

#include <duckdb.hpp>

namespace lechwe {

// Adds the optimizer pass that hands scans the keys of joins and the bounds of top-N sorts above them.
void RegisterPushdown(duckdb::DBConfig& config);

}  // namespace lechwe
