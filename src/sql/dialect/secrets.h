#pragma once

#include <string>
#include <string_view>

namespace lechwe {

// Whether the text has a word that comes with credentials. It need not be sound SQL: a key is as secret in a
// statement with a typing error.
bool MentionsCredentials(std::string_view text);

// The message without the values that `statement` gives to secret properties.
std::string HideSecrets(std::string message, std::string_view statement);

}  // namespace lechwe
