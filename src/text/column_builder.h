#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "schema/column.h"
#include "schema/parse_value.h"
#include "schema/schema.h"
#include "text/records.h"
#include "text/spelling.h"

namespace lechwe {

struct FieldFault {
  size_t row;  // Among the fields given.
  std::string reason;
};

// Converts fields to the values of one column.
class ColumnBuilder {
 public:
  // Appends the column's default to a Column, so many times.
  using AppendDefaults = std::function<void(size_t, Column&)>;

  // `schema` and `spelling` must outlive this.
  ColumnBuilder(const ColumnSchema& schema, const Spelling& spelling, AppendDefaults append_defaults);

  // Appends one value for each field: any value where it adds a fault.
  void Append(std::span<const Field> fields, std::vector<FieldFault>& faults);
  void AppendAbsent(size_t rows);

  Column& column() { return column_; }

 private:
  template <class T>
  void AppendFixed(std::span<const Field> fields, std::vector<FieldFault>& faults);
  template <class T>
  void AppendWith(std::span<const Field> fields, std::vector<FieldFault>& faults, auto quick_parse);
  void AppendBytes(std::span<const Field> fields);
  Value ValueOfNull(const Field& field);

  const ColumnSchema& schema_;
  const Spelling& spelling_;
  AppendDefaults append_defaults_;
  ValueParser parser_;
  int64_t least_ = 0;  // The type's limits, as far as int64_t reaches.
  int64_t greatest_ = 0;
  Column column_;
};

}  // namespace lechwe
