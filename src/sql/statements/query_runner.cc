#include "sql/statements/query_runner.h"

#include <duckdb.hpp>
#include <duckdb/main/prepared_statement_data.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/query_node/select_node.hpp>

#include "sql/bridge/attach.h"
#include "sql/dialect/dialect.h"
#include "sql/files/files_function.h"
#include "sql/files/statement_files.h"
#include "sql/statements/duck_rows.h"
#include "sql/statements/parquet.h"
#include "sql/statements/plan_text.h"
#include "sql/statements/row_stream.h"

namespace lechwe {

QueryEngine::QueryEngine(Database& database, SqlOptions options)
    : database_(database), options_(std::move(options)) {}

QueryEngine::~QueryEngine() = default;

std::unique_ptr<duckdb::Connection> QueryEngine::Connect(StatementReads& reads) {
  const std::scoped_lock lock(mutex_);
  const auto connect = [&](duckdb::DuckDB& instance) {
    auto connection = std::make_unique<duckdb::Connection>(instance);
    ShareReads(*connection->context, reads);
    return connection;
  };
  if (instance_) return connect(*instance_);

  duckdb::DBConfig config;
  if (options_.threads != 0) config.options.maximum_threads = options_.threads;
  if (options_.memory_bytes != 0) config.options.maximum_memory = options_.memory_bytes;
  config.options.temporary_directory = options_.spill_folder;
  config.options.use_temporary_directory = !options_.spill_folder.empty();
  // The file cache would hold whole Parquet files in memory while they load.
  for (const char* feature : {"autoinstall_known_extensions", "autoload_known_extensions",
                              "allow_persistent_secrets", "enable_external_file_cache"}) {
    config.SetOptionByName(feature, duckdb::Value::BOOLEAN(false));
  }
  // DuckDB stores nothing, so a fault in one query has nothing to protect by refusing all later ones.
  config.SetOptionByName("disable_database_invalidation", duckdb::Value::BOOLEAN(true));

  auto instance = std::make_unique<duckdb::DuckDB>(nullptr, &config);
  auto connection = connect(*instance);
  RegisterDialect(*connection);
  AttachDatabase(*connection);
  RegisterFiles(*connection);
  instance_ = std::move(instance);
  return connection;
}

QueryRunner::QueryRunner(QueryEngine& engine) : engine_(engine), reads_(engine.database()) {}

QueryRunner::~QueryRunner() = default;

duckdb::Connection& QueryRunner::Connect() {
  if (!connection_) {
    connection_ = engine_.Connect(reads_);
    interrupt_ = &connection_->context->interrupted;
  }
  if (connection_database_ != database_) {
    UseDatabase(*connection_, database_);
    connection_database_ = database_;
  }
  return *connection_;
}

QueryContext QueryRunner::Context() {
  return {.database = database_,
          .parameters = &parameters_,
          .connection = connection_.get(),
          .last_insert_id = last_insert_id_};
}

template <class Work>
auto QueryRunner::Guarded(const QueryText& query, Work work) {
  using Outcome = decltype(work(*connection_));
  try {
    return work(Connect());
  } catch (const std::exception& thrown) {
    const Status running = CheckCancelled();
    return Outcome(std::unexpect,
                   running ? ExplainQueryError(duckdb::ErrorData(thrown), query) : running.error());
  }
}

void QueryRunner::BeginStatement(Parameters parameters) {
  cancelled_ = false;
  parameters_ = std::move(parameters);
}

void QueryRunner::EndStatement() {
  reads_.Reset();
  if (connection_) StatementFiles::Forget(*connection_->context);
  if (!connection_ || connection_->IsAutoCommit()) return;
  // Directly, since a ROLLBACK statement could be cancelled.
  duckdb::TransactionContext& transaction = connection_->context->transaction;
  if (transaction.HasActiveTransaction()) transaction.Rollback(nullptr);
}

Status QueryRunner::ExpectColumns(std::vector<ColumnSchema> columns, bool by_name) {
  return Guarded("", [&](duckdb::Connection& connection) {
    StatementFiles::Of(*connection.context).target = {std::move(columns), by_name};
    return Status();
  });
}

void QueryRunner::Cancel() {
  cancelled_ = true;
  if (std::atomic<bool>* interrupt = interrupt_) *interrupt = true;
}

Status QueryRunner::CheckCancelled() const {
  if (cancelled_) return Fail(ErrorKind::kCancelled, "the statement was cancelled");
  return {};
}

Status QueryRunner::Run(const QueryText& query, ResultSink& sink) {
  return Guarded(query, [&](duckdb::Connection& connection) -> Status {
    return StreamRows(*connection.context, TRY(TranslateQuery(query, Context())), cancelled_, sink);
  });
}

Status QueryRunner::RunPart(const QueryText& query, ResultSink& sink) {
  TRY(Guarded(query, [](duckdb::Connection& connection) {
    if (connection.IsAutoCommit()) connection.BeginTransaction();
    return Status();
  }));
  return Run(query, sink);
}

Status QueryRunner::RunWithRowIds(const QueryText& query, std::vector<std::string> table, ResultSink& sink) {
  return Guarded(query, [&](duckdb::Connection& connection) -> Status {
    auto select = TRY(TranslateQuery(query, Context()));
    table.emplace_back(kRowIdName);
    auto& items = select->node->Cast<duckdb::SelectNode>().select_list;
    items.insert(items.begin(), duckdb::make_uniq<duckdb::ColumnRefExpression>(
                                    duckdb::vector<std::string>(table.begin(), table.end())));
    return StreamRows(*connection.context, std::move(select), cancelled_, sink);
  });
}

Status QueryRunner::RunOver(const Listing& from, const QueryText& query, ResultSink& sink) {
  return Guarded(query, [&](duckdb::Connection& connection) -> Status {
    auto select = TRY(TranslateQuery(query, Context()));
    if (select->node->type != duckdb::QueryNodeType::SELECT_NODE) {
      return Fail(ErrorKind::kInvalid, "SHOW takes only WHERE, ORDER BY and LIMIT");
    }
    select->node->Cast<duckdb::SelectNode>().from_table = ToTableRef(from);
    return StreamRows(*connection.context, std::move(select), cancelled_, sink);
  });
}

Status QueryRunner::Explain(const QueryText& query, bool analyze, ResultSink& sink) {
  return Guarded(query, [&](duckdb::Connection& connection) -> Status {
    auto select = TRY(TranslateQuery(query, Context()));
    Listing plan;
    plan.columns = {{"Explain String", kTextType}};
    for (std::string& line : analyze ? DescribeRun(*connection.context, std::move(select), cancelled_)
                                     : DescribePlan(*connection.context, std::move(select))) {
      plan.rows.push_back({std::move(line)});
    }
    return plan.SendTo(sink);
  });
}

Result<QueryShape> QueryRunner::Describe(const QueryText& query) {
  return Guarded(query, [&](duckdb::Connection& connection) -> Result<QueryShape> {
    QueryShape shape;
    auto select = TRY(TranslateQuery(query, {.database = database_, .mentions = &shape.tables}));
    InspectPlan(*connection.context, std::move(select), [&](const duckdb::PreparedStatementData& plan) {
      shape.columns = ToResultColumns(plan.names, plan.types);
    });
    return shape;
  });
}

Status QueryRunner::ReadParquet(const std::filesystem::path& file, ResultSink& sink) {
  return Guarded("", [&](duckdb::Connection& connection) {
    return StreamRows(*connection.context, SelectFromParquet(file), cancelled_, sink);
  });
}

Result<uint64_t> QueryRunner::WriteParquet(const QueryText& query, const std::filesystem::path& file,
                                           const syntax::ParquetFormat& format) {
  return Guarded(query, [&](duckdb::Connection& connection) -> Result<uint64_t> {
    return CopyToParquet(*connection.context, *TRY(TranslateQuery(query, Context())), file, format,
                         cancelled_);
  });
}

}  // namespace lechwe
