#include <sqlite3.h>

#include <memory>
#include <string>

#include "engine.h"
#include "statements.h"

namespace kv {
namespace {

using Connection = std::unique_ptr<sqlite3, decltype([](sqlite3* db) { sqlite3_close(db); })>;
using Statement = std::unique_ptr<sqlite3_stmt, decltype([](sqlite3_stmt* it) { sqlite3_finalize(it); })>;

class SqliteSession final : public Session {
 public:
  explicit SqliteSession(const Setup& setup) : shape_(setup.shape) {
    const std::string file = setup.directory + "/t.sqlite";
    constexpr int kFlags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    sqlite3* opened = nullptr;
    // One process has the file, as with the other engines. That saves two system calls a statement.
    const int code = sqlite3_open_v2(file.c_str(), &opened, kFlags, "unix-excl");
    db_.reset(opened);
    Check(code);
    const uint64_t cache_kib = (setup.cache_bytes() + setup.write_buffer_bytes()) >> 10;
    Run("PRAGMA busy_timeout = 60000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
    Run("PRAGMA cache_size = -" + std::to_string(cache_kib));

    // An INTEGER key is the row id, so the table is its own index.
    const std::string key = KeyOf(shape_);
    Run(CreateStatement(shape_, "INTEGER"));
    const auto parameter = [](const Column& column) { return ":" + NameOf(column); };
    const auto upsert = [&](Change change) {
      return Prepare(
          UpsertStatement(shape_, change, "VALUES (" + ListColumns(shape_, change, parameter) + ")"));
    };
    begin_read_ = Prepare("BEGIN");
    begin_write_ = Prepare("BEGIN IMMEDIATE");
    commit_ = Prepare("COMMIT");
    get_ = Prepare("SELECT * FROM t WHERE " + key + " = ?");
    scan_ = Prepare("SELECT * FROM t WHERE " + key + " >= ? ORDER BY 1 LIMIT " + std::to_string(kScanRows));
    upsert_ = upsert(Change::kUpsert);
    partial_upsert_ = upsert(Change::kPartialUpsert);
  }

  void Load() override {
    Run("PRAGMA journal_mode = OFF; BEGIN");
    shape_.ForEachRow([&](const Row& row) { WriteOne(Change::kUpsert, row); });
    Run("COMMIT; PRAGMA journal_mode = WAL");
  }

  void Get(const Row& row, Checksum& checksum) override { Read(get_, row, checksum); }
  void MultiGet(std::span<const Row> rows, Checksum& checksum) override {
    Execute(begin_read_);
    for (const Row& row : rows) Get(row, checksum);
    Execute(commit_);
  }
  void Scan(const Row& first, Checksum& checksum) override { Read(scan_, first, checksum); }

  void Write(Change change, std::span<const Row> rows) override {
    Execute(begin_write_);
    for (const Row& row : rows) WriteOne(change, row);
    Execute(commit_);
  }

 private:
  void Check(int code) const {
    if (code != SQLITE_OK) Abandon(std::string("SQLite: ") + sqlite3_errmsg(db_.get()));
  }
  void Run(const std::string& sql) { Check(sqlite3_exec(db_.get(), sql.c_str(), nullptr, nullptr, nullptr)); }
  Statement Prepare(const std::string& sql) {
    sqlite3_stmt* statement = nullptr;
    Check(sqlite3_prepare_v3(db_.get(), sql.c_str(), -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
    return Statement(statement);
  }
  // The reset reports the step's error.
  void Execute(const Statement& statement) {
    sqlite3_step(statement.get());
    Check(sqlite3_reset(statement.get()));
  }

  void Bind(const Statement& statement, int parameter, const Row& row, size_t column) {
    const auto& [number, text] = row.cells[column];
    Check(shape_.columns[column].type == Type::kText
              ? sqlite3_bind_text(statement.get(), parameter, text.data(), text.size(), SQLITE_STATIC)
              : sqlite3_bind_int64(statement.get(), parameter, number));
  }

  void Read(const Statement& statement, const Row& row, Checksum& checksum) {
    Bind(statement, 1, row, 0);
    sqlite3_stmt* const result = statement.get();
    while (sqlite3_step(result) == SQLITE_ROW) {
      for (int at = 0; const Column& column : shape_.columns) {
        if (column.type == Type::kText) {
          const auto* text = static_cast<const char*>(sqlite3_column_blob(result, at));
          checksum.Add(std::string_view(text, sqlite3_column_bytes(result, at)));
        } else {
          checksum.Add(sqlite3_column_int64(result, at));
        }
        ++at;
      }
      checksum.EndRow();
    }
    Check(sqlite3_reset(result));
  }

  void WriteOne(Change change, const Row& row) {
    const Statement& statement = IsWhole(change) ? upsert_ : partial_upsert_;
    int parameter = 1;
    for (size_t column = 0; column < shape_.columns.size(); ++column) {
      if (Gives(shape_, change, column)) Bind(statement, parameter++, row, column);
    }
    Execute(statement);
  }

  const Shape& shape_;
  Connection db_;
  Statement begin_read_, begin_write_, commit_, get_, scan_, upsert_, partial_upsert_;
};

class Sqlite final : public Engine {
 public:
  // Counting memory would put one mutex around every thread's allocations.
  explicit Sqlite(const Setup& setup) : setup_(setup) { sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); }

  std::unique_ptr<Session> Connect() override { return std::make_unique<SqliteSession>(setup_); }

 private:
  Setup setup_;
};

}  // namespace

std::unique_ptr<Engine> Engine::Open(const Setup& setup) { return std::make_unique<Sqlite>(setup); }

}  // namespace kv
