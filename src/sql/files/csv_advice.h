#pragma once

#include "base/error.h"
#include "sql/files/properties.h"
#include "text/csv_layout.h"
#include "text/csv_sample.h"

namespace lechwe {

// FILES() guesses no option, as StarRocks does not. But where the rows in `sample` plainly need another, and
// would be misread with no error, this fails and names it.
Status CheckCsvOptionsFit(const CsvStart& start, const CsvSample& sample, const ReadOptions& options,
                          bool is_one_column);

}  // namespace lechwe
