#include "sql/dialect/table_clauses.h"

#include "sql/dialect/type_translator.h"

namespace lechwe {
namespace {

bool IsArithmetic(const Token& token) {
  return token.Is("+") || token.Is("-") || token.Is("*") || token.Is("/") || token.Is("::");
}

// Past the token at `index`, or all that it opens. Stays at the end of the query.
size_t SkipItem(std::span<const Token> tokens, size_t index) {
  for (int depth = 0; tokens[index].kind != TokenKind::kEnd;) {
    const Token& token = tokens[index++];
    depth += int{token.Is("(")} - int{token.Is(")")};
    if (depth <= 0) break;
  }
  return index;
}

}  // namespace

Result<std::vector<std::string>> ReadPartitionNames(const QueryText& query, std::span<const Token> tokens,
                                                    size_t& index) {
  const auto fail = [&](ErrorKind kind, std::string_view cause) {
    return Fail(kind, "{} ({})", cause, query.Position(tokens[index].offset));
  };
  std::vector<std::string> names;
  const bool has_parentheses = tokens[index + 1].Is("(");
  index += has_parentheses ? 1 : 0;
  do {
    const Token& name = tokens[++index];
    if (!name.IsName() && name.kind != TokenKind::kString) {
      return fail(ErrorKind::kInvalid, "expected the name of a partition");
    }
    names.push_back(name.value);
  } while (tokens[++index].Is(","));
  if (tokens[index].Is("="))
    return fail(ErrorKind::kUnsupported, "PARTITION (column = value) is not supported");
  if (has_parentheses && !tokens[index].Is(")")) {
    return fail(ErrorKind::kInvalid, "expected ) after the names of partitions");
  }
  index += has_parentheses ? 1 : 0;
  return names;
}

size_t EndOfTime(std::span<const Token> tokens, size_t index) {
  for (size_t units_due = 0;;) {
    const Token& first = tokens[index];
    if (first.Is(")") || first.Is(",") || first.Is(";")) return index;
    index = SkipItem(tokens, index);
    if (first.Is("interval")) ++units_due;
    if (IsArithmetic(first) || first.Is("interval")) continue;

    const bool is_call = first.kind == TokenKind::kWord && tokens[index].Is("(");
    const bool is_typed =
        IsAmong(first, " date datetime timestamp ") && tokens[index].kind == TokenKind::kString;
    if (is_call || is_typed) index = SkipItem(tokens, index);
    if (units_due > 0 && (IsAmong(tokens[index], kUnits) || IsAmong(tokens[index], kPluralUnits))) {
      --units_due;
      ++index;
    }
    if (!IsArithmetic(tokens[index])) return index;
  }
}

}  // namespace lechwe
