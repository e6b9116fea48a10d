#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "schema/schema.h"
#include "sql/dialect/files_call.h"
#include "sql/statements/syntax.h"
#include "store/bucket.h"
#include "text/csv_rewriter.h"
#include "text/options.h"

// What the properties of a FILES() mean. One that has no meaning here is refused by name.
namespace lechwe {

struct FilesLocation {
  std::string path;
  BucketSettings settings;
};

struct ReadOptions {
  FilesLocation location;
  bool lists_only = false;
  bool lists_recursively = false;

  FileFormat format = FileFormat::kParquet;
  std::vector<std::string> path_columns;
  bool fills_missing = false;
  std::vector<ColumnSchema> declared;  // Empty if the columns are to be found.
  uint64_t sample_files = 2;
  uint64_t sample_rows = 500;
  bool detects_types = true;

  FileOptions text;                   // For the text as it is after any rewriting.
  std::optional<ForeignCsv> foreign;  // Set if CSV must be rewritten to be read.
  bool says_enclose = false;
  bool says_trim = false;
};

struct WriteOptions {
  FilesLocation location;
  FileFormat format = FileFormat::kParquet;
  std::vector<std::string> partition_by;
  std::optional<uint64_t> file_bytes;  // Unset if files are not to be split.
  std::string compression;
  syntax::CsvFormat csv;
};

Result<ReadOptions> ToReadOptions(FileProperties properties);
Result<WriteOptions> ToWriteOptions(FileProperties properties);

// Such a column hides one of its name in the files.
bool IsPathColumn(const ReadOptions& options, std::string_view name);
std::string DescribeMissingColumn(std::string_view name);

}  // namespace lechwe
