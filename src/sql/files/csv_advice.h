#pragma once

#include <span>

#include "base/error.h"
#include "sql/files/properties.h"
#include "text/csv_layout.h"
#include "text/csv_sample.h"

namespace lechwe {

// FILES() guesses no option, as StarRocks does not. But where the rows in `sample` plainly need another, and
// would be misread with no error, this fails and names it. `given` has the columns, unless they are guessed.
Status CheckCsvOptionsFit(const CsvStart& start, const CsvSample& sample, const ReadOptions& options,
                          std::span<const ColumnSchema> given);

}  // namespace lechwe
