#include "sql/dialect/secrets.h"

#include <algorithm>
#include <array>
#include <utility>

#include "catalog/volume_definition.h"
#include "sql/dialect/lexer.h"

namespace lechwe {
namespace {

constexpr auto kCredentialWords =
    std::to_array<std::string_view>({"aws.", "azure.", "gcp.", "secret", "access_key", "session_token"});

// Messages cut long strings short, so this looks for the start, and hides as much as then matches.
void Hide(std::string_view secret, std::string& message) {
  constexpr size_t kLeastBytes = 8;  // Less is found in ordinary words.
  if (secret.size() < kLeastBytes) return;
  for (size_t at = 0; (at = message.find(secret.substr(0, kLeastBytes), at)) != std::string::npos;
       at += kHiddenSecret.size()) {
    const auto end = std::ranges::mismatch(secret, std::string_view(message).substr(at)).in1;
    message.replace(at, static_cast<size_t>(end - secret.begin()), kHiddenSecret);
  }
}

}  // namespace

bool MentionsCredentials(std::string_view text) {
  const std::string lower = LowerAscii(text);
  return std::ranges::any_of(kCredentialWords, [&](std::string_view word) { return lower.contains(word); });
}

std::string HideSecrets(std::string message, std::string_view statement) {
  Lexer lexer(statement);
  bool follows_name = false;
  for (Result<Token> token = lexer.Next(); token && token->kind != TokenKind::kEnd; token = lexer.Next()) {
    if (token->kind == TokenKind::kSymbol) continue;
    if (std::exchange(follows_name, IsSecretProperty(LowerAscii(token->value)))) Hide(token->value, message);
  }
  return message;
}

}  // namespace lechwe
