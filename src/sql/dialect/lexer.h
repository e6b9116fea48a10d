#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace lechwe {

enum class TokenKind : uint8_t {
  kWord,        // A keyword or an unquoted name.
  kQuotedName,  // `name`
  kString,      // 'text' or "text"
  kNumber,      // 12, 1.5, .5, 1e-3: never signed.
  kBinary,      // x'0aff'
  kHexNumber,   // 0x10, which MySQL reads as a literal and StarRocks does not.
  kSymbol,      // An operator or punctuation. `>>` is two symbols, as it may close two types.
  kVariable,    // @name, @@name, @@session.name
  kEnd,
};

struct Token {
  TokenKind kind;
  std::string_view text;  // As written, quotes included. Points into the source.
  size_t offset;          // Of `text` in the source.
  // Decoded: the name or string without quotes and escapes, or a kBinary's bytes. Otherwise `text`.
  std::string value;

  // Whether this is the keyword (in any case) or the symbol `spelling`.
  bool Is(std::string_view spelling) const {
    return (kind == TokenKind::kWord || kind == TokenKind::kSymbol) && EqualsIgnoreCase(text, spelling);
  }
  bool IsName() const { return kind == TokenKind::kWord || kind == TokenKind::kQuotedName; }
  size_t end() const { return offset + text.size(); }
};

// Reads StarRocks' SQL one token at a time, skipping spaces and comments (`--`, `#`, `/* */`, and so
// optimizer hints). `source` must outlive the tokens.
class Lexer {
 public:
  explicit Lexer(std::string_view source, size_t start = 0) : source_(source), position_(start) {}

  // Gives kEnd once the source is used up. Errors name the line and column.
  Result<Token> Next();

 private:
  Status SkipBlanks();
  Result<Token> Quoted(TokenKind kind, size_t start);
  Result<Token> Binary();
  Token NumberOrWord();
  Token Variable();
  Result<Token> Symbol();
  Token Take(TokenKind kind, size_t end);
  char At(size_t offset) const { return offset < source_.size() ? source_[offset] : '\0'; }
  size_t SkipWhile(size_t offset, bool (*accepts)(char)) const;

  std::string_view source_;
  size_t position_ = 0;
  size_t name_end_ = std::string_view::npos;  // Where the latest name ended: `t.1a` holds no number.
};

// Every token of `source`; the last is kEnd.
Result<std::vector<Token>> Tokenize(std::string_view source);

// "line 2, column 7", both counted from 1, and columns in characters.
std::string DescribePosition(std::string_view source, size_t offset);

constexpr bool IsSqlSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

}  // namespace lechwe
