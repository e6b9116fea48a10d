#include "sql/dialect/query_text.h"

#include <algorithm>

#include "sql/dialect/lexer.h"

namespace lechwe {

QueryText QueryText::Within(std::string_view statement) {
  QueryText query("");
  query.statement_ = statement;
  return query;
}

QueryText& QueryText::Write(std::string_view words) {
  sql_.append(words);
  return *this;
}

QueryText& QueryText::Copy(size_t begin, size_t end) {
  parts_.push_back({sql_.size(), begin, end});
  return Write(statement_.substr(begin, end - begin));
}

std::optional<size_t> QueryText::StatementOffset(size_t offset) const {
  if (parts_.empty()) return std::nullopt;
  const auto after = std::ranges::upper_bound(parts_, offset, {}, &Part::offset);
  if (after == parts_.begin()) return after->begin;
  const Part& part = *std::prev(after);
  return std::min(part.begin + (offset - part.offset), part.end);
}

std::string QueryText::Position(size_t offset) const {
  const std::optional<size_t> place = StatementOffset(offset);
  return place ? DescribePosition(statement_, *place) : DescribePosition(sql_, offset);
}

}  // namespace lechwe
