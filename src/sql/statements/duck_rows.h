#pragma once

#include <duckdb.hpp>
#include <vector>

#include "schema/column.h"
#include "sql/statements/listing.h"

// Moves rows between DuckDB's vectors and our columns. Everything here throws.
namespace lechwe {

std::vector<ResultColumn> ToResultColumns(const duckdb::vector<std::string>& names,
                                          const duckdb::vector<duckdb::LogicalType>& types);

// Appends `count` values to a column of the `type` that ToResultColumns gave for them.
void AppendVector(duckdb::ClientContext& context, duckdb::Vector& values, size_t count, const Type& type,
                  Column& out);

// A FROM clause that yields the listing's rows in order. Its columns are text or numbers.
duckdb::unique_ptr<duckdb::TableRef> ToTableRef(const Listing& listing);

}  // namespace lechwe
