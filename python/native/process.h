#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "interpreter.h"
#include "lechwe/database.h"

// What concerns the whole process: signals, fork and exit.
namespace lechwe::python {

// Call once, at import.
void WatchProcess();

bool IsMainThread();

// Runs `work` without the GIL. On the main thread, Python's signal handlers run meanwhile; if one raises, as
// for Ctrl-C, this calls `cancel` until the work has ended, and then throws Raised.
void Interruptibly(const std::function<void()>& work, const std::function<void()>& cancel);

// An open database. It closes when its last table, result and stream are gone, or at exit.
class Connection {
 public:
  // May block.
  static std::shared_ptr<Connection> Open(const std::filesystem::path& directory, const Options& options);

  // Whether a parent process opened it. Its threads are missing here and its locks may be held, so it and
  // all that came from it must be neither used nor destroyed.
  bool is_inherited() const;
  void RefuseIfInherited() const;

  Database& database() { return database_; }

  // Counts writes that are reading a stream, which may need the GIL. At exit they would never end.
  std::atomic<int> stream_writes = 0;

 private:
  explicit Connection(Database database);

  Database database_;
  const unsigned forks_;
};

// Python holds a T in a capsule. T has a `connection`, and a `kName` for the capsule.
template <class T>
Ref MakeHandle(T* value) {
  std::unique_ptr<T> owned(value);
  Ref capsule(PyCapsule_New(value, T::kName, [](PyObject* self) {
    T* held = static_cast<T*>(PyCapsule_GetPointer(self, T::kName));
    if (held->connection->is_inherited()) return;
    std::shared_ptr<Connection> connection = held->connection;
    delete held;
    Blocking([&] { connection.reset(); });  // This may close it.
  }));
  std::ignore = owned.release();
  return capsule;
}

// It may be inherited.
template <class T>
T& PeekHandle(PyObject* capsule) {
  T* held = static_cast<T*>(PyCapsule_GetPointer(capsule, T::kName));
  if (held == nullptr) throw Raised{};
  return *held;
}

template <class T>
T& FromHandle(PyObject* capsule) {
  T& held = PeekHandle<T>(capsule);
  held.connection->RefuseIfInherited();
  return held;
}

}  // namespace lechwe::python
