#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "schema/value.h"

namespace lechwe {

// What one `?` stands for. It never becomes SQL text. The length of a type of bytes is ignored, and so is the
// type of a NULL.
struct Parameter {
  Type type;
  Value value;
};

// The parameters of one statement, by the places of their placeholders.
class Parameters {
 public:
  Parameters() = default;
  // Fails unless there is a valid value for each `?`, in order. `values` outlives the result.
  static Result<Parameters> Bind(std::string_view statement, std::span<const Parameter> values);

  // Null if no placeholder is at that byte of the statement.
  const Parameter* At(size_t offset) const;

 private:
  std::span<const Parameter> values_;
  std::vector<size_t> offsets_;
};

}  // namespace lechwe
