#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace lechwe {

struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;
};

// For each row group, where each column's pages lie.
using ParquetLayout = std::vector<std::vector<ByteRange>>;

// From a file's FileMetaData. Empty if that is malformed. It only steers read-ahead: DuckDB, which keeps its
// own copy to itself, is what reads and judges the file.
ParquetLayout SkimParquetFooter(std::string_view footer);

}  // namespace lechwe
