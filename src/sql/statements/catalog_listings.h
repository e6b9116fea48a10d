#pragma once

#include <string_view>

#include "base/error.h"
#include "sql/statements/execute.h"
#include "sql/statements/listing.h"
#include "sql/statements/syntax.h"

namespace lechwe {

// The column that holds bytes. It is a number until it is printed, so that it sorts and compares as one.
inline constexpr std::string_view kSizeColumn = "DataSize";

// All the rows of a SHOW or DESC, with StarRocks' columns, before LIKE and WHERE.
Result<Listing> ListCatalog(const StatementContext& context, const syntax::Show& show);

}  // namespace lechwe
