#pragma once

#include <optional>
#include <vector>

#include "interpreter.h"
#include "lechwe/value.h"

// Python's values to ours and back. docs/python.md has the table.
namespace lechwe::python {

// Call once, at import.
void ImportValueTypes();

// Throws Error for a date that Python cannot hold.
Ref ToPython(const ValueView& value);

// Views of Python's values, which it keeps alive, so they can be read without the GIL.
class ValueList {
 public:
  // Throws Error for a value that has no meaning here.
  void Add(PyObject* value);
  // The items of a tuple or list, or else the one value.
  void AddKey(PyObject* key);
  void Clear();

  const std::vector<ValueView>& views() const { return views_; }
  std::vector<Value> Copy() const { return {views_.begin(), views_.end()}; }

 private:
  std::optional<ValueView> ViewOfPlain(PyObject* value);
  ValueView ViewOfInteger(PyObject* value);
  ValueView ViewOfDecimal(PyObject* value);
  std::string_view KeepText(Ref text);

  std::vector<ValueView> views_;
  std::vector<Ref> owners_;
};

// These take None too.
std::optional<uint64_t> CountOf(PyObject* count);
std::optional<Timestamp> TimeOf(PyObject* ticks);
Ref MakeTicks(Timestamp time);

}  // namespace lechwe::python
