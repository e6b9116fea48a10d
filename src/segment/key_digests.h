#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace lechwe {

// Ascending keys, each as a number: its first eight bytes after those that all of them share. A search among
// these touches little memory and takes no branches. Keys with equal digests must be compared in full.
class KeyDigests {
 public:
  KeyDigests() = default;
  // `last` is not below any of the keys, of which there is at least one.
  KeyDigests(std::span<const std::string_view> keys, std::string_view last)
      : shared_(std::ranges::mismatch(keys.front(), last).in2 - last.begin()) {
    digests_.reserve(keys.size());
    for (const std::string_view key : keys) digests_.push_back(DigestOf(key));
  }

  size_t shared() const { return shared_; }
  size_t size() const { return digests_.size(); }
  const uint64_t* data() const { return digests_.data(); }
  uint64_t operator[](size_t position) const { return digests_[position]; }

  // Requires a key between the first and `last`.
  uint64_t DigestOf(std::string_view key) const {
    if (key.size() >= shared_ + 8) return std::byteswap(LoadUnaligned<uint64_t>(key.data() + shared_));
    uint64_t digest = 0;
    for (size_t at = shared_; at < key.size(); ++at) {
      digest |= uint64_t{static_cast<uint8_t>(key[at])} << (56 - (8 * (at - shared_)));
    }
    return digest;
  }

  // How many digests are at most this one, which is not below the first.
  size_t CountThrough(uint64_t digest) const {
    size_t last = 0;
    for (size_t left = digests_.size(); left > 1; left -= left / 2) {
      last += digests_[last + (left / 2)] <= digest ? left / 2 : 0;
    }
    return last + 1;
  }
  // How many are below it, given that count.
  size_t CountBelow(uint64_t digest, size_t through) const {
    if (digests_[through - 1] != digest) return through;
    return std::ranges::lower_bound(digests_, digest) - digests_.begin();
  }

  // The position of the last of `keys`, those that this was made from, that is not above `key`.
  size_t Floor(std::span<const std::string_view> keys, std::string_view key) const {
    const uint64_t digest = DigestOf(key);
    const size_t through = CountThrough(digest);
    const size_t below = CountBelow(digest, through);
    return std::ranges::upper_bound(keys.subspan(below, through - below), key) - keys.begin() - 1;
  }

 private:
  size_t shared_ = 0;
  std::vector<uint64_t> digests_;
};

}  // namespace lechwe
