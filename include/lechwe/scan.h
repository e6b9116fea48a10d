#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lechwe/value.h"

namespace lechwe::v1 {

enum class Comparison : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kIn,
  kIsNull,
  kIsNotNull,
};

// A test of one column. As in SQL, NULL passes only kIsNull.
struct Condition {
  std::string column;
  Comparison comparison = Comparison::kEqual;
  std::vector<Value> values = {};  // One for a comparison, any number for kIn, else none.
};

// Spells conditions: Col("age") >= 18, Col("city").In({"Oslo", "Lima"}).
class Col {
 public:
  explicit Col(std::string name) : name_(std::move(name)) {}

  Condition operator==(ValueView value) const { return {name_, Comparison::kEqual, {value}}; }
  Condition operator!=(ValueView value) const { return {name_, Comparison::kNotEqual, {value}}; }
  Condition operator<(ValueView value) const { return {name_, Comparison::kLess, {value}}; }
  Condition operator<=(ValueView value) const { return {name_, Comparison::kLessOrEqual, {value}}; }
  Condition operator>(ValueView value) const { return {name_, Comparison::kGreater, {value}}; }
  Condition operator>=(ValueView value) const { return {name_, Comparison::kGreaterOrEqual, {value}}; }
  Condition In(std::vector<Value> values) const { return {name_, Comparison::kIn, std::move(values)}; }
  Condition IsNull() const { return {name_, Comparison::kIsNull}; }
  Condition IsNotNull() const { return {name_, Comparison::kIsNotNull}; }

 private:
  std::string name_;
};

// A row must meet all that is given.
struct ScanOptions {
  std::vector<std::string> columns = {};  // Empty for all.
  std::vector<Condition> where = {};
  // Each of these has values for the key's first columns, or is empty. Keys compare column by column, NULL
  // first, and a shorter key comes before those that start with it.
  std::vector<Value> prefix = {};  // Keys that start with these values.
  std::vector<Value> lower = {};   // Keys from this one on.
  std::vector<Value> upper = {};   // Keys before this one.
  bool ordered = false;            // By key. Otherwise in any order, which is faster.
  std::optional<uint64_t> limit = {};
  std::optional<Timestamp> as_of = {};  // By default the present.
};

}  // namespace lechwe::v1
