#pragma once

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include "engine/load.h"
#include "sql/session.h"
#include "text/options.h"
#include "text/ordered_tasks.h"
#include "text/records.h"

namespace lechwe {

// Reads no rows.
Result<std::vector<ResultColumn>> ParquetColumns(Session& session, const std::filesystem::path& file);

// Converts and routes the rows of one Parquet file. Errors that have a place begin with it: "row 3, ...".
struct ParquetScan {
  Status Run(Session& session, const std::filesystem::path& file) const;

  Executor& executor;
  unsigned threads;
  const Load& load;
  const FileOptions& options;
  // Gets the rows in file order.
  std::function<Status(RoutedRows)> append;
  // As TextScan's. The text is the row as CSV.
  std::function<Status(std::string_view message, std::string_view text)> set_aside;
  Omissions& omissions;
};

}  // namespace lechwe
