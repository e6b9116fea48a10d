#include "lechwe/database.h"

#include "api/cursor.h"
#include "api/errors.h"
#include "api/statement.h"
#include "api/stream_writer.h"

namespace lechwe::api {

class SessionState : public std::enable_shared_from_this<SessionState> {
 public:
  // The Database's own, whose durability is the handle's.
  explicit SessionState(std::shared_ptr<Handle> handle)
      : handle_(std::move(handle)),
        waits_for_bucket_(handle_->waits_for_bucket()),
        database_(v1::kDefaultDatabase) {}
  SessionState(std::shared_ptr<Handle> handle, std::string_view database)
      : handle_(std::move(handle)),
        separate_durability_(handle_->waits_for_bucket().load()),
        waits_for_bucket_(separate_durability_),
        database_(database) {}

  v1::Durability durability() const {
    return waits_for_bucket_ ? v1::Durability::kBucket : v1::Durability::kLog;
  }

  const std::shared_ptr<Handle>& handle() const { return handle_; }

  std::string database() const {
    const std::scoped_lock lock(mutex_);
    return database_;
  }

  v1::Rows Run(std::string_view text, const v1::Values& values) {
    std::vector<Parameter> parameters;
    for (size_t index = 0; index < values.size(); ++index) {
      Result<Parameter> parameter = ToParameter(values[index]);
      if (!parameter) Throw(FailAt(std::format("Parameter {}", index + 1), parameter.error()).error());
      parameters.push_back(*std::move(parameter));
    }
    const Handle::Call call(*handle_);
    const std::string before = database();
    std::unique_ptr<Session> session = OrThrow(handle_->BorrowSession());
    session->Use(before);
    const bool waited = waits_for_bucket_;
    session->set_waits_for_bucket(waited);
    auto owned =
        std::make_unique<Statement>(*handle_, std::move(session), std::string(text), std::move(parameters));
    Statement& statement = *owned;
    auto cursor = std::make_shared<Cursor>(handle_, std::move(owned), shared_from_this());
    Statement::Start start = OrThrow(statement.AwaitStart());
    if (start.heading.empty()) {
      cursor->End();
      const std::scoped_lock lock(mutex_);
      if (start.database != before) database_ = start.database;
      if (start.waits_for_bucket != waited) waits_for_bucket_ = start.waits_for_bucket;
    }
    cursor->Describe(std::move(start.heading), start.affected_rows);
    return v1::Rows(std::move(cursor));
  }

  void Cancel() const { handle_->CancelGroup(this); }

 private:
  const std::shared_ptr<Handle> handle_;
  std::atomic<bool> separate_durability_ = false;
  std::atomic<bool>& waits_for_bucket_;
  mutable std::mutex mutex_;
  std::string database_;
};

}  // namespace lechwe::api

namespace lechwe::v1 {

using api::OrThrow;
using Call = api::Handle::Call;

std::string_view Version() { return LECHWE_VERSION; }

Rows Session::Sql(std::string_view statement, const Values& parameters) const {
  return state_->Run(statement, parameters);
}

void Session::Cancel() const { state_->Cancel(); }

std::string Session::database() const { return state_->database(); }

Durability Session::durability() const { return state_->durability(); }

Database Database::Open(const std::filesystem::path& directory, const Options& options) {
  // The program may change its working directory later.
  std::error_code error;
  const std::filesystem::path path = directory.empty() || IsLocation(directory.native())
                                         ? directory
                                         : std::filesystem::absolute(directory, error);
  if (error) {
    api::Throw(
        Fail(lechwe::ErrorKind::kIo, "Cannot find {}: {}", directory.native(), error.message()).error());
  }
  auto handle = std::make_shared<api::Handle>(
      OrThrow(Directory::Open({.path = path,
                               .volume = options.volume,
                               .forces_takeover = options.force_takeover,
                               .disk_cache_bytes = options.disk_cache_bytes,
                               .read_only = options.read_only,
                               .threads = options.threads,
                               .memory_bytes = options.memory_bytes,
                               .cache_bytes = options.cache_bytes,
                               .compacts_by_itself = options.compacts_by_itself})));
  return Database(std::make_shared<api::SessionState>(std::move(handle)));
}

Database::Database(Database&&) noexcept = default;

Database& Database::operator=(Database&& other) noexcept {
  const Database replaced(std::exchange(session_, std::move(other.session_)));
  return *this;
}

Database::~Database() {
  if (session_) std::ignore = session_->handle()->Close();
}

void Database::Close() {
  if (session_) OrThrow(session_->handle()->Close());
}

const std::shared_ptr<api::SessionState>& Database::session() const {
  if (!session_) api::ThrowInvalid("The Database was moved from");
  return session_;
}

Rows Database::Sql(std::string_view statement, const Values& parameters) const {
  return session()->Run(statement, parameters);
}

void Database::Cancel() const { session()->Cancel(); }

Session Database::NewSession(std::string_view database) const {
  const Call while_open(*session()->handle());
  return Session(std::make_shared<api::SessionState>(session()->handle(), database));
}

Durability Database::durability() const { return session()->durability(); }

void Database::SetDurability(Durability durability) const {
  Sql(durability == Durability::kBucket ? "SET durability = 'bucket'" : "SET durability = 'log'");
}

Table Database::OpenTable(std::string_view name, std::string_view database) const {
  auto table = std::make_shared<const api::TableName>(session()->handle(), database, name);
  const Call call(*table->handle);
  OrThrow(table->Pin(call));
  return Table(std::move(table));
}

Table Database::CreateTable(std::string_view name, const ArrowSchema& schema,
                            const TableOptions& options) const {
  TableDefinition definition = OrThrow(api::DefineTable(name, OrThrow(ImportSchema(schema)), options.key));
  const Call call(*session()->handle());
  OrThrow(call.database().CreateTable(options.database, std::move(definition)));
  OrThrow(call.AwaitDurability());
  return Table(std::make_shared<const api::TableName>(session()->handle(), options.database, name));
}

Table Database::CreateTable(std::string_view name, ArrowArrayStream* rows,
                            const TableOptions& options) const {
  ArrowReader reader = OrThrow(ArrowReader::Open(rows));
  TableDefinition definition = OrThrow(api::DefineTable(name, reader.fields(), options.key));
  auto table = std::make_shared<const api::TableName>(session()->handle(), options.database, name);
  OrThrow(api::CreateFromStream(Call(*table->handle), *table, std::move(definition), reader));
  return Table(std::move(table));
}

Timestamp Database::Now() const { return {OrThrow(Call(*session()->handle()).database().Now())}; }

}  // namespace lechwe::v1
