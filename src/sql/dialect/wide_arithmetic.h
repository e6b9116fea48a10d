#pragma once

#include <duckdb.hpp>

namespace lechwe {

// Decimal arithmetic with 128-bit results. DuckDB's own keeps the product of two narrow decimals narrow and
// fails when it outgrows that, divides in floating point, and calls out of line for each wide value.
//
// Each operand is a DECIMAL of ten digits or more. The caller chooses the result's scale. A result of more
// than 38 digits is NULL, and so is a division by zero.
void AddDecimals(duckdb::DataChunk& operands, duckdb::ExpressionState& state, duckdb::Vector& result);
void SubtractDecimals(duckdb::DataChunk& operands, duckdb::ExpressionState& state, duckdb::Vector& result);
void MultiplyDecimals(duckdb::DataChunk& operands, duckdb::ExpressionState& state, duckdb::Vector& result);
// Rounds half away from zero.
void DivideDecimals(duckdb::DataChunk& operands, duckdb::ExpressionState& state, duckdb::Vector& result);
// DIV: the whole part of the quotient, as a LARGEINT.
void IntDivideDecimals(duckdb::DataChunk& operands, duckdb::ExpressionState& state, duckdb::Vector& result);

inline constexpr const char* kSumFunction = "starrocks_sum";

// Sums a number: as DuckDB does, unless it takes 128 bits. All integers sum to a HUGEINT, whose type has an
// alias if they were LARGEINTs, so that the others' sum can be told apart and narrowed to BIGINT.
duckdb::AggregateFunction SumFunction();

}  // namespace lechwe
