#pragma once

#include <optional>
#include <string_view>

#include "base/error.h"
#include "schema/schema.h"
#include "text/csv_format.h"
#include "text/options.h"
#include "text/records.h"

namespace lechwe {

struct CsvStart {
  std::string_view text;  // The file's first bytes, in a Buffer.
  bool ends_file = true;
  std::optional<char> usual_separator;  // For the file's extension.
};

// These work out what the options leave open: the separator, the line end, titles and the header. Where the
// file allows two readings, the error names the option that chooses. A file with no record has no names.

// For a table that exists. Adds the header's other columns to `omissions`.
Result<CsvLayout> FitCsvLayout(const CsvStart& start, const Schema& table, const FileOptions& options,
                               Omissions& omissions);

// For a table to be made, whose columns from earlier files, if any, are in `so_far`.
Result<CsvLayout> InferCsvLayout(const CsvStart& start, const Schema& so_far, const FileOptions& options);

}  // namespace lechwe
