#include "segment/floats.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>
#include <ranges>
#include <vector>

#include "segment/integers.h"

namespace lechwe {
namespace {

template <class T>
using BitsOf = std::conditional_t<std::is_same_v<T, float>, int32_t, int64_t>;

// Each is exact as a double, so dividing by it gives the double nearest to the decimal.
constexpr std::array kPowersOfTen = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                     1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
constexpr size_t kSampleSize = 32;
// Searching the exceptions for one row costs about as much as decoding this many.
constexpr size_t kSearchCost = 128;

template <class T>
T FromDigits(int64_t digits, double power) {
  return static_cast<T>(static_cast<double>(digits) / power);
}

template <class T>
std::optional<int64_t> ToDigits(T value, double power) {
  constexpr double kRounder = 0x1.8p52;  // Adding and taking it away rounds to a whole number.
  const double scaled = value * power;
  if (!(std::abs(scaled) < 0x1p51)) return std::nullopt;
  const auto digits = static_cast<int64_t>(scaled + kRounder - kRounder);
  if (std::bit_cast<BitsOf<T>>(FromDigits<T>(digits, power)) != std::bit_cast<BitsOf<T>>(value)) {
    return std::nullopt;
  }
  return digits;
}

// The exponent that stores a sample in the fewest bits; nothing if the plain bits are no more.
template <class T>
std::optional<size_t> ChooseExponent(std::span<const T> values) {
  constexpr size_t kExceptionBits = (8 * sizeof(T)) + 16;
  // Odd, so that it does not fall in step with halves, quarters and eighths.
  const size_t stride = CeilDiv(values.size(), kSampleSize) | 1;
  std::optional<size_t> best;
  size_t best_bits = CeilDiv(values.size(), stride) * 7 * sizeof(T);
  for (size_t exponent = 0; exponent < kPowersOfTen.size(); ++exponent) {
    size_t sampled = 0;
    size_t exceptions = 0;
    uint64_t magnitude = 0;
    for (size_t i = 0; i < values.size(); i += stride, ++sampled) {
      const std::optional<int64_t> digits = ToDigits(values[i], kPowersOfTen[exponent]);
      exceptions += digits ? 0 : 1;
      magnitude |= std::abs(digits.value_or(0));
    }
    const size_t bits = (sampled * std::bit_width(magnitude)) + (exceptions * kExceptionBits);
    if (bits < best_bits) {
      best = exponent;
      best_bits = bits;
    }
    if (exceptions == 0) break;
  }
  return best;
}

template <class T>
void SearchExceptions(Block exceptions, std::span<const uint32_t> rows, T* out) {
  PageArray<uint32_t> position;
  PageArray<BitsOf<T>> bits;
  const auto row_of = [&](uint32_t exception) {
    ReadPositions(exceptions, Picks({&exception, 1}), position.data());
    return position[0];
  };
  const auto all = std::views::iota(uint32_t{0}, static_cast<uint32_t>(exceptions.count()));
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint32_t found = std::ranges::lower_bound(all, rows[i], {}, row_of) - all.begin();
    if (found == all.size() || row_of(found) != rows[i]) continue;
    ReadIntegers(exceptions.next(), Picks({&found, 1}), bits.data());
    out[i] = std::bit_cast<T>(bits[0]);
  }
}

}  // namespace

template <class T>
void EncodeFloats(std::span<const T> values, Buffer& out) {
  std::vector<BitsOf<T>> bits;
  const std::optional<size_t> exponent = ChooseExponent(values);
  if (!exponent) {
    const BlockScope block(out, Encoding::kFloatBits, values.size());
    bits.resize(values.size());
    std::memcpy(bits.data(), values.data(), values.size_bytes());
    EncodeIntegers<BitsOf<T>>(bits, out);
    return;
  }
  PageArray<int64_t> digits;
  std::vector<int32_t> exceptions;
  int64_t latest = ToDigits(values.back(), kPowersOfTen[*exponent]).value_or(0);
  for (size_t i = 0; i < values.size(); ++i) {
    if (const std::optional<int64_t> found = ToDigits(values[i], kPowersOfTen[*exponent])) {
      latest = *found;
    } else {
      exceptions.push_back(static_cast<int32_t>(i));
      bits.push_back(std::bit_cast<BitsOf<T>>(values[i]));
    }
    digits[i] = latest;
  }
  const BlockScope block(out, Encoding::kAlp, values.size(), *exponent);
  EncodeIntegers<int64_t>({digits.data(), values.size()}, out);
  if (exceptions.empty()) return;
  EncodeIntegers<int32_t>(exceptions, out);
  EncodeIntegers<BitsOf<T>>(bits, out);
}

double FromAlpDigits(int64_t digits, size_t exponent) {
  return FromDigits<double>(digits, kPowersOfTen[exponent]);
}

template <class T>
void ReadFloats(Block block, const Picks& picks, T* out) {
  PageArray<BitsOf<T>> bits;
  if (block.encoding() == Encoding::kFloatBits) {
    ReadIntegers(block.first(), picks, bits.data());
    std::memcpy(out, bits.data(), picks.count() * sizeof(T));
    return;
  }
  PageArray<int64_t> digits;
  ReadIntegers(block.first(), picks, digits.data());
  const double power = kPowersOfTen[block.parameter()];
  for (size_t i = 0; i < picks.count(); ++i) out[i] = FromDigits<T>(digits[i], power);
  if (block.first().end() == block.end()) return;

  const Block exceptions = block.first().next();
  if (picks.count() * kSearchCost < exceptions.count())
    return SearchExceptions(exceptions, picks.rows(), out);
  PageArray<uint32_t> rows;
  ReadPositions(exceptions, Picks::All(exceptions.count()), rows.data());
  ReadIntegers(exceptions.next(), Picks::All(exceptions.count()), bits.data());
  for (size_t i = 0; i < exceptions.count(); ++i) {
    size_t slot = rows[i];
    if (!picks.is_all()) {
      const auto found = std::ranges::lower_bound(picks.rows(), rows[i]);
      if (found == picks.rows().end() || *found != rows[i]) continue;
      slot = found - picks.rows().begin();
    }
    out[slot] = std::bit_cast<T>(bits[i]);
  }
}

template void EncodeFloats(std::span<const float>, Buffer&);
template void EncodeFloats(std::span<const double>, Buffer&);
template void ReadFloats(Block, const Picks&, float*);
template void ReadFloats(Block, const Picks&, double*);

}  // namespace lechwe
