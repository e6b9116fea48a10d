#include "base/codec.h"

#include "base/checksum.h"

namespace lechwe {
namespace {

constexpr size_t kMagicBytes = 4;
constexpr size_t kHeaderBytes = kMagicBytes + sizeof(kFormatVersion);
constexpr size_t kChecksumBytes = sizeof(uint32_t);

}  // namespace

void Encoder::Put(UInt128 value) {
  for (; value > UINT64_MAX; value >>= 7) bytes_.AppendFixed(static_cast<uint8_t>(value | 0x80));
  PutVarint(static_cast<uint64_t>(value));
}

UInt128 Decoder::GetLongVarint() {
  UInt128 value = 0;
  for (int shift = 0; shift < 128 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    value |= static_cast<UInt128>(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  MarkFailed();
  return 0;
}

size_t Decoder::GetAtMost(size_t limit) {
  const UInt128 value = GetVarint();
  if (value <= limit) return static_cast<size_t>(value);
  MarkFailed();
  return 0;
}

void Decoder::MarkFailed() {
  failed_ = true;
  rest_ = {};
}

Status Decoder::Finish() const {
  if (failed_ || !rest_.empty()) return Fail(ErrorKind::kCorrupt, "damaged, or written by a later release");
  return {};
}

Buffer SealBody(std::string_view magic, std::string_view body) {
  CHECK(magic.size() == kMagicBytes);
  Buffer sealed;
  sealed.Reserve(kHeaderBytes + body.size() + kChecksumBytes);
  sealed.Append(magic);
  sealed.AppendFixed(kFormatVersion);
  sealed.Append(body);
  sealed.AppendFixed(Checksum(sealed.view()));
  return sealed;
}

Result<std::string_view> UnsealBody(std::string_view magic, std::string_view sealed) {
  if (sealed.size() < kHeaderBytes + kChecksumBytes) return Fail(ErrorKind::kCorrupt, "damaged: cut short");
  const std::string_view covered = sealed.substr(0, sealed.size() - kChecksumBytes);
  if (Checksum(covered) != ChecksumOfSealed(sealed)) {
    return Fail(ErrorKind::kCorrupt, "damaged: the checksum does not match");
  }
  if (!sealed.starts_with(magic)) return Fail(ErrorKind::kCorrupt, "damaged: it is another kind of object");
  const auto version = LoadUnaligned<uint32_t>(sealed.data() + kMagicBytes);
  if (version > kFormatVersion) {
    return Fail(ErrorKind::kUnsupported, "it has format version {}, and this release reads up to {}", version,
                kFormatVersion);
  }
  return covered.substr(kHeaderBytes);
}

uint32_t ChecksumOfSealed(std::string_view sealed) {
  return LoadUnaligned<uint32_t>(sealed.data() + sealed.size() - kChecksumBytes);
}

}  // namespace lechwe
