#include "sql/dialect/type_translator.h"

#include <charconv>
#include <vector>

#include "schema/type.h"
#include "sql/dialect/query_limits.h"

namespace lechwe {
namespace {

class TypeTranslator {
 public:
  TypeTranslator(const QueryText& query, std::span<const Token> tokens, size_t& index)
      : query_(query), tokens_(tokens), index_(index) {}

  Result<std::string> Translate(size_t depth) {
    const Token& name = tokens_[index_];
    if (name.kind != TokenKind::kWord) return "";
    if (depth > kMaxNesting) return Invalid(std::format("types nest more than {} deep", kMaxNesting));
    if (IsAmong(name, " array map struct ") && tokens_[index_ + 1].Is("<")) return Nested(depth);
    if (IsAmong(name, " json bitmap hll percentile variant decimal256 ")) {
      return Fail(ErrorKind::kUnsupported, "the type {} is not supported ({})", name.text,
                  query_.Position(name.offset));
    }
    if (IsAmong(name, " decimal decimalv2 decimal32 decimal64 decimal128 numeric number ")) return Decimal();
    if (Accept("signed") || Accept("unsigned")) {
      if (!Accept("int")) Accept("integer");
      return "BIGINT";
    }
    if (IsAmong(name, " tinyint smallint int integer bigint ")) return WithoutLength(name.text);
    if (IsAmong(name, " char varchar string text ")) return WithoutLength("VARCHAR");
    if (IsAmong(name, " binary varbinary ")) return WithoutLength("BLOB");
    if (name.Is("largeint")) return WithoutLength("HUGEINT");
    if (name.Is("datetime")) return WithoutLength("TIMESTAMP");
    return "";
  }

 private:
  // StarRocks' casts ignore lengths and display widths.
  Result<std::string> WithoutLength(std::string_view spelling) {
    TRY(NameAndParameters(1));
    return std::string(spelling);
  }

  Result<std::string> Decimal() {
    const size_t start = index_;
    const std::vector<unsigned> parameters = TRY(NameAndParameters(2));
    const unsigned precision = parameters.empty() ? 10 : parameters[0];
    const unsigned scale = parameters.size() < 2 ? 0 : parameters[1];
    if (precision == 0 || precision > kMaxDecimalPrecision || scale > precision) {
      index_ = start;
      return Invalid("DECIMAL needs a precision from 1 to 38, and a scale no greater");
    }
    return std::format("DECIMAL({}, {})", precision, scale);
  }

  Result<std::string> Nested(size_t depth) {
    const Token& name = tokens_[index_];
    index_ += 2;
    std::string members;
    do {
      if (!members.empty()) members += ", ";
      if (name.Is("struct")) {
        if (!tokens_[index_].IsName()) return Invalid("expected the name of a field");
        members += Quote(tokens_[index_++].value, '"') + " ";
      }
      const std::string member = TRY(Translate(depth + 1));
      if (member.empty() && tokens_[index_].kind != TokenKind::kWord) return Invalid("expected a type");
      members += member.empty() ? tokens_[index_++].text : member;
    } while (!name.Is("array") && Accept(","));
    if (!Accept(">")) return Invalid("expected >");
    return name.Is("array") ? members + "[]" : std::format("{}({})", name.text, members);
  }

  Result<std::vector<unsigned>> NameAndParameters(size_t most) {
    ++index_;
    std::vector<unsigned> parameters;
    if (!Accept("(")) return parameters;
    do {
      const std::string_view text = tokens_[index_].text;
      const auto [end, error] = std::from_chars(text.begin(), text.end(), parameters.emplace_back());
      if (error != std::errc() || end != text.end()) return Invalid("expected a length");
      ++index_;
    } while (parameters.size() < most && Accept(","));
    if (!Accept(")")) return Invalid("expected )");
    return parameters;
  }

  bool Accept(std::string_view spelling) {
    if (!tokens_[index_].Is(spelling)) return false;
    ++index_;
    return true;
  }

  std::unexpected<Error> Invalid(std::string_view cause) const {
    return Fail(ErrorKind::kInvalid, "{} ({})", cause, query_.Position(tokens_[index_].offset));
  }

  const QueryText& query_;
  std::span<const Token> tokens_;
  size_t& index_;
};

}  // namespace

Result<std::string> TranslateType(const QueryText& query, std::span<const Token> tokens, size_t& index) {
  return TypeTranslator(query, tokens, index).Translate(0);
}

std::string Quote(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

bool IsAmong(const Token& word, std::string_view words) {
  if (word.kind != TokenKind::kWord) return false;
  const size_t length = word.text.size();
  const char first = LowerAscii(word.text[0]);
  for (size_t at = words.find(first); at != std::string_view::npos && at + length < words.size();
       at = words.find(first, at + 1)) {
    if (words[at - 1] == ' ' && words[at + length] == ' ' &&
        EqualsIgnoreCase(words.substr(at, length), word.text)) {
      return true;
    }
  }
  return false;
}

}  // namespace lechwe
