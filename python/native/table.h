#pragma once

#include <memory>
#include <string>
#include <vector>

#include "process.h"
#include "values.h"

namespace lechwe::python {

// Makes dicts of rows. Copying a dict that has the keys already is much quicker than growing a new one.
class DictMaker {
 public:
  template <class ValueOfColumn>
  Ref Make(std::span<const ColumnInfo> columns, ValueOfColumn&& value_of) {
    const std::shared_ptr<const Shape> shape = ShapeOf(columns);
    Ref dict(PyDict_Copy(shape->blank.get()));
    for (size_t column = 0; column < columns.size(); ++column) {
      Checked(PyDict_SetItem(dict.get(), shape->keys[column].get(), ToPython(value_of(column)).get()));
    }
    return dict;
  }

 private:
  struct Shape {
    std::vector<std::string> names;
    std::vector<Ref> keys;  // Interned.
    Ref blank;
  };

  std::shared_ptr<const Shape> ShapeOf(std::span<const ColumnInfo> columns);

  // Shared, because making a value may let in another thread, which sees other columns.
  std::shared_ptr<const Shape> shape_;
};

struct TableHandle {
  static constexpr const char* kName = "lechwe.table";

  // What a get needs, kept to save allocations.
  struct Scratch {
    ValueList key;
    Row row;
  };

  std::shared_ptr<Connection> connection;
  Table table;
  // The GIL guards these.
  DictMaker dicts;
  std::unique_ptr<Scratch> scratch;  // Null while a get has it.
};

// The functions of _native.pyi.
Ref DescribeTable(PyObject* table);
Ref Get(PyObject* table, PyObject* key, PyObject* as_of);
Ref GetMany(PyObject* table, PyObject* keys, PyObject* as_of);
Ref Scan(PyObject* table, PyObject* columns, PyObject* where, PyObject* prefix, PyObject* lower,
         PyObject* upper, PyObject* ordered, PyObject* limit, PyObject* since, PyObject* as_of);
Ref Flush(PyObject* table);
Ref Compact(PyObject* table);
Ref WriteRows(PyObject* table, PyObject* operation, PyObject* rows);
Ref WriteStream(PyObject* table, PyObject* operation, PyObject* capsule);

}  // namespace lechwe::python
