#pragma once

#include <atomic>
#include <duckdb.hpp>
#include <string>
#include <vector>

// Plans as indented trees, where DuckDB would cut each detail to fit a narrow box. Both throw.
namespace lechwe {

std::vector<std::string> DescribePlan(duckdb::ClientContext& context,
                                      duckdb::unique_ptr<duckdb::SQLStatement> query);

// Runs the query, and gives each step's rows and time too.
std::vector<std::string> DescribeRun(duckdb::ClientContext& context,
                                     duckdb::unique_ptr<duckdb::SQLStatement> query,
                                     const std::atomic<bool>& cancelled);

}  // namespace lechwe
