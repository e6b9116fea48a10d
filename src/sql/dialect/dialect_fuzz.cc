#include <cstdint>

#include "sql/dialect/dialect.h"

namespace {

struct Sandbox {
  static duckdb::DuckDB Open() {
    duckdb::DBConfig config;
    config.options.maximum_threads = 1;
    config.SetOptionByName("enable_external_access", duckdb::Value::BOOLEAN(false));
    config.SetOptionByName("autoload_known_extensions", duckdb::Value::BOOLEAN(false));
    return duckdb::DuckDB(nullptr, &config);
  }

  Sandbox() {
    lechwe::RegisterDialect(connection);
    CHECK(!connection.Query("CREATE TABLE t (i INT, de DECIMAL(15, 2), s TEXT, d DATE, dt TIMESTAMP)")
               ->HasError());
  }

  duckdb::DuckDB instance = Open();
  duckdb::Connection connection{instance};
};

}  // namespace

// Plans the query and does not run it, which might never end. Planning still computes every constant.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static Sandbox sandbox;
  const std::string_view query(reinterpret_cast<const char*>(data), size);
  auto statement = lechwe::TranslateQuery(query, {"default"});
  if (!statement) return 0;
  const auto prepared = sandbox.connection.Prepare(std::move(*statement));
  if (prepared->HasError()) {
    CHECK(prepared->GetErrorObject().Type() != duckdb::ExceptionType::INTERNAL);
    CHECK(!lechwe::ExplainQueryError(prepared->GetErrorObject(), query).message.empty());
  }
  return 0;
}
