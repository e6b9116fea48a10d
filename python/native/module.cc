// The module lechwe._native. It holds what must be quick or needs C; python/lechwe has the rest.

#include <array>

#include "database.h"
#include "result.h"
#include "table.h"

namespace lechwe::python {
namespace {

// In the order of ErrorKind.
PyObject* error_classes = nullptr;

template <class Work>
PyObject* Translating(Work&& work) {
  try {
    try {
      return work().release();
    } catch (const Error& error) {
      const Ref kind = Ref::To(PyTuple_GetItem(error_classes, std::to_underlying(error.kind())));
      PyErr_SetObject(kind.get(), MakeText(error.what()).get());
    }
  } catch (const Raised&) {
    return nullptr;
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

template <class... Parameters>
consteval size_t CountParameters(Ref (*)(Parameters...)) {
  return sizeof...(Parameters);
}

template <auto kFunction>
PyObject* Enter(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  constexpr size_t kCount = CountParameters(kFunction);
  if (count != kCount) return PyErr_Format(PyExc_TypeError, "expected %zu arguments", kCount);
  return Translating([&] {
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return kFunction(arguments[kIndex]...);
    }(std::make_index_sequence<kCount>());
  });
}

template <auto kFunction>
PyMethodDef Define(const char* name) {
  // By way of the one function type that casts without a warning.
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(Enter<kFunction>)), METH_FASTCALL};
}

Ref LibraryVersion() { return MakeText(Version()); }

Ref MakeModule() {
  static std::array functions = {Define<LibraryVersion>("version"),
                                 Define<Open>("open"),
                                 Define<Close>("close"),
                                 Define<Now>("now"),
                                 Define<Sql>("sql"),
                                 Define<OpenTable>("open_table"),
                                 Define<CreateTable>("create_table"),
                                 Define<DescribeTable>("describe_table"),
                                 Define<Get>("get"),
                                 Define<GetMany>("get_many"),
                                 Define<Scan>("scan"),
                                 Define<Flush>("flush"),
                                 Define<Compact>("compact"),
                                 Define<WriteRows>("write_rows"),
                                 Define<WriteStream>("write_stream"),
                                 Define<NextRows>("next_rows"),
                                 Define<CloseResult>("close_result"),
                                 Define<ExportResult>("export_result"),
                                 PyMethodDef{}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "lechwe._native", nullptr, -1, functions.data()};
  const Ref errors(PyImport_ImportModule("lechwe._errors"));
  error_classes = Ref(PyObject_GetAttrString(errors.get(), "ERROR_CLASSES")).release();
  ImportValueTypes();
  WatchProcess();
  return Ref(PyModule_Create(&definition));
}

}  // namespace
}  // namespace lechwe::python

// NOLINTNEXTLINE(bugprone-reserved-identifier): Python chooses the name.
PyMODINIT_FUNC PyInit__native() { return lechwe::python::Translating(lechwe::python::MakeModule); }
