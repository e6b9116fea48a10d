#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "schema/value.h"

namespace lechwe {

template <class T>
struct Dictionary {
  std::vector<T> entries;  // Ascending, so that a range of values is a range of codes.
  std::vector<int32_t> codes;
};

// Nothing if there are more than `max_entries` different values, or if the first few hardly repeat.
template <class T>
std::optional<Dictionary<T>> BuildDictionary(std::span<const T> values, size_t max_entries) {
  constexpr size_t kTrialRows = 512;
  constexpr size_t kTrialEntries = 480;
  constexpr int16_t kFree = -1;
  if (max_entries == 0) return std::nullopt;
  std::vector<int16_t> slots(std::bit_ceil((2 * max_entries) + 2), kFree);
  std::vector<T> seen;
  Dictionary<T> dictionary;
  dictionary.codes.reserve(values.size());
  for (const T& value : values) {
    size_t slot = HashOf(value) & (slots.size() - 1);
    while (slots[slot] != kFree && seen[slots[slot]] != value) slot = (slot + 1) & (slots.size() - 1);
    if (slots[slot] == kFree) {
      if (seen.size() == max_entries) return std::nullopt;
      if (seen.size() == kTrialEntries && dictionary.codes.size() < kTrialRows) return std::nullopt;
      slots[slot] = static_cast<int16_t>(seen.size());
      seen.push_back(value);
    }
    dictionary.codes.push_back(slots[slot]);
  }

  std::vector<int32_t> order(seen.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](int32_t code) { return seen[code]; });
  std::vector<int32_t> sorted_code = order;
  for (const int32_t code : order) {
    sorted_code[code] = static_cast<int32_t>(dictionary.entries.size());
    dictionary.entries.push_back(seen[code]);
  }
  for (int32_t& code : dictionary.codes) code = sorted_code[code];
  return dictionary;
}

}  // namespace lechwe
