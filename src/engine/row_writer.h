#pragma once

#include <string_view>

#include "engine/journal.h"
#include "engine/row_changes.h"

namespace lechwe {

// See Database::Write.
Result<WriteOutcome> WriteRows(Journal& journal, std::string_view database, std::string_view table,
                               RowChanges changes);

}  // namespace lechwe
