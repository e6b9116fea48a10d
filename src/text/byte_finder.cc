#include "text/byte_finder.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "text/byte_finder.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lechwe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Stores the positions of the wanted bytes in text[begin, end), and returns the end of what it stored.
uint32_t* FindBytes(const char* text, size_t begin, size_t end, std::array<char, 3> wanted, uint32_t* out) {
  constexpr size_t kStep = 64;
  constexpr size_t kGroup = 8;
  const hn::CappedTag<uint8_t, kStep> tag;
  const auto first = hn::Set(tag, static_cast<uint8_t>(wanted[0]));
  const auto second = hn::Set(tag, static_cast<uint8_t>(wanted[1]));
  const auto third = hn::Set(tag, static_cast<uint8_t>(wanted[2]));
  for (size_t at = begin; at < end; at += kStep) {
    uint64_t bits = 0;
    for (size_t lane = 0; lane < kStep; lane += hn::Lanes(tag)) {
      const auto bytes = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(text) + at + lane);
      const auto hits = hn::Or(hn::Or(hn::Eq(bytes, first), hn::Eq(bytes, second)), hn::Eq(bytes, third));
      uint64_t part = 0;
      hn::StoreMaskBits(tag, hits, reinterpret_cast<uint8_t*>(&part));
      bits |= part << lane;
    }
    if (end - at < kStep) bits &= (uint64_t{1} << (end - at)) - 1;
    // Whole groups keep the number of turns steady, which the branch predictor needs.
    uint32_t* group = out;
    out += std::popcount(bits);
    for (; bits != 0; group += kGroup) {
#pragma GCC unroll 8
      for (size_t slot = 0; slot < kGroup; ++slot) {
        group[slot] = static_cast<uint32_t>(at + std::countr_zero(bits));
        bits &= bits - 1;
      }
    }
  }
  return out;
}

size_t CountEqualBytes(std::string_view text, char byte) {
  const hn::ScalableTag<uint8_t> tag;
  const auto wanted = hn::Set(tag, static_cast<uint8_t>(byte));
  size_t count = 0;
  for (; text.size() >= hn::Lanes(tag); text.remove_prefix(hn::Lanes(tag))) {
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(text.data()));
    count += hn::CountTrue(tag, hn::Eq(bytes, wanted));
  }
  for (const char c : text) count += c == byte ? 1 : 0;
  return count;
}

}  // namespace
}  // namespace lechwe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lechwe {

HWY_EXPORT(FindBytes);
HWY_EXPORT(CountEqualBytes);

void ByteFinder::Refill() {
  next_ = end_ = found_.data();
  while (next_ == end_ && searched_ < text_.size()) {
    const size_t begin = searched_;
    searched_ = std::min(begin + kWindowBytes, text_.size());
    end_ = HWY_DYNAMIC_DISPATCH(FindBytes)(text_.data(), begin, searched_, wanted_, found_.data());
  }
  if (next_ != end_) return;
  found_[0] = static_cast<uint32_t>(text_.size());
  ++end_;
}

size_t CountByte(std::string_view text, char byte) {
  return HWY_DYNAMIC_DISPATCH(CountEqualBytes)(text, byte);
}

char DetectNewline(std::string_view text) {
  const size_t first = text.find('\r');
  if (first == std::string_view::npos) return '\n';
  const size_t feed = text.find('\n');
  if (feed != std::string_view::npos && feed <= text.find_first_not_of('\r', first)) return '\n';
  // A lone return comes first, but it may stand within quotes.
  return CountByte(text, '\r') > CountByte(text, '\n') ? '\r' : '\n';
}

}  // namespace lechwe
#endif
