#pragma once

#include <atomic>
#include <duckdb.hpp>
#include <functional>

#include "base/error.h"
#include "sql/statements/result_sink.h"

namespace lechwe {

// Runs `statement` on all of DuckDB's threads and this one, and passes its rows to `sink` in order as they
// come, holding a bounded number. Returns the sink's error and throws DuckDB's, which is an interrupt once
// `cancelled` is set. Either way the query has ended.
Status StreamRows(duckdb::ClientContext& context, duckdb::unique_ptr<duckdb::SQLStatement> statement,
                  const std::atomic<bool>& cancelled, ResultSink& sink);

// Plans `statement` and shows the plan to `inspect`, but runs nothing. Throws.
void InspectPlan(duckdb::ClientContext& context, duckdb::unique_ptr<duckdb::SQLStatement> statement,
                 const std::function<void(duckdb::PreparedStatementData&)>& inspect);

}  // namespace lechwe
