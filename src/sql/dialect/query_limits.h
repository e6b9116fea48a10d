#pragma once

#include <cstddef>

namespace lechwe {

// These keep parsing and planning off the end of the stack and out of quadratic or exponential time.
// docs/dialect.md states them.

inline constexpr size_t kMaxQueryBytes = size_t{16} << 20;
// Brackets, CASE and INTERVAL inside one another.
inline constexpr size_t kMaxNesting = 100;
// Levels of the syntax tree: `a + b + c` has three.
inline constexpr size_t kMaxTreeDepth = 400;
// Subqueries inside one another's select lists. Each level doubles DuckDB's time to plan.
inline constexpr size_t kMaxSelectListNesting = 12;
// In one FROM clause and its derived tables, which DuckDB orders together.
inline constexpr size_t kMaxJoinedTables = 64;
// In the whole query.
inline constexpr size_t kMaxSelects = 2'000;
inline constexpr size_t kMaxAndsAndOrs = 5'000;
// Nodes that the planner sees again because an alias or the operand of a CASE is used more than once.
inline constexpr size_t kMaxRepeatedNodes = 100'000;

}  // namespace lechwe
