#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "text/csv_splitter.h"

namespace lechwe {

struct SampleRecord {
  std::vector<std::string> fields;  // Without spaces around them.
  size_t filled = 0;                // Fields that are not empty.
  size_t begin = 0;                 // In the text.
  size_t next = 0;                  // Where the record after it begins.
  bool padded = false;              // A space follows every separator.
  bool malformed = false;
  bool after_gap = false;  // An empty row is above it.

  // The number of fields, less the empty ones at the end.
  size_t UsedWidth() const;
};

// The first records of a file that are not empty, as one dialect divides them.
struct CsvSample {
  // `start` lies in a Buffer. Unless it `ends_file`, its last record may be cut short, and is left out.
  CsvSample(std::string_view start, size_t from, bool ends_file, const CsvDialect& dialect);

  CsvDialect dialect;
  std::vector<SampleRecord> records;
  size_t width = 1;     // The commonest number of fields above one, if any record has more than one.
  size_t agreeing = 0;  // Well-formed records with that many.
};

}  // namespace lechwe
