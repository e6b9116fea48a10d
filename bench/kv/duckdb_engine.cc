#include <duckdb.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "engine.h"
#include "statements.h"

namespace kv {
namespace {

void Check(const char* error) {
  if (error != nullptr) Abandon(std::string("DuckDB: ") + error);
}

template <class Handle, void (*Destroy)(Handle*)>
using Owned =
    std::unique_ptr<std::remove_pointer_t<Handle>, decltype([](Handle handle) { Destroy(&handle); })>;

void DestroyAppender(duckdb_appender* appender) { duckdb_appender_destroy(appender); }

using Appender = Owned<duckdb_appender, DestroyAppender>;
using Statement = Owned<duckdb_prepared_statement, duckdb_destroy_prepare>;
using Chunk = Owned<duckdb_data_chunk, duckdb_destroy_data_chunk>;

void Check(const Appender& appender, duckdb_state state) {
  if (state != DuckDBSuccess) Check(duckdb_error_data_message(duckdb_appender_error_data(appender.get())));
}

class DuckDbSession final : public Session {
 public:
  DuckDbSession(duckdb_database database, const Shape& shape) : shape_(shape) {
    duckdb_connection connection = nullptr;
    if (duckdb_connect(database, &connection) != DuckDBSuccess) Check("cannot connect");
    connection_.reset(connection);
    const std::string key = KeyOf(shape);
    Run(CreateStatement(shape));

    std::string parameters = "?";
    for (int count = 1; count < kMultiGetRows; ++count) parameters += ", ?";
    get_ = Prepare("FROM t WHERE " + key + " = ?");
    multi_get_ = Prepare("FROM t WHERE " + key + " IN (" + parameters + ")");
    scan_ = Prepare("FROM t WHERE " + key + " >= ? ORDER BY 1 LIMIT " + std::to_string(kScanRows));

    load_ = MakeAppender(Change::kUpsert, "INSERT INTO t FROM batch");
    upsert_ = MakeAppender(Change::kUpsert, UpsertStatement(shape, Change::kUpsert, "FROM batch"));
    partial_upsert_ =
        MakeAppender(Change::kPartialUpsert, UpsertStatement(shape, Change::kPartialUpsert, "FROM batch"));
  }

  void Load() override {
    Run("BEGIN");
    shape_.ForEachRow([&](const Row& row) { Append(load_, Change::kUpsert, row); });
    Check(load_, duckdb_appender_flush(load_.get()));
    Run("COMMIT; CHECKPOINT");
  }

  void Get(const Row& row, Checksum& checksum) override { Read(get_, {&row, 1}, checksum); }
  void MultiGet(std::span<const Row> rows, Checksum& checksum) override { Read(multi_get_, rows, checksum); }
  void Scan(const Row& first, Checksum& checksum) override { Read(scan_, {&first, 1}, checksum); }

  void Write(Change change, std::span<const Row> rows) override {
    const Appender& appender = IsWhole(change) ? upsert_ : partial_upsert_;
    for (const Row& row : rows) Append(appender, change, row);
    Check(appender, duckdb_appender_flush(appender.get()));
  }

 private:
  void Run(const std::string& sql) {
    duckdb_result result;
    duckdb_query(connection_.get(), sql.c_str(), &result);
    Check(duckdb_result_error(&result));
    duckdb_destroy_result(&result);
  }

  Statement Prepare(const std::string& sql) {
    duckdb_prepared_statement statement = nullptr;
    duckdb_prepare(connection_.get(), sql.c_str(), &statement);
    Check(duckdb_prepare_error(statement));
    return Statement(statement);
  }

  // Each flush runs `sql` on the appended rows, as the table `batch`.
  Appender MakeAppender(Change change, const std::string& sql) {
    std::vector<duckdb_logical_type> types;
    std::vector<const char*> names;
    for (size_t at = 0; at < shape_.columns.size(); ++at) {
      if (!Gives(shape_, change, at)) continue;
      const Column& column = shape_.columns[at];
      names.push_back(column.name.data());
      types.push_back(duckdb_create_logical_type(column.type == Type::kText  ? DUCKDB_TYPE_VARCHAR
                                                 : column.type == Type::kInt ? DUCKDB_TYPE_INTEGER
                                                                             : DUCKDB_TYPE_BIGINT));
    }
    duckdb_appender made = nullptr;
    const duckdb_state state = duckdb_appender_create_query(connection_.get(), sql.c_str(), types.size(),
                                                            types.data(), "batch", names.data(), &made);
    for (duckdb_logical_type& type : types) duckdb_destroy_logical_type(&type);
    Appender appender(made);
    Check(appender, state);
    return appender;
  }

