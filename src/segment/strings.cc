#include "segment/strings.h"

#include <zstd.h>

#include "segment/integers.h"

namespace lechwe {
namespace {

// Below this, a symbol table costs more than it saves.
constexpr size_t kMinFsstBytes = 8 << 10;
constexpr double kWorthwhileRatio = 0.8;
constexpr double kRetrainDrift = 1.25;
// A zstd page must be expanded whole to read one value, so it is for long values that it shrinks far more.
constexpr size_t kMinZstdValueBytes = 128;
constexpr double kWorthwhileZstdRatio = 0.6;
constexpr int kZstdLevel = 1;

// Values one after another, as they are or each compressed alone.
struct Joined {
  Buffer bytes;
  std::vector<int32_t> offsets = {0};
};

void WriteOffsets(std::span<const int32_t> offsets, Buffer& out) {
  EncodeIntegers<int32_t>(offsets, out, IntegerEncodings::kNoRuns);
}

template <class Write>
Joined Join(std::span<const std::string_view> values, size_t most_bytes, Write write) {
  Joined joined;
  joined.bytes.Reserve(most_bytes);
  joined.offsets.reserve(values.size() + 1);
  char* end = joined.bytes.data();
  for (const std::string_view value : values) {
    end = write(value, end);
    joined.offsets.push_back(static_cast<int32_t>(end - joined.bytes.data()));
  }
  joined.bytes.Resize(end - joined.bytes.data());
  return joined;
}

Buffer CompressWithZstd(std::string_view bytes) {
  Buffer frame;
  frame.Resize(ZSTD_compressBound(bytes.size()));
  const size_t size = ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), kZstdLevel);
  CHECK(ZSTD_isError(size) == 0);
  frame.Resize(size);
  return frame;
}

// `padded` is a frame and what follows it.
Buffer ExpandZstd(std::string_view padded) {
  Buffer bytes;
  bytes.Resize(ZSTD_getFrameContentSize(padded.data(), padded.size()));
  const size_t frame_size = ZSTD_findFrameCompressedSize(padded.data(), padded.size());
  CHECK(ZSTD_decompress(bytes.data(), bytes.size(), padded.data(), frame_size) == bytes.size());
  return bytes;
}

// Where each picked value lies in a block's bytes.
class Extents {
 public:
  Extents(Block offsets, const Picks& picks) : count_(picks.count()) {
    if (picks.is_all()) {
      ReadPositions(offsets, Picks::All(offsets.count()), starts_.data());
      ends_ = starts_.data() + 1;
      return;
    }
    const std::span<const uint32_t> rows = picks.rows();
    PageArray<uint32_t> scratch;
    if (rows.size() * 256 > offsets.count()) {
      ReadPositions(offsets, Picks::All(offsets.count()), scratch.data());
      for (size_t i = 0; i < rows.size(); ++i) {
        starts_[i] = scratch[rows[i]];
        picked_ends_[i] = scratch[rows[i] + 1];
      }
    } else {
      for (size_t i = 0; i < rows.size(); ++i) scratch[i] = rows[i] + 1;
      ReadPositions(offsets, Picks(rows), starts_.data());
      ReadPositions(offsets, Picks({scratch.data(), rows.size()}), picked_ends_.data());
    }
  }

  // Appends expand(value, out) of each value to `column`; that writes at most `growth` bytes for each byte.
  template <class Expand>
  void AppendTo(Column& column, const char* bytes, size_t growth, Expand expand) const {
    size_t total = 0;
    for (size_t i = 0; i < count_; ++i) total += ends_[i] - starts_[i];
    column.ExtendBytes(count_, [&](Buffer& buffer, uint32_t* row_ends) {
      char* out = buffer.Extend(total * growth);
      const char* const first = buffer.data();
      for (size_t i = 0; i < count_; ++i) {
        out = expand({bytes + starts_[i], ends_[i] - starts_[i]}, out);
        row_ends[i] = static_cast<uint32_t>(out - first);
      }
      buffer.Resize(out - first);
    });
  }

