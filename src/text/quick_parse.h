#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"

namespace lechwe {

// Short cuts for the commonest spellings, several times faster than ValueParser. Each gives ValueParser's
// value or returns false, which only means "ask ValueParser". They read up to 8 bytes past the text.

// One to eight digits.
inline bool QuickEightDigits(const char* text, size_t size, uint64_t& out) {
  // The shift drops the bytes past the text and puts zeros before it.
  uint64_t digits = (LoadUnaligned<uint64_t>(text) ^ 0x3030303030303030) << (8 * (8 - size));
  if (((digits | (digits + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0) != 0) return false;
  // Joins neighbours into numbers of two, four and eight digits.
  digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
  out = (digits * 10'000 + (digits >> 32)) & 0xffffffff;
  return true;
}

inline bool QuickDigits(std::string_view text, uint64_t& out) {
  if (text.size() - 1 < 8) [[likely]]
    return QuickEightDigits(text.data(), text.size(), out);
  uint64_t low = 0;
  if (text.size() - 1 >= 16 || !QuickEightDigits(text.data(), text.size() - 8, out) ||
      !QuickEightDigits(text.data() + text.size() - 8, 8, low)) {
    return false;
  }
  out = out * 100'000'000 + low;
  return true;
}

inline bool QuickInteger(std::string_view text, int64_t& out) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  uint64_t magnitude = 0;
  if (!QuickDigits(text, magnitude)) return false;
  out = static_cast<int64_t>(negative ? -magnitude : magnitude);
  return true;
}

// The number times 10^scale, if that needs no rounding and at most 18 digits.
inline bool QuickDecimal(std::string_view text, size_t scale, char mark, int64_t& out) {
  static constexpr auto kPowersOfTen = [] {
    std::array<uint64_t, 19> powers{1};
    for (size_t power = 1; power < powers.size(); ++power) powers[power] = powers[power - 1] * 10;
    return powers;
  }();
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  size_t places = 0;
  for (size_t tried = std::min(scale, text.size() - 1); !text.empty() && tried > 0; --tried) {
    if (text[text.size() - tried - 1] != mark) continue;
    places = tried;
    break;
  }
  const size_t whole_digits = text.size() - (places == 0 ? 0 : places + 1);
  uint64_t whole = 0;
  uint64_t fraction = 0;
  if (whole_digits + scale >= kPowersOfTen.size() || !QuickDigits({text.data(), whole_digits}, whole) ||
      (places > 0 && !QuickDigits({text.data() + whole_digits + 1, places}, fraction))) {
    return false;
  }
  const uint64_t magnitude = whole * kPowersOfTen[scale] + fraction * kPowersOfTen[scale - places];
  out = static_cast<int64_t>(negative ? -magnitude : magnitude);
  return true;
}

// Three pairs of digits with one mark between them: 24-01-31, 08:00:59.
inline bool QuickThreePairs(const char* text, char mark, std::array<uint32_t, 3>& out) {
  const uint64_t marks = uint64_t{static_cast<uint8_t>(mark)} * 0x0000010000010000;
  const uint64_t digits = LoadUnaligned<uint64_t>(text) ^ (0x3030003030003030 | marks);
  if ((digits & 0xf0f0fff0f0fff0f0) != 0 || ((digits + 0x0606000606000606) & 0xf0f000f0f000f0f0) != 0) {
    return false;
  }
  const uint64_t pairs = digits * 10 + (digits >> 8);
  out = {static_cast<uint8_t>(pairs), static_cast<uint8_t>(pairs >> 24), static_cast<uint8_t>(pairs >> 48)};
  return true;
}

// YYYY-MM-DD, as days since 1970.
inline bool QuickDate(std::string_view text, int64_t& out) {
  // By month: the length in a common year, and the days since the first of March.
  static constexpr std::array<uint8_t, 13> kLength = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  static constexpr std::array<uint16_t, 13> kStart = {0,   306, 337, 0,   31,  61, 92,
                                                      122, 153, 184, 214, 245, 275};
  uint64_t century = 0;
  std::array<uint32_t, 3> parts{};
  if (text.size() != 10 || !QuickEightDigits(text.data(), 2, century) || century == 0 ||
      !QuickThreePairs(text.data() + 2, '-', parts)) {
    return false;
  }
  const auto [year_of_century, month, day] = parts;
  if (month > 12 || day - 1 >= kLength[month]) return false;
  // Years that begin in March have their leap day last.
  const auto year = static_cast<int64_t>(century * 100 + year_of_century - (month < 3 ? 1 : 0));
  constexpr int64_t kDaysBefore1970 = 719'468;
  out = year * 365 + year / 4 - year / 100 + year / 400 + kStart[month] + day - 1 - kDaysBefore1970;
  return true;
}

// YYYY-MM-DD HH:MM:SS, or with T; perhaps a fraction, perhaps Z. As microseconds since 1970.
inline bool QuickDateTime(std::string_view text, int64_t& out) {
  constexpr size_t kSecondsBegin = 17;
  if (text.ends_with('Z')) text.remove_suffix(1);
  int64_t days = 0;
  int64_t micros = 0;
  std::array<uint32_t, 3> parts{};
  if (text.size() < 19 || (text[10] != ' ' && text[10] != 'T') || (text.size() > 19 && text[19] != '.') ||
      !QuickDate(text.substr(0, 10), days) || !QuickThreePairs(text.data() + 11, ':', parts) ||
      !QuickDecimal(text.substr(kSecondsBegin), 6, '.', micros)) {
    return false;
  }
  const auto [hour, minute, second] = parts;
  out = ((days * 24 + hour) * 60 + minute) * 60'000'000 + micros;
  return hour < 24 && minute < 60 && second < 60;
}

}  // namespace lechwe
