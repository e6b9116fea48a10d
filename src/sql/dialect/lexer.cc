#include "sql/dialect/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace lechwe {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsHexDigit(char c) { return IsDigit(c) || (LowerAscii(c) >= 'a' && LowerAscii(c) <= 'f'); }

bool IsWordPart(char c) {
  const bool is_letter = LowerAscii(c) >= 'a' && LowerAscii(c) <= 'z';
  return is_letter || IsDigit(c) || c == '_' || c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

void AppendEscaped(char c, std::string& out) {
  switch (c) {
    case 'n': out += '\n'; break;
    case 't': out += '\t'; break;
    case 'r': out += '\r'; break;
    case 'b': out += '\b'; break;
    case '0': out += '\0'; break;
    case 'Z': out += '\x1a'; break;
    // These keep their backslash, which LIKE needs to see.
    case '_':
    case '%': out += '\\'; [[fallthrough]];
    default: out += c;
  }
}

// Longest first.
constexpr std::array<std::string_view, 14> kLongSymbols = {"<=>", "->>", "<=", ">=", "<>", "!=", "||",
                                                           "&&",  "->",  "=>", "::", ":=", "==", "//"};
constexpr std::string_view kShortSymbols = "()[]{},;.:+-*/%=<>!~&|^?";

}  // namespace

Result<Token> Lexer::Next() {
  TRY(SkipBlanks());
  if (position_ == source_.size()) return Take(TokenKind::kEnd, position_);
  const char first = At(position_);
  const char second = At(position_ + 1);
  if (first == '\'' || first == '"') return Quoted(TokenKind::kString, position_);
  if (first == '`') return Quoted(TokenKind::kQuotedName, position_);
  if (LowerAscii(first) == 'x' && (second == '\'' || second == '"')) return Binary();
  if (first == '@') return Variable();
  if (IsWordPart(first) || (first == '.' && IsDigit(second) && position_ != name_end_)) return NumberOrWord();
  return Symbol();
}

Status Lexer::SkipBlanks() {
  while (true) {
    position_ = SkipWhile(position_, IsSqlSpace);
    const std::string_view rest = source_.substr(position_);
    if (rest.starts_with("--") || rest.starts_with('#')) {
      position_ = SkipWhile(position_, [](char c) { return c != '\n'; });
    } else if (rest.starts_with("/*")) {
      const size_t close = rest.find("*/", 2);
      if (close == std::string_view::npos) {
        return Fail(ErrorKind::kInvalid, "the comment at {} is never closed",
                    DescribePosition(source_, position_));
      }
      position_ += close + 2;
    } else {
      return {};
    }
  }
}

Result<Token> Lexer::Quoted(TokenKind kind, size_t start) {
  const char quote = At(start);
  std::string value;
  for (size_t i = start + 1; i < source_.size(); ++i) {
    const char c = source_[i];
    if (c == '\\' && kind != TokenKind::kQuotedName) {
      AppendEscaped(At(++i), value);
    } else if (c != quote) {
      value += c;
    } else if (At(i + 1) == quote) {
      value += source_[++i];
    } else {
      Token token{kind, source_.substr(position_, i + 1 - position_), position_, std::move(value)};
      position_ = i + 1;
      if (token.IsName()) name_end_ = position_;
      return token;
    }
  }
  return Fail(ErrorKind::kInvalid, "the quote {} at {} is never closed", quote,
              DescribePosition(source_, start));
}

Result<Token> Lexer::Binary() {
  Token token = TRY(Quoted(TokenKind::kBinary, position_ + 1));
  const std::string digits = std::exchange(token.value, {});
  if (digits.size() % 2 != 0 || !std::ranges::all_of(digits, IsHexDigit)) {
    return Fail(ErrorKind::kInvalid, "the binary literal at {} needs pairs of hexadecimal digits",
                DescribePosition(source_, token.offset));
  }
  for (size_t i = 0; i < digits.size(); i += 2) {
    uint8_t byte = 0;
    std::from_chars(&digits[i], &digits[i] + 2, byte, 16);
    token.value += static_cast<char>(byte);
  }
  return token;
}

// A name may begin with digits, as in `1st`.
Token Lexer::NumberOrWord() {
  const size_t word_end = SkipWhile(position_, IsWordPart);
  if (source_.substr(position_).starts_with("0x") && word_end > position_ + 2 &&
      SkipWhile(position_ + 2, IsHexDigit) == word_end) {
    return Take(TokenKind::kHexNumber, word_end);
  }
  size_t end = SkipWhile(position_, IsDigit);
  if (At(end) == '.') end = SkipWhile(end + 1, IsDigit);
  if (end > position_ && LowerAscii(At(end)) == 'e') {
    const size_t exponent = end + (At(end + 1) == '+' || At(end + 1) == '-' ? 2 : 1);
    if (IsDigit(At(exponent))) end = SkipWhile(exponent, IsDigit);
  }
  if (end >= word_end) return Take(TokenKind::kNumber, end);
  name_end_ = word_end;
  return Take(TokenKind::kWord, word_end);
}

Token Lexer::Variable() {
  const size_t name = position_ + (At(position_ + 1) == '@' ? 2 : 1);
  const size_t end = SkipWhile(name, [](char c) { return IsWordPart(c) || c == '.'; });
  return Take(end == name ? TokenKind::kSymbol : TokenKind::kVariable, end);
}

Result<Token> Lexer::Symbol() {
  const std::string_view rest = source_.substr(position_);
  for (const std::string_view symbol : kLongSymbols) {
    if (rest.starts_with(symbol)) return Take(TokenKind::kSymbol, position_ + symbol.size());
  }
  if (kShortSymbols.contains(rest[0])) return Take(TokenKind::kSymbol, position_ + 1);
  return Fail(ErrorKind::kInvalid, "unexpected character {:?} at {}", rest[0],
              DescribePosition(source_, position_));
}

Token Lexer::Take(TokenKind kind, size_t end) {
  const size_t start = std::exchange(position_, end);
  const std::string_view text = source_.substr(start, end - start);
  return {kind, text, start, std::string(text)};
}

size_t Lexer::SkipWhile(size_t offset, bool (*accepts)(char)) const {
  while (offset < source_.size() && accepts(source_[offset])) ++offset;
  return offset;
}

Result<std::vector<Token>> Tokenize(std::string_view source) {
  Lexer lexer(source);
  std::vector<Token> tokens;
  do {
    tokens.push_back(TRY(lexer.Next()));
  } while (tokens.back().kind != TokenKind::kEnd);
  return tokens;
}

std::string DescribePosition(std::string_view source, size_t offset) {
  const std::string_view before = source.substr(0, offset);
  const std::string_view last_line = before.substr(before.rfind('\n') + 1);
  const auto starts_character = [](char c) { return (static_cast<unsigned char>(c) & 0xC0) != 0x80; };
  return std::format("line {}, column {}", std::ranges::count(before, '\n') + 1,
                     std::ranges::count_if(last_line, starts_character) + 1);
}

}  // namespace lechwe
