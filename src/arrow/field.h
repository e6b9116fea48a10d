#pragma once

#include <string>

#include "schema/type.h"

namespace lechwe {

// A column of an Arrow stream, in our terms. docs/python.md has the table of types.
struct ArrowField {
  std::string name;
  Type type;
  bool nullable = true;
};

}  // namespace lechwe
