#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lechwe/rows.h"
#include "lechwe/table.h"
#include "lechwe/value.h"

namespace lechwe::api {
class SessionState;
}  // namespace lechwe::api

namespace lechwe::v1 {

inline constexpr std::string_view kDefaultDatabase = "default";

// Such as "0.1.0".
std::string_view Version();

struct Options {
  // Sees what was acknowledged before it opened. Any number of readers may work beside the one writer.
  bool read_only = false;
  // For the cache, rows not yet in files, loads and queries together. At least 256 MiB. By default the
  // machine's or the container's.
  std::optional<uint64_t> memory_bytes = {};
  unsigned threads = 0;  // Zero is one for each core.

  // Such as "s3://bucket/prefix": where a new database keeps its tables. If one is there, this directory
  // takes it over. Keys, region and endpoint come from the AWS_* variables.
  std::optional<std::string> volume = {};
  // Takes it over even if it was not closed, and so may lack its last writes or still have a writer.
  bool force_takeover = false;
  std::optional<uint64_t> disk_cache_bytes = {};  // For buckets' data. By default 10 GiB.

  // For measurements.
  std::optional<uint64_t> cache_bytes = {};  // Instead of a quarter of the memory.
  bool compacts_by_itself = true;
};

struct TableOptions {
  // The columns of its PRIMARY KEY. Of rows with one key, the last stays. With none, it keeps duplicates.
  std::vector<std::string> key = {};
  std::string database = std::string(kDefaultDatabase);
};

// When a change is acknowledged: once it is in the directory's log, or only once its table's bucket has it
// too.
enum class Durability : uint8_t { kLog, kBucket };

// Statements that share a current database, and can be cancelled together. Thread-safe and cheap to make.
class Session {
 public:
  // Runs one statement, with a parameter for each `?`. It returns when a query has its first rows, or when
  // any other statement is done and durable.
  Rows Sql(std::string_view statement, const Values& parameters = {}) const;
  // Makes the statements that are running or being read fail with kCancelled.
  void Cancel() const;
  // USE changes it.
  std::string database() const;
  // SET durability changes it. It starts as the Database's.
  Durability durability() const;

  // Copies are the same session. Without moves, so that none is ever empty.
  Session(const Session&) = default;
  Session& operator=(const Session&) = default;

 private:
  friend class Database;

  explicit Session(std::shared_ptr<api::SessionState> state) : state_(std::move(state)) {}

  std::shared_ptr<api::SessionState> state_;
};

// One open directory. Thread-safe. Names of databases and tables are case-sensitive.
class Database {
 public:
  // Creates the directory if need be. Throws kBusy if another writer has it. With `read_only` it may
  // be a volume's location instead, whose latest checkpoint is then read.
  static Database Open(const std::filesystem::path& directory, const Options& options = {});
  Database(Database&&) noexcept;
  Database& operator=(Database&&) noexcept;
  // Closes it, and drops any error: nothing that was acknowledged depends on closing.
  ~Database();

  // Cancels running statements, waits for other calls, and frees the directory. It may be called again.
  void Close();

  // These use a session that the Database has of its own.
  Rows Sql(std::string_view statement, const Values& parameters = {}) const;
  void Cancel() const;
  // Like any current database, `database` is looked up by each statement, and may be gone.
  Session NewSession(std::string_view database = kDefaultDatabase) const;

  // That of its own session, as SET durability chooses it. It holds for writes through its Tables too.
  Durability durability() const;
  void SetDurability(Durability durability) const;

  Table OpenTable(std::string_view name, std::string_view database = kDefaultDatabase) const;
  // Makes a table with the columns of an Arrow struct.
  Table CreateTable(std::string_view name, const ArrowSchema& schema, const TableOptions& options = {}) const;
  // The same, with the stream's rows: all of them, or there is no table. It releases the stream.
  Table CreateTable(std::string_view name, ArrowArrayStream* rows, const TableOptions& options = {}) const;

  // A time after every acknowledged change and before every later one.
  Timestamp Now() const;

 private:
  explicit Database(std::shared_ptr<api::SessionState> session) : session_(std::move(session)) {}
  const std::shared_ptr<api::SessionState>& session() const;

  std::shared_ptr<api::SessionState> session_;
};

}  // namespace lechwe::v1
