#pragma once

#include <span>
#include <string>
#include <vector>

#include "sql/statements/result_sink.h"

namespace lechwe {

// Turns each row of a result into a JSON object that `lechwe load` reads back to the same values.
class JsonFormatter {
 public:
  explicit JsonFormatter(std::span<const ResultColumn> columns);

  void AppendRow(const RowBatch& rows, size_t row, std::string& out) const;

 private:
  std::vector<std::string> keys_;  // Each with the punctuation around it.
  std::vector<Type> types_;
};

}  // namespace lechwe
