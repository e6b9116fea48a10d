#pragma once

#include <duckdb.hpp>
#include <duckdb/planner/logical_operator.hpp>
#include <memory>

#include "sql/bridge/scan.h"

namespace lechwe {

// Whether CollectKeys takes keys of this type: integers of up to 64 bits, or strings.
bool CanCollectKeys(const duckdb::LogicalType& type);

// Puts an operator on top of `rows` that passes them on, and publishes the values of `key` once it has seen
// them all. If they are more than `max_keys` it publishes only their range.
void CollectKeys(duckdb::unique_ptr<duckdb::LogicalOperator>& rows,
                 duckdb::unique_ptr<duckdb::Expression> key, std::shared_ptr<JoinKeys> target,
                 size_t max_keys);

}  // namespace lechwe
