#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "engine/database.h"
#include "schema/schema.h"

namespace lechwe {

struct ResultColumn {
  std::string name;
  Type type;  // Results of a type that tables cannot hold, such as arrays, come as text.
};

// Receives a statement's rows as they are produced. An error from it stops the statement.
class ResultSink {
 public:
  virtual ~ResultSink() = default;
  // Called once, first, by each statement that returns rows.
  virtual Status Begin(std::span<const ResultColumn> columns) = 0;
  virtual Status Write(const RowBatch& rows) = 0;
};

struct StatementSummary {
  std::optional<uint64_t> affected_rows;  // For statements that write or export rows.
};

struct SqlOptions {
  unsigned threads = 0;                // For one query; 0 is one for each core.
  uint64_t memory_bytes = 0;           // Past this, queries spill; 0 is DuckDB's default.
  std::filesystem::path spill_folder;  // Made when first needed.
};

// What the sessions of one database share. `database` outlives it, and it outlives its sessions.
class SqlEngine {
 public:
  static Result<std::unique_ptr<SqlEngine>> Start(Database& database, const SqlOptions& options);
  ~SqlEngine();
};

// One user's connection. One thread at a time, but for Cancel. No exception leaves it.
class Session {
 public:
  explicit Session(SqlEngine& engine);
  ~Session();

  // Runs one statement in StarRocks' dialect.
  Result<StatementSummary> Execute(std::string_view statement, ResultSink& sink);

  // Streams the rows of one Parquet file, in file order.
  Status ReadParquet(const std::filesystem::path& file, ResultSink& sink);

  // Makes the running statement fail with kCancelled. Safe from any thread and from a signal handler.
  void Cancel();

  const std::string& current_database() const;
};

}  // namespace lechwe
