#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "engine/load.h"
#include "schema/column.h"

namespace lechwe {

struct BadValue {
  size_t row;
  std::string reason;
};

// The values of a column of type `from`, as type `to`. A value converts as ParseValue would read its text,
// so only DECIMAL, FLOAT and DOUBLE round. One that does not convert is added to `bad`, and its row holds
// anything. The length and encoding of text are left to Load::Route.
Column ConvertColumn(const Column& values, const Type& from, const Type& to, std::vector<BadValue>& bad);

// The same for one value. The error is the reason alone.
Result<Value> ConvertValue(const Value& value, const Type& from, const Type& to);

// One column of the rows to store.
struct SourceColumn {
  Type type;
  std::optional<size_t> position;  // Where it goes in the table's schema, if anywhere.
};

// Fails if the sources fill a column twice, or leave out one that has no default.
Status CheckSources(const Schema& schema, std::span<const SourceColumn> sources);

// Converts `rows` to the table's types, and fills the other columns with their defaults, or NULL. Rows that
// do not convert are added to `rejected`. Requires at least one source, and no two for a column.
RowBatch ConvertRows(const Load& load, std::span<const SourceColumn> sources, const RowBatch& rows,
                     std::vector<RejectedRow>& rejected);

// ConvertRows, then RouteOthers. Call it from many threads.
RoutedRows ConvertAndRoute(const Load& load, std::span<const SourceColumn> sources, const RowBatch& rows);

// Routes the rows of `batch` that are not in `rejected`, which may be in any order and name a row twice. The
// result lists those and the rows that the load refuses.
RoutedRows RouteOthers(const Load& load, RowBatch batch, std::vector<RejectedRow> rejected);

}  // namespace lechwe
