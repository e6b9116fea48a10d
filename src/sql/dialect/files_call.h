#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>

#include "base/error.h"
#include "sql/dialect/lexer.h"
#include "sql/dialect/parameters.h"
#include "sql/dialect/query_text.h"

namespace lechwe {

// By their names in lower case. They may hold secrets.
using FileProperties = std::map<std::string, std::string>;

// Reads FILES("name" = "value", ...) at `tokens[index]`, and moves `index` past it. A value may be a `?`. The
// tokens of secrets lose their values, so that no column is named after one. No error quotes a token.
Result<FileProperties> ReadFilesCall(const QueryText& query, std::span<Token> tokens, size_t& index,
                                     const Parameters* parameters);

}  // namespace lechwe
