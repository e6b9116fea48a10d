#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "segment/dictionary.h"
#include "segment/integers.h"

namespace lechwe {
namespace {

// Bit-packing is the quickest to scan, so another encoding must save this much to be chosen.
constexpr double kWorthwhileRatio = 0.75;
constexpr size_t kDeltaPenaltyBits = 4;
constexpr size_t kFewValues = 32;

template <class T>
using Word = PackedBlock<T>::Word;

template <class T>
Word<T> Distance(T from, T to) {
  return static_cast<std::make_unsigned_t<T>>(static_cast<Word<T>>(to) - static_cast<Word<T>>(from));
}

// The frame of reference: every value is min + step * code, for a code of `width` bits.
template <class T>
struct Frame {
  T min;
  Word<T> step;
  uint32_t width;
};

template <class T>
Frame<T> FrameOf(std::span<const T> values, T min, T max) {
  Word<T> step = Distance(min, max);
  if (step == 0) return {min, 1, 0};
  for (size_t i = 0; i < values.size() && step > 1; ++i) {
    const Word<T> rest = Distance(min, values[i]) % step;
    if (rest != 0) step = std::gcd(step, rest);
  }
  if (step > UINT64_MAX) step = 1;
  return {min, step, static_cast<uint32_t>(std::bit_width(Distance(min, max) / step))};
}

template <class T>
void WritePacked(std::span<const T> values, const Frame<T>& frame, Buffer& out) {
  const BlockScope block(out, Encoding::kPacked, values.size(), frame.width);
  out.AppendFixed<typename PackedBlock<T>::StoredBase>(frame.min);
  out.AppendFixed(static_cast<uint64_t>(frame.step));
  PageArray<uint32_t> codes;
  for (uint32_t shift = 0; shift < frame.width; shift += 32) {
    if (frame.step == 1) {
      for (size_t i = 0; i < values.size(); ++i) codes[i] = Distance(frame.min, values[i]) >> shift;
    } else {
      for (size_t i = 0; i < values.size(); ++i) {
        codes[i] = Distance(frame.min, values[i]) / frame.step >> shift;
      }
    }
    const uint32_t width = std::min<uint32_t>(32, frame.width - shift);
    char* words = out.Extend(kernels::PackedBytes(values.size(), width));
    kernels::Pack(codes.data(), values.size(), width, reinterpret_cast<uint32_t*>(words));
  }
}

template <class T>
void WriteRuns(std::span<const T> values, IntegerEncodings inner, Buffer& out) {
  const BlockScope block(out, Encoding::kRuns, values.size());
  PageBits starts;
  FillBits(values.size(), starts.data(), [&](size_t i) { return i == 0 || values[i] != values[i - 1]; });
  Selection first_rows(values.size());
  first_rows.Intersect(starts.data());
  PageArray<T> run_values;
  std::ranges::transform(first_rows.rows(), run_values.begin(), [&](uint32_t row) { return values[row]; });
  EncodeIntegers<T>({run_values.data(), first_rows.count()}, out, inner);
  if (AreRunsListed(first_rows.count(), values.size())) {
    for (const uint32_t row : first_rows.rows()) out.AppendFixed(static_cast<uint16_t>(row));
  } else {
    out.Append({reinterpret_cast<const char*>(starts.data()), 8 * first_rows.words()});
  }
}

template <class T>
void WriteDelta(std::span<const T> values, Buffer& out) {
  const BlockScope block(out, Encoding::kDelta, values.size());
  PageArray<T> items;
  for (size_t i = 0; i < values.size(); i += kDeltaStride) items[i / kDeltaStride] = values[i];
  EncodeIntegers<T>({items.data(), CeilDiv(values.size(), kDeltaStride)}, out, IntegerEncodings::kPackedOnly);
  for (size_t i = 1; i < values.size(); ++i) items[i] = static_cast<T>(Distance(values[i - 1], values[i]));
  items[0] = items[1];  // Unused: any value that does not widen the frame.
  EncodeIntegers<T>({items.data(), values.size()}, out, IntegerEncodings::kPackedOnly);
}

bool RunsPay(size_t runs, size_t count, uint32_t width) {
  const size_t bits = (runs * width) + std::min(count, 16 * runs);
  return static_cast<double>(bits) < kWorthwhileRatio * static_cast<double>(count * width);
}

// The most entries with which a dictionary would pay.
size_t DictionaryLimit(size_t count, uint32_t width) {
  const double budget = kWorthwhileRatio * static_cast<double>(count * width);
  size_t code_width = 0;
  while (static_cast<double>((count * (code_width + 1)) + (size_t{width} << (code_width + 1))) < budget) {
    ++code_width;
  }
  // Saving only a few bits a value is not worth the look-up.
  return width < 8 || code_width == 0 ? 0 : size_t{1} << code_width;
}

}  // namespace

template <class T>
void EncodeIntegers(std::span<const T> values, Buffer& out, IntegerEncodings allowed) {
  const kernels::Survey<T> survey = kernels::SurveyOf(values);
  const Frame<T> frame = FrameOf(values, survey.min, survey.max);
  if (allowed == IntegerEncodings::kPackedOnly || values.size() <= kFewValues) {
    WritePacked(values, frame, out);
  } else if (allowed == IntegerEncodings::kAny && RunsPay(survey.runs, values.size(), frame.width)) {
    WriteRuns(values, IntegerEncodings::kNoRuns, out);
  } else if (std::bit_width(Distance(survey.min_delta, survey.max_delta) / frame.step) + kDeltaPenaltyBits <=
             frame.width) {
    WriteDelta(values, out);
  } else if (const auto dictionary = BuildDictionary(values, DictionaryLimit(values.size(), frame.width))) {
    const BlockScope block(out, Encoding::kDictionary, values.size());
    EncodeIntegers<T>(dictionary->entries, out, IntegerEncodings::kPackedOnly);
    EncodeCodes(dictionary->codes, out);
  } else {
    WritePacked(values, frame, out);
  }
}

void EncodeCodes(std::span<const int32_t> codes, Buffer& out) {
  const kernels::Survey<int32_t> survey = kernels::SurveyOf(codes);
  const Frame<int32_t> frame = FrameOf(codes, survey.min, survey.max);
  if (RunsPay(survey.runs, codes.size(), frame.width)) {
    WriteRuns(codes, IntegerEncodings::kPackedOnly, out);
  } else {
    WritePacked(codes, frame, out);
  }
}

template void EncodeIntegers(std::span<const int8_t>, Buffer&, IntegerEncodings);
template void EncodeIntegers(std::span<const int16_t>, Buffer&, IntegerEncodings);
template void EncodeIntegers(std::span<const int32_t>, Buffer&, IntegerEncodings);
template void EncodeIntegers(std::span<const int64_t>, Buffer&, IntegerEncodings);
template void EncodeIntegers(std::span<const Int128>, Buffer&, IntegerEncodings);

}  // namespace lechwe
