#include "sql/statements/token_cursor.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "schema/parse_value.h"
#include "sql/dialect/secrets.h"

namespace lechwe {

std::unexpected<Error> FailAtOffset(ErrorKind kind, std::string_view source, size_t offset,
                                    std::string_view message) {
  return Fail(kind, "{} ({})", message, DescribePosition(source, offset));
}

TokenCursor::TokenCursor(std::string_view source, size_t begin, size_t end)
    : source_(source), lexer_(source.substr(0, end), begin) {
  Advance();
}

void TokenCursor::Advance() {
  if (lexer_error_) return;
  if (Result<Token> token = lexer_.Next()) {
    token_ = *std::move(token);
  } else {
    lexer_error_ = std::move(token).error();
    token_ = {TokenKind::kEnd, {}, source_.size(), {}};
  }
}

Token TokenCursor::Next() {
  previous_end_ = token_.end();
  Token taken = std::exchange(token_, {TokenKind::kEnd, {}, source_.size(), {}});
  Advance();
  return taken;
}

bool TokenCursor::Sees(std::string_view phrase) const {
  const size_t space = phrase.find(' ');
  if (!token_.Is(phrase.substr(0, space))) return false;
  if (space == std::string_view::npos) return true;
  TokenCursor ahead = *this;
  ahead.Next();
  return ahead.Sees(phrase.substr(space + 1));
}

bool TokenCursor::Accept(std::string_view phrase) {
  if (!Sees(phrase)) return false;
  for (auto spaces = std::ranges::count(phrase, ' '); spaces >= 0; --spaces) Next();
  return true;
}

bool TokenCursor::AcceptAny(std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return Accept(phrase); });
}

Status TokenCursor::Expect(std::string_view phrase) {
  if (Accept(phrase)) return {};
  return Expected(phrase.size() == 1 ? std::format("'{}'", phrase) : std::string(phrase));
}

Status TokenCursor::ExpectEnd() {
  Accept(";");
  if (token_.kind != TokenKind::kEnd || lexer_error_) return Expected("the end of the statement");
  return {};
}

Result<Located> TokenCursor::Name(std::string_view what) {
  if (!token_.IsName()) return Expected(what);
  Token name = Next();
  return Located{std::move(name.value), name.offset};
}

Result<Located> TokenCursor::String(std::string_view what) {
  if (token_.kind != TokenKind::kString) return Expected(what);
  Token string = Next();
  return Located{std::move(string.value), string.offset};
}

Result<Located> TokenCursor::Literal(std::string_view what) {
  if (token_.kind == TokenKind::kString) return String(what);
  const size_t offset = token_.offset;
  const bool negative = !Accept("+") && Accept("-");
  if (token_.kind != TokenKind::kNumber) return Expected(what);
  return Located{(negative ? "-" : "") + Next().value, offset};
}

Result<uint32_t> TokenCursor::Number(std::string_view what, uint32_t least, uint32_t most) {
  if (token_.kind != TokenKind::kNumber) return Expected(what);
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(token_.text.begin(), token_.text.end(), number);
  if (error != std::errc{} || end != token_.text.end() || number < least || number > most) {
    return Expected(std::format("{} from {} to {}", what, least, most));
  }
  Next();
  return number;
}

Result<std::vector<Located>> TokenCursor::NameList(std::string_view what) {
  TRY(Expect("("));
  std::vector<Located> names;
  do {
    names.push_back(TRY(Name(what)));
  } while (Accept(","));
  TRY(Expect(")"));
  return names;
}

std::unexpected<Error> TokenCursor::Expected(std::string_view what) const {
  // After a slip, any token may be part of a key.
  if (MentionsCredentials(source_.substr(0, token_.end()))) return Invalid(std::format("expected {}", what));
  std::string found = "the end of the statement";
  if (token_.kind == TokenKind::kString) {
    found = "the string " + QuoteForMessage(token_.value);
  } else if (token_.kind != TokenKind::kEnd) {
    found = QuoteForMessage(token_.text);
  }
  return Invalid(std::format("expected {} but found {}", what, found));
}

std::unexpected<Error> TokenCursor::Invalid(std::string_view message) const {
  if (lexer_error_) return std::unexpected(*lexer_error_);
  return FailAtOffset(ErrorKind::kInvalid, source_, token_.offset, message);
}

std::unexpected<Error> TokenCursor::Unsupported(std::string_view feature) const {
  if (lexer_error_) return std::unexpected(*lexer_error_);
  return FailAtOffset(ErrorKind::kUnsupported, source_, token_.offset,
                      std::format("{} is not supported", feature));
}

Status TokenCursor::Refuse(std::span<const std::string_view> phrases, std::string_view prefix) const {
  for (const std::string_view phrase : phrases) {
    if (Sees(phrase)) return Unsupported(std::format("{}{}", prefix, phrase));
  }
  return {};
}

}  // namespace lechwe
