#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "engine/database.h"
#include "sql/dialect/parameters.h"
#include "sql/statements/query_runner.h"
#include "sql/statements/result_sink.h"

namespace lechwe {

// What the sessions of one database share. `database` outlives it, and it outlives its sessions.
class SqlEngine {
 public:
  static Result<std::unique_ptr<SqlEngine>> Start(Database& database, const SqlOptions& options);

 private:
  friend class Session;
  SqlEngine(Database& database, const SqlOptions& options) : queries_(database, options) {}

  QueryEngine queries_;
};

// One user's connection. One thread at a time, but for Cancel. No exception leaves it.
class Session {
 public:
  explicit Session(SqlEngine& engine) : database_(engine.queries_.database()), queries_(engine.queries_) {}

  // Runs one statement in StarRocks' dialect. There is a parameter for each `?`, in order.
  Result<StatementSummary> Execute(std::string_view statement, ResultSink& sink,
                                   std::span<const Parameter> parameters = {});

  // Streams the rows of one Parquet file, in file order.
  Status ReadParquet(const std::filesystem::path& file, ResultSink& sink);

  // Makes the running statement fail with kCancelled. Safe from any thread and from a signal handler.
  void Cancel() { queries_.Cancel(); }

  const std::string& current_database() const { return queries_.database(); }
  // As USE, but it need not exist.
  void Use(std::string database) { queries_.Use(std::move(database)); }

  // What SET durability chose.
  bool waits_for_bucket() const { return waits_for_bucket_; }
  void set_waits_for_bucket(bool waits) { waits_for_bucket_ = waits; }

 private:
  Result<StatementSummary> Run(std::string_view statement, ResultSink& sink,
                               std::span<const Parameter> parameters);

  Database& database_;
  QueryRunner queries_;
  bool waits_for_bucket_ = false;
};

}  // namespace lechwe
