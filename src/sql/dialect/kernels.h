#pragma once

#include <array>
#include <duckdb.hpp>
#include <span>
#include <string_view>

namespace lechwe {

// A function that we compute ourselves, because DuckDB has none with its meaning. NULL gives NULL.
struct Kernel {
  std::string_view name;  // StarRocks' name, or one that starts with _ for a step in other functions.
  void (*run)(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result);
  size_t arity;
  std::array<duckdb::LogicalTypeId, 3> parameters;  // ANY takes the argument as it is.
  duckdb::LogicalTypeId result;
  bool can_throw = false;
  duckdb::function_statistics_t statistics = nullptr;

  duckdb::ScalarFunction ToFunction() const;
};

// Kernels of one name are neighbours, and differ in arity.
std::span<const Kernel> Kernels();

// Writes arrays, maps and structs as StarRocks does: ["a",null].
bool CastNestedToText(duckdb::Vector& source, duckdb::Vector& result, duckdb::idx_t count,
                      duckdb::CastParameters& parameters);

}  // namespace lechwe
