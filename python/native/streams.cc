#include "streams.h"

#include <algorithm>
#include <cerrno>

namespace lechwe::python {
namespace {

constexpr const char* kCapsuleName = "arrow_array_stream";

// A stream whose callbacks are the members of `self`, and which turns their exceptions into codes.
template <class T>
ArrowArrayStream StreamOf(T* self) {
  static constexpr auto kOf = [](ArrowArrayStream* stream) { return static_cast<T*>(stream->private_data); };
  static constexpr auto kGuard = [](ArrowArrayStream* stream, auto member, auto* out) {
    try {
      return (kOf(stream)->*member)(out);
    } catch (const std::exception& failure) {
      kOf(stream)->error = failure.what();
      const auto* ours = dynamic_cast<const Error*>(&failure);
      return ours != nullptr && ours->kind() == ErrorKind::kInvalid ? EINVAL : EIO;
    }
  };
  return {.get_schema = [](ArrowArrayStream* stream,
                           ArrowSchema* out) { return kGuard(stream, &T::Schema, out); },
          .get_next = [](ArrowArrayStream* stream, ArrowArray* out) { return kGuard(stream, &T::Next, out); },
          .get_last_error = [](ArrowArrayStream* stream) { return kOf(stream)->error.c_str(); },
          .release =
              [](ArrowArrayStream* stream) {
                kOf(stream)->Release();
                stream->release = nullptr;
              },
          .private_data = self};
}

// Its consumer calls it from any thread, with or without the GIL.
struct OutgoingStream {
  int Schema(ArrowSchema* out) {
    rows->connection().RefuseIfInherited();
    rows->ExportSchema(out);
    return 0;
  }

  int Next(ArrowArray* out) {
    rows->connection().RefuseIfInherited();
    ArrowOwned<ArrowArray> batch;
    const auto read = [&] { rows->ExportBatch(this, batch.get()); };
    if (IsMainThread() && Py_IsInitialized() != 0) {
      const WithGil held;
      try {
        Interruptibly(read, [&] { rows->Cancel(); });
      } catch (const Raised&) {
        RaiseSoon();
        throw Error(ErrorKind::kCancelled, "the read was interrupted");
      }
    } else {
      read();
    }
    *out = std::exchange(*batch.get(), {});
    return 0;
  }

  void Release() {
    if (rows->connection().is_inherited()) return;
    rows->Release(this);
    delete this;
  }

  // The exception that is set cannot pass through the consumer. Python raises it when it next runs.
  static void RaiseSoon() {
    const auto raise = [](void* exception) {
      SetException(Ref(static_cast<PyObject*>(exception)));
      return -1;
    };
    Py_AddPendingCall(raise, TakeException().release());
  }

  std::shared_ptr<SharedRows> rows;
  std::string error;
};

// Lives on the stack of the thread that reads it. That is the caller's, since the source may be a generator.
struct IncomingStream {
  // A data frame may be one huge batch, so batches are cut up to give signals their turn.
  static constexpr int64_t kSliceRows = 256 << 10;
  using SharedBatch = std::shared_ptr<ArrowOwned<ArrowArray>>;

  int Schema(ArrowSchema* out) {
    return Pass([&] { return source->get_schema(source.get(), out); });
  }

  int Next(ArrowArray* out) {
    if (IsInterrupted()) throw Error(ErrorKind::kCancelled, "the write was interrupted");
    if (!batch || next_row >= (*batch)->length) {
      batch = std::make_shared<ArrowOwned<ArrowArray>>();
      next_row = 0;
      if (const int code = Pass([&] { return source->get_next(source.get(), batch->get()); })) return code;
    }
    *out = *batch->get();
    if (!*batch) return 0;
    out->offset += next_row;
    out->length = std::min(kSliceRows, out->length - next_row);
    next_row += out->length;
    rows += out->length;
    out->private_data = new SharedBatch(batch);
    out->release = [](ArrowArray* slice) {
      delete static_cast<SharedBatch*>(slice->private_data);
      slice->release = nullptr;
    };
    return 0;
  }

  void Release() {
    batch.reset();
    source = {};
  }

  template <class Call>
  int Pass(Call&& call) {
    const int code = OrSleepAtExit(call);
    if (code == 0) return 0;
    const char* message = source->get_last_error(source.get());
    error = message != nullptr ? message : std::generic_category().message(code);
    return code;
  }

  // The exception stays out of the way until the source, which may run Python, has been released.
  bool IsInterrupted() {
    if (!IsMainThread()) return false;
    const WithGil held;
    if (PyErr_CheckSignals() != 0) interruption = TakeException();
    return static_cast<bool>(interruption);
  }

  ArrowOwned<ArrowArrayStream> source;
  SharedBatch batch;
  int64_t next_row = 0;  // In the batch.
  int64_t rows = 0;      // In all.
  std::string error;
  Ref interruption;
};

}  // namespace

Ref MakeStreamCapsule(std::shared_ptr<SharedRows> rows) {
  using Owned = ArrowOwned<ArrowArrayStream>;
  auto owned = std::make_unique<Owned>();
  *owned->get() = StreamOf(new OutgoingStream{std::move(rows)});
  Ref capsule(PyCapsule_New(owned->get(), kCapsuleName, [](PyObject* self) {
    auto* stream = static_cast<Owned*>(PyCapsule_GetContext(self));
    Blocking([&] { delete stream; });
  }));
  PyCapsule_SetContext(capsule.get(), owned.release());
  return capsule;
}

int64_t WriteFromCapsule(Connection& connection, PyObject* capsule,
                         const std::function<void(ArrowArrayStream*)>& write) {
  auto* source = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule, kCapsuleName));
  if (source == nullptr) throw Raised{};
  if (source->release == nullptr) throw Error(ErrorKind::kInvalid, "the Arrow stream was already read");
  IncomingStream incoming{ArrowOwned(source)};
  ArrowArrayStream stream = StreamOf(&incoming);
  std::exception_ptr failure;
  ++connection.stream_writes;
  try {
    Blocking([&] { write(&stream); });
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  --connection.stream_writes;
  if (incoming.interruption) {
    SetException(incoming.interruption);
    throw Raised{};
  }
  if (failure) std::rethrow_exception(failure);
  return incoming.rows;
}

}  // namespace lechwe::python
