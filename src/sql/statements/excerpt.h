#pragma once

#include <string_view>

#include "sql/dialect/query_text.h"
#include "sql/statements/syntax.h"

namespace lechwe {

// Part of a statement as a query, after the words `head`.
inline QueryText Excerpt(std::string_view source, syntax::Span part, std::string_view head = "") {
  QueryText query = QueryText::Within(source);
  query.Write(head).Copy(part.begin, part.end);
  return query;
}

inline std::string_view TextOf(std::string_view source, syntax::Span span) {
  return source.substr(span.begin, span.end - span.begin);
}

}  // namespace lechwe
