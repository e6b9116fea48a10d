#pragma once

#include <duckdb.hpp>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "schema/value.h"

// Folders named as Hive names them: country=NO/city=Oslo/. DuckDB's Parquet reader and writer spell them
// alike.
namespace lechwe {

// The text that the folders of `path` give each of these columns, or NULL. Throws.
Result<std::vector<duckdb::Value>> ValuesInPath(duckdb::ClientContext& context, const std::string& path,
                                                std::span<const std::string> names);

// "city=Oslo/".
std::string FolderOf(const std::string& name, const Type& type, const Value& value);

}  // namespace lechwe
