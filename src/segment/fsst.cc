#include "segment/fsst.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <functional>

#include "base/bits.h"

namespace lechwe {
namespace {

constexpr uint8_t kEscape = FsstDecoder::kEscape;
constexpr size_t kSampleBytes = 24 << 10;
constexpr size_t kEstimateBytes = 4 << 10;
constexpr size_t kSamplePieceBytes = 512;
constexpr int kRounds = 5;

std::vector<std::string_view> SampleOf(std::span<const std::string_view> values, size_t bytes) {
  size_t total = 0;
  for (const std::string_view value : values) total += std::min(value.size(), kSamplePieceBytes);
  // An odd stride, so that data which repeats in powers of two is not sampled in step.
  const size_t stride = (total / bytes) | 1;
  std::vector<std::string_view> sample;
  for (size_t i = 0; i < values.size(); i += stride) sample.push_back(values[i].substr(0, kSamplePieceBytes));
  return sample;
}

}  // namespace

// Each round compresses the sample with the symbols so far, and keeps those symbols, and joins of
// neighbouring ones, that covered the most bytes.
FsstEncoder::FsstEncoder(std::span<const std::string_view> values) {
  const std::vector<std::string_view> sample = SampleOf(values, kSampleBytes);
  Adopt({});
  for (int round = 1; round <= kRounds; ++round) {
    Adopt(RankCandidates(sample, round < kRounds));
    // Where not even pairs of bytes repeat, longer symbols will not.
    if (round == 1 && EstimateRatio(sample) >= kHopelessRatio) return;
  }
}

double FsstEncoder::EstimateRatio(std::span<const std::string_view> values) const {
  std::array<char, (2 * kSamplePieceBytes) + 1> codes;
  size_t before = 1;
  size_t after = 0;
  for (const std::string_view value : SampleOf(values, kEstimateBytes)) {
    before += value.size();
    after += Compress(value, codes.data()) - codes.data();
  }
  return static_cast<double>(after) / static_cast<double>(before);
}

size_t FsstEncoder::SlotOf(uint64_t bytes) {
  return ((bytes & 0xffffff) * 0x9e3779b97f4a7c15 >> 40) % kLongSlots;
}

inline FsstEncoder::Match FsstEncoder::Find(const char* text, size_t left) const {
  const auto word = LoadUnaligned<uint64_t>(text);
  const LongSlot& slot = long_slots_[SlotOf(word)];
  const Match shorter = left >= 2 ? by_pair_[word & 0xffff] : by_byte_[word & 0xff];
  const bool is_long =
      static_cast<int>((word & slot.mask) == slot.bytes) & static_cast<int>(slot.match.length <= left);
  // Arithmetic in place of a branch, which would go wrong for every other symbol.
  const uint16_t choice = -static_cast<uint16_t>(is_long);
  return std::bit_cast<Match>(static_cast<uint16_t>((std::bit_cast<uint16_t>(slot.match) & choice) |
                                                    (std::bit_cast<uint16_t>(shorter) & ~choice)));
}

std::vector<FsstEncoder::Symbol> FsstEncoder::RankCandidates(std::span<const std::string_view> sample,
                                                             bool may_join) const {
  absl::flat_hash_map<std::pair<uint64_t, uint8_t>, size_t> gains;
  // A single byte that is left out costs two, so it counts for more than it covers.
  const auto credit = [&](const char* text, size_t length) {
    gains[{LoadUnaligned<uint64_t>(text) & LowBits(8 * length), length}] += length == 1 ? 8 : length;
  };
  for (const std::string_view value : sample) {
    for (size_t at = 0, previous = 0; at < value.size();) {
      const size_t length = Find(value.data() + at, value.size() - at).length;
      credit(value.data() + at, length);
      if (may_join && length > 1) credit(value.data() + at, 1);
      if (may_join && previous > 0 && previous < 8) {
        credit(value.data() + at - previous, std::min<size_t>(previous + length, 8));
      }
      previous = length;
      at += length;
    }
  }
  std::vector<std::pair<size_t, Symbol>> ranked;
  for (const auto& [symbol, gain] : gains) {
    if (gain > size_t{2} * symbol.second) ranked.emplace_back(gain, Symbol{symbol.first, symbol.second});
  }
  std::ranges::sort(ranked, std::greater());
  std::vector<Symbol> symbols;
  symbols.reserve(ranked.size());
  for (const auto& [gain, symbol] : ranked) symbols.push_back(symbol);
  return symbols;
}

void FsstEncoder::Adopt(std::span<const Symbol> ranked) {
  symbols_.clear();
  long_slots_.assign(kLongSlots, {});
  by_byte_.fill({kEscape, 1});
  for (const Symbol& symbol : ranked) {
    if (symbols_.size() == kEscape) break;
    const Match match{static_cast<uint8_t>(symbols_.size()), symbol.length};
    if (symbol.length > 2) {
      LongSlot& slot = long_slots_[SlotOf(symbol.bytes)];
      if (slot.mask != 0) continue;
      slot = {symbol.bytes, LowBits(size_t{8} * symbol.length), match};
    } else if (symbol.length == 1) {
      by_byte_[symbol.bytes] = match;
    }
    symbols_.push_back(symbol);
  }
  by_pair_.clear();
  for (int second = 0; second < 256; ++second) by_pair_.append_range(by_byte_);
  for (size_t code = 0; code < symbols_.size(); ++code) {
    if (symbols_[code].length == 2) by_pair_[symbols_[code].bytes] = {static_cast<uint8_t>(code), 2};
  }
}

void FsstEncoder::WriteTable(Buffer& out) const {
  for (const Symbol& symbol : symbols_) out.AppendFixed(symbol.bytes);
  for (const Symbol& symbol : symbols_) out.AppendFixed(symbol.length);
}

char* FsstEncoder::Compress(std::string_view value, char* out) const {
  for (size_t at = 0; at < value.size();) {
    const Match match = Find(value.data() + at, value.size() - at);
    out[0] = static_cast<char>(match.code);
    out[1] = value[at];
    out += match.code == kEscape ? 2 : 1;
    at += match.length;
  }
  return out;
}

}  // namespace lechwe
