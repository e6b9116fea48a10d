#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "schema/packed_row.h"
#include "sql/dialect/parameters.h"
#include "sql/statements/token_cursor.h"

// The few forms of expression whose value is plain without the planner. Each of these gives exactly what the
// planner would, or else nothing, and then has left `tokens` anywhere.
namespace lechwe {

// The one table that a statement reads, and what it may write before a column's name.
struct TableScope {
  const Schema& schema;
  std::string_view table;
  const Parameters& parameters;
};

// [table.]column, as its position.
std::optional<size_t> TakeColumn(TokenCursor& tokens, const TableScope& scope);

// `a = constant AND b = constant`, naming each column of a unique key once. The values are in the key's
// order.
std::optional<std::vector<Value>> TakeWholeKey(TokenCursor& tokens, const TableScope& scope);

// A constant, a column, or a column of exact numbers plus or minus a constant.
class PlainValue {
 public:
  static std::optional<PlainValue> Take(TokenCursor& tokens, const TableScope& scope);
  static PlainValue OfColumn(const Schema& schema, size_t position) {
    return {schema.columns[position].type, position, {}};
  }

  const Type& type() const { return type_; }
  // Nothing if a sum leaves type()'s range.
  std::optional<Value> Evaluate(const PackedRow& row) const;

 private:
  PlainValue(Type type, std::optional<size_t> column, Value constant)
      : type_(type), column_(column), constant_(std::move(constant)) {}

  Type type_;
  std::optional<size_t> column_;
  Value constant_;  // With a column: what to add to it, or NULL for nothing.
};

}  // namespace lechwe
