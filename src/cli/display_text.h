#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace lechwe {

// Appends `text` in a form that cannot command a terminal, and returns how many columns it fills. Control
// characters, those that reorder text and bytes that are not UTF-8 become escapes: \n, \x1b, \u202e.
// Requires a UTF-8 locale; in another, everything but ASCII is escaped.
size_t AppendDisplayText(std::string_view text, std::string& out);

// The same, but line feeds and tabs stay as they are.
std::string DisplayLines(std::string_view text);

}  // namespace lechwe
