#pragma once

#include <duckdb.hpp>

namespace lechwe {

// Adds the optimizer pass that hands each join's build-side keys to the scans that feed its other side.
void RegisterPushdown(duckdb::DBConfig& config);

}  // namespace lechwe
