#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "sql/dialect/lexer.h"

namespace lechwe {

// A name or a literal as the user meant it, and where it stands in the statement.
struct Located {
  std::string text;
  size_t offset = 0;
};

// "<message> (line 2, column 7)".
std::unexpected<Error> FailAtOffset(ErrorKind kind, std::string_view source, size_t offset,
                                    std::string_view message);

// Walks a statement for a recursive-descent parser, holding one token at a time, so that a statement of any
// length takes no more memory. Copy it to look further ahead. Text that does not lex looks like the end of
// the statement, and every failure at that point reports the lexer's error.
class TokenCursor {
 public:
  explicit TokenCursor(std::string_view source) : TokenCursor(source, 0, source.size()) {}
  // Walks only bytes [begin, end), which are whole tokens.
  TokenCursor(std::string_view source, size_t begin, size_t end);

  std::string_view source() const { return source_; }
  const Token& Peek() const { return token_; }
  Token Next();
  // Where the token before Peek() ends.
  size_t previous_end() const { return previous_end_; }
  bool AtEnd() const { return token_.kind == TokenKind::kEnd || token_.Is(";"); }

  // A `phrase` is keywords and symbols with a space between them, such as "IF NOT EXISTS".
  bool Sees(std::string_view phrase) const;
  bool Accept(std::string_view phrase);
  bool AcceptAny(std::initializer_list<std::string_view> phrases);
  Status Expect(std::string_view phrase);
  Status ExpectEnd();

  // `what` completes "expected ...".
  Result<Located> Name(std::string_view what);
  Result<Located> String(std::string_view what);
  // A string, or a number with its sign.
  Result<Located> Literal(std::string_view what);
  Result<uint32_t> Number(std::string_view what, uint32_t least, uint32_t most);
  // (a, b, c)
  Result<std::vector<Located>> NameList(std::string_view what);

  // Each of these is an error at the next token.
  std::unexpected<Error> Expected(std::string_view what) const;
  std::unexpected<Error> Invalid(std::string_view message) const;
  std::unexpected<Error> Unsupported(std::string_view feature) const;
  // Fails if one of `phrases` comes next, naming it after `prefix`.
  Status Refuse(std::span<const std::string_view> phrases, std::string_view prefix = "") const;
  Status Refuse(std::initializer_list<std::string_view> phrases, std::string_view prefix = "") const {
    return Refuse(std::span(phrases), prefix);
  }

 private:
  void Advance();

  std::string_view source_;
  Lexer lexer_;
  Token token_{};
  size_t previous_end_ = 0;
  std::optional<Error> lexer_error_;
};

}  // namespace lechwe
