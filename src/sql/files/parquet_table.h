#pragma once

#include <duckdb.hpp>
#include <memory>

#include "sql/files/statement_files.h"

// FILES() on Parquet, through DuckDB's reader. Everything here throws.
namespace lechwe {

// Lets DuckDB read the files of buckets that a statement's FILES() have found, and no others.
void RegisterBucketFiles(duckdb::DatabaseInstance& instance);

// A query over all the files, with one type for each name. It reads every file's footer.
duckdb::unique_ptr<duckdb::TableRef> ParquetTable(duckdb::ClientContext& context,
                                                  const std::shared_ptr<FileSource>& source);

}  // namespace lechwe
