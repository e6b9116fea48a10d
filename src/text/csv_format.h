#pragma once

#include <memory>
#include <string>
#include <vector>

#include "text/csv_splitter.h"
#include "text/options.h"
#include "text/records.h"

namespace lechwe {

// How the rows of one CSV file are written.
struct CsvLayout {
  CsvDialect dialect;
  std::vector<std::string> names;  // For each field, its column; empty to ignore the field.
  size_t trailing_fields = 0;      // Empty fields that may follow those, as dbgen writes.
  bool padded = false;             // A space follows every separator and belongs to it.
  bool fills_short_rows = false;   // With NULL. Otherwise they are bad rows.
  bool may_have_header = false;    // The first row is taken as data for want of evidence.
  size_t title_rows = 0;
  size_t data_begin = 0;  // The bytes above the first row: titles and the header.
};

// `options` must outlive the format.
std::unique_ptr<TextFormat> NewCsvFormat(CsvLayout layout, const FileOptions& options);

}  // namespace lechwe
