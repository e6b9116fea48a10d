#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "engine/database.h"
#include "sql/bridge/statement_reads.h"
#include "sql/dialect/parameters.h"
#include "sql/dialect/query_text.h"
#include "sql/statements/listing.h"
#include "sql/statements/result_sink.h"

namespace duckdb {
class DuckDB;
class Connection;
}  // namespace duckdb

namespace lechwe {

struct QueryContext;
namespace syntax {
struct ParquetFormat;
}

struct SqlOptions {
  unsigned threads = 0;                // For one query; 0 is one for each core.
  uint64_t memory_bytes = 0;           // Past this, queries spill; 0 is DuckDB's default.
  std::filesystem::path spill_folder;  // Made when first needed. With none, queries cannot spill.
};

// What is known of a query once it is planned.
struct QueryShape {
  std::vector<ResultColumn> columns;
  std::vector<TableMention> tables;
};

// The DuckDB instance of one database. It starts with the first query, which DDL and literal INSERTs never
// wait for. Thread-safe.
class QueryEngine {
 public:
  QueryEngine(Database& database, SqlOptions options);
  ~QueryEngine();

  Database& database() const { return database_; }
  const SqlOptions& options() const { return options_; }
  // `reads` outlives the connection. Throws.
  std::unique_ptr<duckdb::Connection> Connect(StatementReads& reads);

 private:
  Database& database_;
  const SqlOptions options_;
  std::mutex mutex_;
  std::unique_ptr<duckdb::DuckDB> instance_;
};

// One session's way into DuckDB, and the edge of its exceptions. DuckDB is only ever given queries, so
// nothing is created in its own catalogs. Each `query` is in StarRocks' dialect. One thread at a time, but
// for Cancel.
class QueryRunner {
 public:
  explicit QueryRunner(QueryEngine& engine);
  ~QueryRunner();

  const std::string& database() const { return database_; }
  void Use(std::string database) { database_ = std::move(database); }
  void set_last_insert_id(int64_t id) { last_insert_id_ = id; }

  // These bracket each of the user's statements, whose queries share one snapshot. A query after EndStatement
  // reads a new one.
  void BeginStatement(Parameters parameters = {});
  void EndStatement();
  const Parameters& parameters() const { return parameters_; }
  StatementReads& reads() { return reads_; }
  const SqlOptions& options() const { return engine_.options(); }
  // Up to EndStatement, FILES() reads text as these columns' types: by their names, or else by their places.
  Status ExpectColumns(std::vector<ColumnSchema> columns, bool by_name);

  // Safe from any thread and from a signal handler.
  void Cancel();
  Status CheckCancelled() const;

  Status Run(const QueryText& query, ResultSink& sink);
  // The same, but all such queries up to EndStatement share one now().
  Status RunPart(const QueryText& query, ResultSink& sink);
  // Runs a plain SELECT, with one more column in front: the RowId of the table that it calls `table`.
  Status RunWithRowIds(const QueryText& query, std::vector<std::string> table, ResultSink& sink);
  // Runs a plain SELECT over the rows of `from`, whatever its FROM clause names.
  Status RunOver(const Listing& from, const QueryText& query, ResultSink& sink);

  // The plan, a line a row. `analyze` runs the query, and adds what each step did.
  Status Explain(const QueryText& query, bool analyze, ResultSink& sink);
  // Plans a query that a view could hold, and runs nothing.
  Result<QueryShape> Describe(const QueryText& query);

  Status ReadParquet(const std::filesystem::path& file, ResultSink& sink);
  // Returns the number of rows. A failure may leave part of the file.
  Result<uint64_t> WriteParquet(const QueryText& query, const std::filesystem::path& file,
                                const syntax::ParquetFormat& format);

 private:
  // Calls `work(connection)` and turns what it throws into an error about `query`.
  template <class Work>
  auto Guarded(const QueryText& query, Work work);
  duckdb::Connection& Connect();
  QueryContext Context();

  QueryEngine& engine_;
  std::string database_{kDefaultDatabase};
  int64_t last_insert_id_ = 0;
  Parameters parameters_;
  StatementReads reads_;
  std::unique_ptr<duckdb::Connection> connection_;
  std::string connection_database_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<std::atomic<bool>*> interrupt_ = nullptr;  // The connection's flag, once there is one.
};

}  // namespace lechwe