  void Append(const Appender& appender, Change change, const Row& row) {
    for (size_t at = 0; at < shape_.columns.size(); ++at) {
      if (!Gives(shape_, change, at)) continue;
      const auto& [number, text] = row.cells[at];
      Check(appender, shape_.columns[at].type == Type::kText
                          ? duckdb_append_varchar_length(appender.get(), text.data(), text.size())
                          : duckdb_append_int64(appender.get(), number));
    }
    Check(appender, duckdb_appender_end_row(appender.get()));
  }

  Cell CellOf(const Chunk& chunk, size_t column, size_t row) const {
    void* const values = duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk.get(), column));
    if (shape_.columns[column].type == Type::kBigint) return {.number = static_cast<int64_t*>(values)[row]};
    if (shape_.columns[column].type == Type::kInt) return {.number = static_cast<int32_t*>(values)[row]};
    duckdb_string_t& text = static_cast<duckdb_string_t*>(values)[row];
    return {.text = {duckdb_string_t_data(&text), duckdb_string_t_length(text)}};
  }

  void Read(const Statement& statement, std::span<const Row> keys, Checksum& checksum) {
    for (idx_t parameter = 0; const Row& row : keys) {
      const auto& [number, text] = row.key();
      shape_.has_text_key()
          ? duckdb_bind_varchar_length(statement.get(), ++parameter, text.data(), text.size())
          : duckdb_bind_int64(statement.get(), ++parameter, number);
    }
    duckdb_result result;
    duckdb_execute_prepared(statement.get(), &result);
    Check(duckdb_result_error(&result));
    while (const Chunk chunk{duckdb_fetch_chunk(result)}) {
      for (idx_t row = 0; row < duckdb_data_chunk_get_size(chunk.get()); ++row) {
        // IN gives a row once, however often its key is listed.
        const Cell key = CellOf(chunk, 0, row);
        const auto has_key = [&](const Row& it) {
          return it.key().number == key.number && it.key().text == key.text;
        };
        for (auto copies = keys.size() > 1 ? std::ranges::count_if(keys, has_key) : 1; copies > 0; --copies) {
          for (size_t at = 0; const Column& column : shape_.columns)
            checksum.Add(column, CellOf(chunk, at++, row));
          checksum.EndRow();
        }
      }
    }
    duckdb_destroy_result(&result);
  }

  const Shape& shape_;
  Owned<duckdb_connection, duckdb_disconnect> connection_;
  Statement get_, multi_get_, scan_;
  Appender load_, upsert_, partial_upsert_;
};

class DuckDb final : public Engine {
 public:
  explicit DuckDb(const Setup& setup) : shape_(setup.shape) {
    duckdb_config config = nullptr;
    duckdb_create_config(&config);
    const auto set = [&](const char* name, const std::string& value) {
      if (duckdb_set_config(config, name, value.c_str()) != DuckDBSuccess) Check(name);
    };
    set("autoinstall_known_extensions", "false");
    set("autoload_known_extensions", "false");
    set("threads", std::to_string(setup.threads));
    set("memory_limit", std::to_string(setup.memory_bytes) + "B");
    set("checkpoint_threshold", std::to_string(setup.write_buffer_bytes()) + "B");
    duckdb_database database = nullptr;
    char* error = nullptr;
    duckdb_open_ext((setup.directory + "/peer.duckdb").c_str(), &database, config, &error);
    duckdb_destroy_config(&config);
    Check(error);
    database_.reset(database);
  }

  std::unique_ptr<Session> Connect() override {
    return std::make_unique<DuckDbSession>(database_.get(), shape_);
  }

 private:
  const Shape& shape_;
  Owned<duckdb_database, duckdb_close> database_;
};

}  // namespace

std::unique_ptr<Engine> Engine::Open(const Setup& setup) { return std::make_unique<DuckDb>(setup); }

}  // namespace kv
