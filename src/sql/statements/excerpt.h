#pragma once

#include <string>
#include <string_view>

#include "sql/statements/syntax.h"

namespace lechwe {

// Part of a statement, padded to the line and column that it has there, so that the dialect's errors point
// into the user's statement. `head` is written over the start of the padding.
std::string Excerpt(std::string_view source, syntax::Span part, std::string_view head = "");

inline std::string_view TextOf(std::string_view source, syntax::Span span) {
  return source.substr(span.begin, span.end - span.begin);
}

}  // namespace lechwe
