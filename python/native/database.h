#pragma once

#include "interpreter.h"

// The functions of _native.pyi.
namespace lechwe::python {

Ref Open(PyObject* directory, PyObject* read_only, PyObject* memory_bytes, PyObject* threads,
         PyObject* volume, PyObject* force_takeover, PyObject* disk_cache_bytes,
         PyObject* compacts_by_itself);
Ref Close(PyObject* database);
Ref Now(PyObject* database);
Ref Sql(PyObject* database, PyObject* current, PyObject* statement, PyObject* parameters);
Ref OpenTable(PyObject* database, PyObject* current, PyObject* name);
Ref CreateTable(PyObject* database, PyObject* current, PyObject* name, PyObject* key, PyObject* capsule);

}  // namespace lechwe::python
