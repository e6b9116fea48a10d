#include "sql/statements/excerpt.h"

#include <algorithm>

namespace lechwe {

std::string Excerpt(std::string_view source, std::string_view head, std::span<const syntax::Span> parts) {
  const auto starts_character = [](char c) { return (static_cast<unsigned char>(c) & 0xC0) != 0x80; };
  std::string query;
  size_t copied = 0;
  for (const syntax::Span part : parts) {
    const std::string_view gap = TextOf(source, {copied, part.begin});
    const auto lines = std::ranges::count(gap, '\n');
    const auto columns = std::ranges::count_if(gap.substr(gap.rfind('\n') + 1), starts_character);
    query.append(head).append(lines, '\n');
    query.append(std::max<ptrdiff_t>(columns - (lines == 0 ? std::ssize(head) : 0), 0), ' ');
    query.append(TextOf(source, part));
    copied = part.end;
    head = ",";
  }
  return query;
}

}  // namespace lechwe
