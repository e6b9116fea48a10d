#include "cli/display_text.h"

#include <algorithm>
#include <cstdint>
#include <cwchar>
#include <format>

namespace lechwe {
namespace {

bool IsPrintableAscii(char c) { return c >= ' ' && c <= '~'; }

bool ReordersText(wchar_t c) { return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069); }

std::string EscapeByte(char byte) {
  switch (byte) {
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default: return std::format("\\x{:02x}", static_cast<uint8_t>(byte));
  }
}

std::string EscapeCharacter(uint32_t c) {
  return c <= 0xffff ? std::format("\\u{:04x}", c) : std::format("\\U{:08x}", c);
}

}  // namespace

size_t AppendDisplayText(std::string_view text, std::string& out) {
  size_t columns = 0;
  const auto append_ascii = [&](std::string_view ascii) {
    out += ascii;
    columns += ascii.size();
  };
  while (true) {
    const std::string_view plain(text.begin(), std::ranges::find_if_not(text, IsPrintableAscii));
    append_ascii(plain);
    text.remove_prefix(plain.size());
    if (text.empty()) return columns;

    wchar_t character = 0;
    std::mbstate_t state{};
    size_t length = std::mbrtowc(&character, text.data(), text.size(), &state);
    if (length <= 1 || length > text.size()) {
      length = 1;
      append_ascii(EscapeByte(text.front()));
    } else if (const int width = wcwidth(character); width < 0 || ReordersText(character)) {
      append_ascii(EscapeCharacter(static_cast<uint32_t>(character)));
    } else {
      out += text.substr(0, length);
      columns += static_cast<size_t>(width);
    }
    text.remove_prefix(length);
  }
}

std::string DisplayLines(std::string_view text) {
  std::string out;
  while (true) {
    const size_t end = text.find_first_of("\n\t");
    AppendDisplayText(text.substr(0, end), out);
    if (end == std::string_view::npos) return out;
    out += text[end];
    text.remove_prefix(end + 1);
  }
}

}  // namespace lechwe
