#pragma once

#include <string>

#include "engine.h"
#include "shape.h"

// The SQL that more than one engine takes.

namespace kv {

// Joins what `spell` makes of each column that `change` gives.
std::string ListColumns(const Shape& shape, Change change, const auto& spell, size_t first = 0) {
  std::string list;
  for (size_t at = first; at < shape.columns.size(); ++at) {
    if (Gives(shape, change, at)) list += (list.empty() ? "" : ", ") + spell(shape.columns[at]);
  }
  return list;
}

inline std::string NameOf(const Column& column) { return std::string(column.name); }
inline std::string KeyOf(const Shape& shape) { return NameOf(shape.columns[0]); }

// With defaults, so that a partial upsert is valid.
inline std::string CreateStatement(const Shape& shape, const std::string& bigint = "BIGINT") {
  const auto define = [&](const Column& column) {
    const bool is_text = column.type == Type::kText;
    const std::string type = is_text ? "VARCHAR(100)" : column.type == Type::kInt ? "INT" : bigint;
    const char* const fallback = is_text ? " DEFAULT ''" : " DEFAULT 0";
    return NameOf(column) + " " + type + " NOT NULL" + (&column == shape.columns.data() ? "" : fallback);
  };
  return "CREATE TABLE IF NOT EXISTS t (" + ListColumns(shape, Change::kUpsert, define) + ", PRIMARY KEY (" +
         KeyOf(shape) + "))";
}

inline std::string UpsertStatement(const Shape& shape, Change change, const std::string& source) {
  const auto assign = [](const Column& column) { return NameOf(column) + " = excluded." + NameOf(column); };
  return "INSERT INTO t (" + ListColumns(shape, change, NameOf) + ") " + source + " ON CONFLICT (" +
         KeyOf(shape) + ") DO UPDATE SET " + ListColumns(shape, change, assign, /*first=*/1);
}

}  // namespace kv
