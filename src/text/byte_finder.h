#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lechwe {

// Walks the positions at which a text holds any of three bytes. The text must lie in a Buffer, whose slack
// is read, and be shorter than 4 GiB.
class ByteFinder {
 public:
  ByteFinder(std::string_view text, std::array<char, 3> wanted) : text_(text), wanted_(wanted) {}
  ByteFinder(const ByteFinder&) = delete;
  ByteFinder& operator=(const ByteFinder&) = delete;

  // The next position, or the text's size once none is left.
  size_t Next() {
    if (next_ == end_) [[unlikely]] {
      Refill();
    }
    return *next_++;
  }

 private:
  static constexpr size_t kWindowBytes = 2048;
  static constexpr size_t kOverrun = 16;  // The kernel stores positions in whole groups.

  void Refill();

  std::string_view text_;
  std::array<char, 3> wanted_;
  size_t searched_ = 0;
  const uint32_t* next_ = nullptr;
  const uint32_t* end_ = nullptr;
  std::array<uint32_t, kWindowBytes + kOverrun> found_{};
};

size_t CountByte(std::string_view text, char byte);

// The byte that ends the lines of a text: '\n', or '\r' as classic Mac OS wrote.
char DetectNewline(std::string_view text);

}  // namespace lechwe
