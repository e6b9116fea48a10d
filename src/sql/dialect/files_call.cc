#include "sql/dialect/files_call.h"

#include <utility>

#include "base/utf8.h"
#include "catalog/volume_definition.h"

namespace lechwe {
namespace {

const std::string* TextOf(const QueryText& query, const Token& token, const Parameters* parameters) {
  if (token.kind == TokenKind::kString) return &token.value;
  const std::optional<size_t> place = query.StatementOffset(token.offset);
  const Parameter* given = parameters != nullptr && place ? parameters->At(*place) : nullptr;
  return given == nullptr ? nullptr : std::get_if<std::string>(&given->value);
}

}  // namespace

Result<FileProperties> ReadFilesCall(const QueryText& query, std::span<Token> tokens, size_t& index,
                                     const Parameters* parameters) {
  const auto fail = [&](std::string_view cause) {
    return Fail(ErrorKind::kInvalid, "FILES(): {} ({})", cause, query.Position(tokens[index].offset));
  };
  FileProperties properties;
  ++index;
  do {
    if (tokens[++index].kind != TokenKind::kString) return fail("expected a property's name in quotes");
    const std::string name = LowerAscii(tokens[index].value);
    // Later messages quote the name, and a slip could have put a key in it.
    if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._") != std::string::npos) {
      return fail("a property's name has only letters, digits, '.' and '_'");
    }
    if (properties.contains(name)) return fail("this property is given twice");
    if (!tokens[++index].Is("=")) return fail("expected '='");
    const std::string* value = TextOf(query, tokens[++index], parameters);
    if (value == nullptr) return fail("expected a value in quotes");
    if (!IsUtf8(*value)) return fail("the text is not UTF-8");
    properties[name] = *value;
    if (IsSecretProperty(name)) tokens[index].value = kHiddenSecret;
  } while (tokens[++index].Is(","));
  if (!tokens[index].Is(")")) return fail("expected ',' or ')'");
  ++index;
  return properties;
}

}  // namespace lechwe
