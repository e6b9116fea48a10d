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
// AND, OR and WHEN, in the whole query.
inline constexpr size_t kMaxConditions = 10'000;
// Nodes that the planner sees again because an alias or the operand of a CASE is used more than once.
inline constexpr size_t kMaxRepeatedNodes = 200'000;

}  // namespace lechwe
