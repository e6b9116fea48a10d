#pragma once

#include <duckdb.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>

namespace lechwe {

// Gives StarRocks' meaning to the casts that DuckDB adds where no rule is consulted: to text, as for the
// branches of a UNION, and from text for IN (subquery) and USING. Runs before DuckDB's optimiser.
void CorrectImplicitCasts(duckdb::OptimizerExtensionInput& input,
                          duckdb::unique_ptr<duckdb::LogicalOperator>& plan);

}  // namespace lechwe
