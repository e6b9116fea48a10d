#pragma once

#include <memory>
#include <optional>
#include <string>

#include "text/byte_stream.h"
#include "text/csv_splitter.h"

namespace lechwe {

// CSV as StarRocks describes it, which allows more than CsvSplitter does.
struct ForeignCsv {
  std::string separator;
  std::string line_end;
  std::optional<char> quote;
  std::optional<char> escape;  // Makes the next byte ordinary, within quotes or not. A bare \N stays NULL.

  bool NeedsRewriting() const;
  // The dialect of the text, once it is rewritten if it needs that.
  CsvDialect ReadAs() const;
};

// The same records and fields, in the dialect `csv.ReadAs()`.
std::unique_ptr<ByteStream> RewriteCsv(std::unique_ptr<ByteStream> text, ForeignCsv csv);

}  // namespace lechwe
