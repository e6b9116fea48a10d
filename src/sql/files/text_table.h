#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "schema/schema.h"
#include "sql/files/properties.h"
#include "sql/files/range_fetcher.h"
#include "text/byte_stream.h"
#include "text/column_profile.h"
#include "text/csv_layout.h"
#include "text/csv_sample.h"
#include "text/text_cutter.h"

namespace lechwe {

// The columns that an INSERT fills with all that a FILES() gives. Empty in any other statement.
struct TargetColumns {
  std::vector<ColumnSchema> columns;
  bool by_name = false;
};

struct TextFile {
  std::unique_ptr<ByteStream> text;  // At its first record.
  std::unique_ptr<TextFormat> format;
  uint64_t first_line = 1;
};

// CSV or JSON files as one table. Its readers name their columns as the table does, in any case. Thread-safe.
class TextTable {
 public:
  // Finds the columns, from a sample of the files if nothing else gives them. The first two outlive the
  // table.
  static Result<TextTable> Make(const ReadOptions& options, RangeFetcher& fetcher,
                                const TargetColumns& target);

  // Without those from the path.
  const Schema& schema() const { return schema_; }
  // Whether that column's type is only what the sample suggested.
  bool IsGuessed(size_t column) const { return is_guessed_[column]; }

  // Errors leave naming the file to the caller.
  Result<TextFile> Open(size_t file) const;

 private:
  TextTable(const ReadOptions& options, RangeFetcher& fetcher) : options_(&options), fetcher_(&fetcher) {}

  bool IsPositional() const { return options_->text.header == false; }
  Result<CsvLayout> LayoutOf(const CsvStart& start) const;
  Status NameFields(const CsvSample& sample, CsvLayout& layout) const;
  Status Sample();
  Status SampleFile(size_t file, std::vector<ColumnProfile>& profiles, Schema& found) const;
  void TakeTypes(const TargetColumns& target);

  const ReadOptions* options_;
  RangeFetcher* fetcher_;
  Schema schema_;  // Empty while it is sampled.
  std::vector<bool> is_guessed_;
  bool fills_target_ = false;
};

}  // namespace lechwe
