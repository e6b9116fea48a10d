#include "sql/statements/excerpt.h"

#include <algorithm>

namespace lechwe {

std::string Excerpt(std::string_view source, syntax::Span part, std::string_view head) {
  const auto starts_character = [](char c) { return (static_cast<unsigned char>(c) & 0xC0) != 0x80; };
  const std::string_view before = source.substr(0, part.begin);
  const auto lines = std::ranges::count(before, '\n');
  const auto columns = std::ranges::count_if(before.substr(before.rfind('\n') + 1), starts_character);
  std::string text(head);
  text.append(lines, '\n').append(std::max<ptrdiff_t>(columns - (lines == 0 ? std::ssize(head) : 0), 0), ' ');
  text.append(TextOf(source, part));
  return text;
}

}  // namespace lechwe