 private:
  size_t count_;
  PageArray<uint32_t> starts_;
  PageArray<uint32_t> picked_ends_;
  const uint32_t* ends_ = picked_ends_.data();
};

}  // namespace

double StringEncoder::Train(std::span<const std::string_view> values) {
  if (fsst_) {
    const double ratio = fsst_->EstimateRatio(values);
    if (ratio <= kRetrainDrift * trained_ratio_) return ratio;
  }
  return trained_ratio_ = fsst_.emplace(values).EstimateRatio(values);
}

void StringEncoder::Encode(std::span<const std::string_view> values, Buffer& out) {
  size_t total = 0;
  for (const std::string_view value : values) total += value.size();
  const auto ratio = [total](size_t size) { return static_cast<double>(size) / static_cast<double>(total); };

  std::optional<Joined> codes;
  double best_ratio = 1;
  if (total >= kMinFsstBytes && Train(values) < FsstEncoder::kHopelessRatio && fsst_) {
    codes = Join(values, 2 * total,
                 [&](std::string_view value, char* end) { return fsst_->Compress(value, end); });
    best_ratio = std::min(1.0, ratio(codes->bytes.size() + FsstDecoder::TableBytes(fsst_->symbol_count())));
  }

  if (access_ == Access::kScans && total >= std::max(kMinFsstBytes, kMinZstdValueBytes * values.size())) {
    const Joined joined = Join(values, total, CopyWithSlack);
    const Buffer frame = CompressWithZstd(joined.bytes.view());
    if (ratio(frame.size()) < kWorthwhileZstdRatio * best_ratio) {
      const BlockScope block(out, Encoding::kZstd, values.size());
      WriteOffsets(joined.offsets, out);
      out.Append(frame.view());
      return;
    }
  }
  if (codes && fsst_ && best_ratio < kWorthwhileRatio) {
    const BlockScope block(out, Encoding::kFsst, values.size(), fsst_->symbol_count());
    WriteOffsets(codes->offsets, out);
    fsst_->WriteTable(out);
    out.Append(codes->bytes.view());
    return;
  }
  const BlockScope block(out, Encoding::kPlain, values.size());
  PageArray<int32_t> offsets;
  offsets[0] = 0;
  for (size_t i = 0; i < values.size(); ++i)
    offsets[i + 1] = offsets[i] + static_cast<int32_t>(values[i].size());
  WriteOffsets({offsets.data(), values.size() + 1}, out);
  char* end = out.Extend(total);
  for (const std::string_view value : values) end = CopyWithSlack(value, end);
}

void StringEncoder::Encode(const Dictionary<std::string_view>& dictionary, Buffer& out) {
  const BlockScope block(out, Encoding::kDictionary, dictionary.codes.size());
  Encode(dictionary.entries, out);
  EncodeCodes(dictionary.codes, out);
}

void ReadStrings(Block block, const Picks& picks, Column& out) {
  const Block inner = block.first();
  switch (block.encoding()) {
    case Encoding::kPlain: return Extents(inner, picks).AppendTo(out, inner.end(), 1, CopyWithSlack);
    case Encoding::kZstd:
      return Extents(inner, picks)
          .AppendTo(out, ExpandZstd({inner.end(), block.end()}).data(), 1, CopyWithSlack);
    case Encoding::kFsst: {
      const FsstDecoder decoder(inner.end(), block.parameter());
      return Extents(inner, picks)
          .AppendTo(out, inner.end() + FsstDecoder::TableBytes(block.parameter()), 8,
                    [&](std::string_view codes, char* end) { return decoder.Decompress(codes, end); });
    }
    case Encoding::kDictionary: {
      PageArray<uint32_t> codes;
      ReadPositions(inner.next(), picks, codes.data());
      return ReadStrings(inner, Picks({codes.data(), picks.count()}), out);
    }
    default: CheckFailed("the block holds bytes");
  }
}

}  // namespace lechwe
