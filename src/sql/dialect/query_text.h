#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lechwe {

// A table or a view that a query names.
struct TableMention {
  std::string database;  // Empty if the query leaves it out.
  std::string name;
  size_t begin = 0;  // These are the bytes of its first word in the query's text.
  size_t end = 0;
};

// The text of a query. It may be pieced together from parts of a user's statement and words of ours, and then
// its errors still point into that statement, and its placeholders are still the statement's.
class QueryText {
 public:
  // A query that stands alone.
  // NOLINTBEGIN(google-explicit-constructor)
  QueryText(std::string sql) : sql_(std::move(sql)) {}
  QueryText(std::string_view sql) : sql_(sql) {}
  QueryText(const char* sql) : sql_(sql) {}
  // NOLINTEND(google-explicit-constructor)

  // An empty query, to be filled from `statement`, which outlives it.
  static QueryText Within(std::string_view statement);

  QueryText& Write(std::string_view words);
  // Appends bytes [begin, end) of the statement.
  QueryText& Copy(size_t begin, size_t end);

  const std::string& sql() const { return sql_; }
  // Where that byte of sql() is in the statement. Words of ours stand where the part before them ends.
  std::optional<size_t> StatementOffset(size_t offset) const;
  // "line 2, column 7", of what the user wrote.
  std::string Position(size_t offset) const;

 private:
  struct Part {
    size_t offset;  // In sql_.
    size_t begin;   // In the statement.
    size_t end;
  };

  std::string sql_;
  std::string_view statement_;
  std::vector<Part> parts_;
};

}  // namespace lechwe
