#pragma once

#include <mutex>

#include "arrow/c_data.h"
#include "arrow/owned.h"
#include "process.h"

namespace lechwe::python {

// The rows of a scan or a statement, for Python or for an Arrow consumer. They are read once: whoever asks
// for rows first gets them all. Thread-safe. Its calls may block, and need no GIL.
class SharedRows {
 public:
  SharedRows(std::shared_ptr<Connection> connection, Rows rows)
      : connection_(std::move(connection)), rows_(std::move(rows)) {}

  const Connection& connection() const { return *connection_; }

  std::optional<Batch> NextBatch();
  // Makes a reader fail. Never waits for it.
  void Cancel() { rows_.Cancel(); }
  // Lets go of the snapshot.
  void Close();

  // Several streams may exist, because DuckDB takes one just for its schema. `reader` tells them apart.
  void RefuseIfRead();
  void ExportSchema(ArrowSchema* out);
  void ExportBatch(const void* reader, ArrowArray* out);
  void Release(const void* reader);

 private:
  // These require the mutex.
  ArrowArrayStream* StreamFor(const void* reader);
  void CheckCall(int code);

  const std::shared_ptr<Connection> connection_;
  std::mutex mutex_;  // Guards the rest.
  Rows rows_;
  ArrowOwned<ArrowArrayStream> stream_;  // Has the rows, once any stream was used.
  const void* reader_ = nullptr;         // Who took the first rows: `this` for Python, or if they are gone.
  bool is_closed_ = false;
};

// (handle, columns, affected rows), as lechwe.Result takes them.
Ref MakeResult(std::shared_ptr<Connection> connection, Rows rows);
// Of (name, type, nullable).
Ref MakeColumnList(std::span<const ColumnInfo> columns);

// The functions of _native.pyi.
Ref NextRows(PyObject* result);
Ref CloseResult(PyObject* result);
Ref ExportResult(PyObject* result);

}  // namespace lechwe::python
