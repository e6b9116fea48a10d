#pragma once

#include <Python.h>
#include <cxxabi.h>
#include <unistd.h>

#include <string>
#include <string_view>
#include <utility>

// Python's stable C interface, in C++ terms.
namespace lechwe::python {

// Thrown when a Python exception is set.
struct Raised {};

// Owns a reference. Requires the GIL.
class Ref {
 public:
  Ref() = default;
  // Takes what a call of Python's returned: a new reference, or null for a failure.
  explicit Ref(PyObject* result) : object_(result) {
    if (result == nullptr) throw Raised{};
  }
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { Py_XDECREF(object_); }

  static Ref To(PyObject* borrowed) { return Ref(Py_XNewRef(borrowed)); }

  explicit operator bool() const { return object_ != nullptr; }
  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }

 private:
  PyObject* object_ = nullptr;
};

inline Ref None() { return Ref::To(Py_None); }

// Clears the exception that is set, and returns it.
inline Ref TakeException() {
  PyObject* type = nullptr;
  PyObject* exception = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &exception, &traceback);
  PyErr_NormalizeException(&type, &exception, &traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return Ref(exception);
}

inline void SetException(const Ref& exception) {
  PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(exception.get())), exception.get());
}

// For a call that fails by returning -1.
template <class T>
T Checked(T result) {
  if (result == static_cast<T>(-1) && PyErr_Occurred() != nullptr) throw Raised{};
  return result;
}

// For a call that may wait for the GIL. An exiting Python ends a daemon thread there by unwinding its stack,
// which would run our destructors without the GIL, or abort. Such a thread sleeps until the process is gone.
template <class Call>
auto OrSleepAtExit(Call&& call) {
  try {
    return call();
  } catch (abi::__forced_unwind&) {
    while (true) pause();
  }
}

template <class... Objects>
Ref Call(PyObject* callable, Objects*... arguments) {
  return Ref(OrSleepAtExit([&] { return PyObject_CallFunctionObjArgs(callable, arguments..., nullptr); }));
}

// Gives the GIL up while it lives.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    OrSleepAtExit([&] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

// Holds the GIL while it lives, whether or not the thread had it.
class WithGil {
 public:
  WithGil() : state_(OrSleepAtExit(PyGILState_Ensure)) {}
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

// Runs `work`, which may block and must not touch Python.
template <class Work>
auto Blocking(Work&& work) {
  const WithoutGil released;
  return work();
}

// Valid while `text` lives.
inline std::string_view TextOf(PyObject* text) {
  if (!PyUnicode_Check(text)) {
    PyErr_Format(PyExc_TypeError, "a name must be a str, not %R", text);
    throw Raised{};
  }
  Py_ssize_t size = 0;
  const char* start = PyUnicode_AsUTF8AndSize(text, &size);
  if (start == nullptr) throw Raised{};
  return {start, static_cast<size_t>(size)};
}

inline std::string_view BytesOf(PyObject* bytes) {
  char* start = nullptr;
  Py_ssize_t size = 0;
  Checked(PyBytes_AsStringAndSize(bytes, &start, &size));
  return {start, static_cast<size_t>(size)};
}

inline Ref MakeText(std::string_view text) {
  return Ref(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

inline Ref MakeInteger(int64_t value) { return Ref(PyLong_FromLongLong(value)); }
inline Ref MakeBool(bool value) { return Ref::To(value ? Py_True : Py_False); }
inline bool IsTrue(PyObject* value) { return Checked(PyObject_IsTrue(value)) != 0; }

template <class... Refs>
Ref MakeTuple(const Refs&... items) {
  return Ref(PyTuple_Pack(sizeof...(items), items.get()...));
}

inline void Append(const Ref& list, const Ref& item) { Checked(PyList_Append(list.get(), item.get())); }

// Empty at the end.
inline Ref NextOf(PyObject* iterator) {
  PyObject* item = OrSleepAtExit([&] { return PyIter_Next(iterator); });
  return item == nullptr && PyErr_Occurred() == nullptr ? Ref() : Ref(item);
}

template <class Visit>
void ForEach(PyObject* iterable, Visit&& visit) {
  const Ref iterator(PyObject_GetIter(iterable));
  while (const Ref item = NextOf(iterator.get())) visit(item.get());
}

}  // namespace lechwe::python
