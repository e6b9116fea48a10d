#pragma once

#include "arrow/decode.h"
#include "schema/column.h"

namespace lechwe {

// The same values as another type. Each converts as its text would in ParseValue, but that FLOAT widens
// exactly and lengths are not checked. A rejected row is NULL.
Column ConvertColumn(Column values, const Type& from, const Type& to, const RejectCell& reject);

}  // namespace lechwe
