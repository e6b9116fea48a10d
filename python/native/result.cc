#include "result.h"

#include <cerrno>

#include "streams.h"
#include "values.h"

namespace lechwe::python {
namespace {

struct ResultHandle {
  static constexpr const char* kName = "lechwe.result";

  // It may wait for a query to stop.
  ~ResultHandle() {
    Blocking([&] { rows.reset(); });
  }

  std::shared_ptr<Connection> connection;
  std::shared_ptr<SharedRows> rows;
};

[[noreturn]] void RefuseSecondRead() {
  throw Error(ErrorKind::kInvalid,
              "the result was already read or closed: run it again, or keep its rows with to_arrow()");
}

}  // namespace

std::optional<Batch> SharedRows::NextBatch() {
  const std::scoped_lock lock(mutex_);
  if (is_closed_ || (reader_ != nullptr && reader_ != this)) RefuseSecondRead();
  if (stream_) throw Error(ErrorKind::kInvalid, "the result was handed to an Arrow reader: run it again");
  reader_ = this;
  return rows_.NextBatch();
}

void SharedRows::Close() {
  Cancel();
  const std::scoped_lock lock(mutex_);
  if (std::exchange(is_closed_, true)) return;
  // `rows_` itself must stay for Cancel, which takes no lock.
  if (!stream_) rows_.ExportTo(stream_.get());
  stream_ = {};
}

ArrowArrayStream* SharedRows::StreamFor(const void* reader) {
  if (is_closed_ || (reader_ != nullptr && reader_ != reader)) RefuseSecondRead();
  if (!stream_) rows_.ExportTo(stream_.get());
  return stream_.get();
}

void SharedRows::CheckCall(int code) {
  if (code == 0) return;
  const ErrorKind kind = code == EIO ? ErrorKind::kIo : ErrorKind::kInvalid;
  throw Error(code == ECANCELED ? ErrorKind::kCancelled : kind, stream_->get_last_error(stream_.get()));
}

void SharedRows::RefuseIfRead() {
  const std::scoped_lock lock(mutex_);
  if (is_closed_ || reader_ != nullptr) RefuseSecondRead();
}

void SharedRows::ExportSchema(ArrowSchema* out) {
  const std::scoped_lock lock(mutex_);
  ArrowArrayStream* stream = StreamFor(reader_ == this ? nullptr : reader_);
  CheckCall(stream->get_schema(stream, out));
}

void SharedRows::ExportBatch(const void* reader, ArrowArray* out) {
  const std::scoped_lock lock(mutex_);
  ArrowArrayStream* stream = StreamFor(reader);
  reader_ = reader;
  CheckCall(stream->get_next(stream, out));
}

void SharedRows::Release(const void* reader) {
  if (const std::scoped_lock lock(mutex_); reader_ != reader) return;
  Close();
}

Ref MakeColumnList(std::span<const ColumnInfo> columns) {
  Ref list(PyList_New(0));
  for (const ColumnInfo& column : columns) {
    Append(list,
           MakeTuple(MakeText(column.name), MakeText(column.type.ToString()), MakeBool(column.nullable)));
  }
  return list;
}

Ref MakeResult(std::shared_ptr<Connection> connection, Rows rows) {
  const Ref columns = MakeColumnList(rows.columns());
  const Ref affected = rows.affected_rows() ? MakeInteger(*rows.affected_rows()) : None();
  auto shared = std::make_shared<SharedRows>(connection, std::move(rows));
  return MakeTuple(MakeHandle(new ResultHandle{std::move(connection), std::move(shared)}), columns, affected);
}

Ref NextRows(PyObject* result) {
  SharedRows& rows = *FromHandle<ResultHandle>(result).rows;
  std::optional<Batch> batch;
  Interruptibly([&] { batch = rows.NextBatch(); }, [&] { rows.Cancel(); });
  const Py_ssize_t count = batch ? static_cast<Py_ssize_t>(batch->size()) : 0;
  const Py_ssize_t width = batch ? std::ssize(batch->columns()) : 0;
  Ref list(PyList_New(0));
  for (Py_ssize_t row = 0; row < count; ++row) {
    const Ref tuple(PyTuple_New(width));
    // It can be in no cycle, and the collector would go over every row again and again.
    PyObject_GC_UnTrack(tuple.get());
    for (Py_ssize_t column = 0; column < width; ++column) {
      PyTuple_SetItem(tuple.get(), column, ToPython(batch->At(row, column)).release());
    }
    Append(list, tuple);
  }
  return list;
}

Ref CloseResult(PyObject* result) {
  const auto& handle = PeekHandle<ResultHandle>(result);
  if (!handle.connection->is_inherited()) Blocking([&] { handle.rows->Close(); });
  return None();
}

Ref ExportResult(PyObject* result) {
  const std::shared_ptr<SharedRows>& rows = FromHandle<ResultHandle>(result).rows;
  Blocking([&] { rows->RefuseIfRead(); });
  return MakeStreamCapsule(rows);
}

}  // namespace lechwe::python
