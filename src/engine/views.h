#pragma once

#include <string>

#include "base/error.h"
#include "catalog/view_definition.h"
#include "engine/snapshot.h"

namespace lechwe {

// kNotFound if nothing has the name, and kInvalid if a table has it.
Result<const ViewDefinition*> FindView(const Snapshot& snapshot, const QualifiedName& name);

// Fails if `view`, once kept in `database`, would read itself or pass the limits on nesting.
Status CheckNesting(const Snapshot& snapshot, const std::string& database, const ViewDefinition& view);

}  // namespace lechwe
