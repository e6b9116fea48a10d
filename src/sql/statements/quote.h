#pragma once

#include <string>
#include <string_view>

namespace lechwe {

// SQL that the lexer reads back as exactly this name.
inline std::string QuoteName(std::string_view name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + '`';
}

// The same for a string, on one line.
inline std::string QuoteString(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    switch (c) {
      case '\n': quoted += "\\n"; break;
      case '\r': quoted += "\\r"; break;
      case '\0': quoted += "\\0"; break;
      case '"':
      case '\\': quoted += '\\'; [[fallthrough]];
      default: quoted += c;
    }
  }
  return quoted + '"';
}

}  // namespace lechwe
