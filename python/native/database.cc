#include "database.h"

#include "result.h"
#include "streams.h"
#include "table.h"

namespace lechwe::python {
namespace {

struct DatabaseHandle {
  static constexpr const char* kName = "lechwe.database";

  std::shared_ptr<Connection> connection;
};

const std::shared_ptr<Connection>& ConnectionOf(PyObject* database) {
  return FromHandle<DatabaseHandle>(database).connection;
}

}  // namespace

Ref Open(PyObject* directory, PyObject* read_only, PyObject* memory_bytes, PyObject* threads,
         PyObject* volume, PyObject* force_takeover, PyObject* disk_cache_bytes,
         PyObject* compacts_by_itself) {
  const std::filesystem::path path = BytesOf(directory);
  const Options options{
      .read_only = IsTrue(read_only),
      .memory_bytes = CountOf(memory_bytes),
      .threads = static_cast<unsigned>(CountOf(threads).value_or(0)),
      .volume = volume == Py_None ? std::nullopt : std::optional<std::string>(TextOf(volume)),
      .force_takeover = IsTrue(force_takeover),
      .disk_cache_bytes = CountOf(disk_cache_bytes),
      .compacts_by_itself = IsTrue(compacts_by_itself)};
  return MakeHandle(new DatabaseHandle{Blocking([&] { return Connection::Open(path, options); })});
}

Ref Close(PyObject* database) {
  Connection& connection = *PeekHandle<DatabaseHandle>(database).connection;
  if (!connection.is_inherited()) Blocking([&] { connection.database().Close(); });
  return None();
}

Ref Now(PyObject* database) {
  Database& opened = ConnectionOf(database)->database();
  return MakeTicks(Blocking([&] { return opened.Now(); }));
}

Ref Sql(PyObject* database, PyObject* current, PyObject* statement, PyObject* parameters) {
  const std::shared_ptr<Connection>& connection = ConnectionOf(database);
  const std::string_view text = TextOf(statement);
  ValueList values;
  values.AddKey(parameters);
  // A session of its own, so that Ctrl-C stops no other thread's statement.
  const Session session = connection->database().NewSession(TextOf(current));
  const Durability before = session.durability();
  std::optional<Rows> rows;
  Interruptibly([&] { rows = session.Sql(text, values.views()); }, [&] { session.Cancel(); });
  if (session.durability() != before) {
    Blocking([&] { connection->database().SetDurability(session.durability()); });
  }
  return MakeTuple(MakeResult(connection, *std::move(rows)), MakeText(session.database()));
}

Ref OpenTable(PyObject* database, PyObject* current, PyObject* name) {
  const std::shared_ptr<Connection>& connection = ConnectionOf(database);
  const std::string_view parent = TextOf(current);
  const std::string_view text = TextOf(name);
  const Table table = Blocking([&] { return connection->database().OpenTable(text, parent); });
  return MakeHandle(new TableHandle{connection, table});
}

Ref CreateTable(PyObject* database, PyObject* current, PyObject* name, PyObject* key, PyObject* capsule) {
  const std::shared_ptr<Connection>& connection = ConnectionOf(database);
  const std::string_view text = TextOf(name);
  TableOptions options{.database = std::string(TextOf(current))};
  ForEach(key, [&](PyObject* column) { options.key.emplace_back(TextOf(column)); });
  std::optional<Table> table;
  int64_t count = 0;
  if (PyCapsule_IsValid(capsule, "arrow_schema") != 0) {
    const auto& schema = *static_cast<ArrowSchema*>(PyCapsule_GetPointer(capsule, "arrow_schema"));
    table = Blocking([&] { return connection->database().CreateTable(text, schema, options); });
  } else {
    count = WriteFromCapsule(*connection, capsule, [&](ArrowArrayStream* rows) {
      table = connection->database().CreateTable(text, rows, options);
    });
  }
  return MakeTuple(MakeHandle(new TableHandle{connection, *table}), MakeInteger(count));
}

}  // namespace lechwe::python
