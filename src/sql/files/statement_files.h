#pragma once

#include <duckdb.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "sql/files/parquet_read_ahead.h"
#include "sql/files/properties.h"
#include "sql/files/range_fetcher.h"
#include "sql/files/text_table.h"

namespace lechwe {

// The files of one FILES(), as they were when the statement listed them.
struct FileSource {
  FileSource(ReadOptions given, std::vector<FoundFile> files, const std::atomic<bool>& interrupted)
      : options(std::move(given)), fetcher(std::move(files), interrupted), parquet(fetcher) {}

  const ReadOptions options;
  RangeFetcher fetcher;
  ParquetReadAhead parquet;
  std::optional<TextTable> text;  // Once its columns are found.
};

// What a connection knows of files, from a statement's first FILES() to its end. DuckDB's trees and plans can
// be printed, so they hold a number in place of each setting of a bucket.
class StatementFiles final : public duckdb::ClientContextState {
 public:
  struct BucketFile {
    std::shared_ptr<FileSource> source;
    size_t index;
  };

  static StatementFiles& Of(duckdb::ClientContext& context);
  static void Forget(duckdb::ClientContext& context);

  // The arguments of the table function: each name, then its value. A view has no connection, and its
  // settings are refused: they would store a key, or choose where its readers' keys are sent.
  static Result<std::vector<std::string>> ToArguments(const FileProperties& properties,
                                                      duckdb::Connection* connection);
  // A statement may be planned several times, and lists its files only once.
  Result<std::shared_ptr<FileSource>> Open(duckdb::ClientContext& context,
                                           const std::vector<std::string>& arguments);

  // These two are thread-safe. The first gives the name under which DuckDB can read a file that is in a
  // bucket.
  std::string Expose(const BucketFile& file);
  std::optional<BucketFile> Find(const std::string& name);

  TargetColumns target;

 private:
  std::vector<std::string> secrets_;
  std::map<FileProperties, std::shared_ptr<FileSource>> sources_;
  std::mutex mutex_;
  std::map<std::string, BucketFile> exposed_;
};

}  // namespace lechwe
