#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sql/statements/syntax.h"

namespace lechwe {

// A query made of `head` and the `parts` of a statement, with commas between them. Each part is padded to the
// line and column that it has in `source`, so that the dialect's errors point into the user's statement.
std::string Excerpt(std::string_view source, std::string_view head, std::span<const syntax::Span> parts);

inline std::string Excerpt(std::string_view source, syntax::Span query) {
  return Excerpt(source, "", {&query, 1});
}

inline std::string_view TextOf(std::string_view source, syntax::Span span) {
  return source.substr(span.begin, span.end - span.begin);
}

}  // namespace lechwe
