#pragma once

#include <memory>
#include <string_view>

#include "schema/schema.h"
#include "text/options.h"
#include "text/records.h"

namespace lechwe {

// Whether a file that begins so holds JSON objects.
bool LooksLikeJson(std::string_view start);

// Objects, one a line, or spread over lines, or in one array: `start`, the file's first bytes, tells which.
// Readers give the columns of `table`; without one, a column for each key that they meet. `table` and
// `options` must outlive the format.
std::unique_ptr<TextFormat> NewJsonFormat(std::string_view start, const Schema* table,
                                          const FileOptions& options);

}  // namespace lechwe
