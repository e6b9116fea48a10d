#pragma once

#include <memory>
#include <vector>

#include "api/heading.h"

namespace lechwe::api {

struct BatchData {
  size_t size() const { return rows.front().size(); }
  v1::ValueView At(size_t row, size_t column) const;

  std::shared_ptr<const Heading> heading;
  RowBatch rows;
};

// A row of a batch, or a get's answer. The parts that are not in use keep their memory for the next get.
struct RowData {
  const Heading* heading = nullptr;  // Null if there is no row.

  std::shared_ptr<const BatchData> batch;  // Null for a get's answer.
  size_t row = 0;

  std::shared_ptr<const TableHeading> table;
  PackedRow packed;
  std::vector<Value> key;
};

}  // namespace lechwe::api
