#pragma once

#include "base/error.h"
#include "catalog/view_definition.h"
#include "sql/statements/execute.h"

namespace lechwe {

// The view that the statement describes, once its query has been planned. Nothing is run.
Result<ViewDefinition> DefineView(const StatementContext& context, const syntax::CreateView& create);

}  // namespace lechwe
