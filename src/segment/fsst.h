#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"

// FSST (Boncz, Neumann and Leis, 2020): up to 255 frequent strings of 1 to 8 bytes each become one byte, and
// code 255 escapes a byte as it is. Every value is compressed alone, so it can be read alone.

namespace lechwe {

class FsstEncoder {
 public:
  // Learns symbols from a sample of `values`. Each value must be followed by 8 readable bytes.
  explicit FsstEncoder(std::span<const std::string_view> values);

  // About what share of their size the values would keep, judged by a few of them.
  double EstimateRatio(std::span<const std::string_view> values) const;

  // Values that keep this share cannot repay a symbol table.
  static constexpr double kHopelessRatio = 0.88;

  size_t symbol_count() const { return symbols_.size(); }
  // Each symbol in 8 bytes, then each one's length in a byte.
  void WriteTable(Buffer& out) const;
  // Writes at most 2 * value.size() + 1 bytes, and returns the end of those that count.
  char* Compress(std::string_view value, char* out) const;

 private:
  struct Symbol {
    uint64_t bytes = 0;  // Zero past the length.
    uint8_t length = 0;
    auto operator<=>(const Symbol&) const = default;
  };
  struct Match {
    uint8_t code;
    uint8_t length;
  };
  struct LongSlot {
    uint64_t bytes = 1;  // With no mask, matches nothing.
    uint64_t mask = 0;
    Match match{};
  };
  static constexpr size_t kLongSlots = 1024;

  static size_t SlotOf(uint64_t bytes);
  Match Find(const char* text, size_t left) const;
  std::vector<Symbol> RankCandidates(std::span<const std::string_view> sample, bool may_join) const;
  void Adopt(std::span<const Symbol> ranked);

  std::vector<Symbol> symbols_;
  // A symbol of three bytes or more has a slot of its own, found by the first three.
  std::vector<LongSlot> long_slots_;
  // The best symbol of at most two bytes for each pair of bytes, and of one byte for each byte.
  std::vector<Match> by_pair_;
  std::array<Match, 256> by_byte_{};
};

class FsstDecoder {
 public:
  FsstDecoder(const char* table, size_t symbol_count)
      : symbols_(table), lengths_(table + (8 * symbol_count)) {}

  static constexpr size_t TableBytes(size_t symbol_count) { return 9 * symbol_count; }

  // Writes at most 8 * codes.size() bytes, and returns the end of those that count.
  char* Decompress(std::string_view codes, char* out) const {
    for (size_t i = 0; i < codes.size(); ++i) {
      const size_t code = static_cast<uint8_t>(codes[i]);
      if (code == kEscape) [[unlikely]] {
        *out++ = codes[++i];
      } else {
        std::memcpy(out, symbols_ + (8 * code), 8);
        out += lengths_[code];
      }
    }
    return out;
  }

  static constexpr uint8_t kEscape = 255;

 private:
  const char* symbols_;
  const char* lengths_;
};

}  // namespace lechwe
