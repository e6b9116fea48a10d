#pragma once

#include "sql/statements/execute.h"

namespace lechwe {

// Answers `SELECT columns FROM table WHERE whole key [LIMIT 1]` with one get, as the planner would. False,
// with nothing sent, for any other query.
Result<bool> SelectByKey(const StatementContext& context, syntax::Span query);

}  // namespace lechwe
