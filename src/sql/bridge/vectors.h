#pragma once

#include <duckdb.hpp>

#include "base/error.h"
#include "schema/column.h"

namespace lechwe {

// Makes a flat vector show rows [first, first + count) of `column`, which it points into and must outlive it.
void ShowRows(const Column& column, size_t first, size_t count, duckdb::Vector& out);

// `value` is not NULL, and its type is one that ToDuckType gives.
Value FromDuckValue(const duckdb::Value& value);
duckdb::Value ToDuckValue(const Type& type, const Value& value);

// For where our code is called by DuckDB, which expects failures as exceptions.
template <class T>
T OrThrow(Result<T> result) {
  if (!result && result.error().kind == ErrorKind::kInvalid) {
    throw duckdb::BinderException("%s", result.error().message);
  }
  if (!result) throw duckdb::IOException("%s", result.error().message);
  return *std::move(result);
}

}  // namespace lechwe
