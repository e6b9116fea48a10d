#include "log/log_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <vector>

#include "base/checksum.h"

namespace lechwe {
namespace {

constexpr std::array<char, 8> kMagic = {'L', 'E', 'C', 'H', 'W', 'A', 'L', '\n'};
constexpr uint32_t kFormatVersion = 1;

constexpr uint64_t kChunkBytes = uint64_t{1} << 20;  // The size of reads.

// The file grows in steps, and a commit much smaller than its step fills the rest of it with zeros. The next
// commits then overwrite those, and their syncs need not wait for the file system's own records. Steps grow
// with the file, so that a log that is little used keeps little room.
uint64_t StepAt(uint64_t offset) {
  return std::clamp<uint64_t>(std::bit_floor(offset / 8), 64 << 10, 1 << 20);
}
uint64_t EndOfStep(uint64_t offset) { return (offset + StepAt(offset) - 1) & -StepAt(offset); }

constexpr std::array<char, 4096> kZeros{};

template <class T>
  requires std::has_unique_object_representations_v<T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

struct FileHeader {
  std::array<char, 8> magic = kMagic;
  uint32_t checksum = 0;
  uint32_t version = kFormatVersion;
  uint64_t salt;
  LogIndex first_index;
  uint64_t initial_bytes;  // The file was this long, and synced, before it got its name.

  uint32_t ComputeChecksum() const { return Checksum(BytesOf(*this).substr(offsetof(FileHeader, version))); }
};

struct FrameHeader {
  uint32_t checksum = 0;
  uint32_t length;            // Zero for a seal.
  uint32_t payload_checksum;  // kSealMark for a seal.

  // The salt and offset tie a frame to its place: bytes inside a record, or left by another file, never pass
  // for one.
  uint32_t ComputeChecksum(uint64_t salt, uint64_t offset) const {
    return Checksum(BytesOf(std::array{salt, offset, length | (uint64_t{payload_checksum} << 32)}));
  }
};

// "SEAL". Not zeros, which a tail is often full of.
constexpr uint32_t kSealMark = 0x4c414553;

// An empty payload makes a seal.
FrameHeader MakeFrameHeader(uint64_t salt, uint64_t offset, std::string_view payload) {
  FrameHeader header{.length = static_cast<uint32_t>(payload.size()),
                     .payload_checksum = payload.empty() ? kSealMark : Checksum(payload)};
  header.checksum = header.ComputeChecksum(salt, offset);
  return header;
}

// Reads a file as it was long at the start, a chunk at a time.
class Reader {
 public:
  Reader(File& file, const Path& path, uint64_t size) : file_(file), path_(path), size_(size) {}

  Result<LogEnd> Replay(const ReplayFn& replay) {
    const FileHeader header = TRY(ReadHeader());
    LogEnd end{
        .salt = header.salt, .offset = sizeof(header), .next_index = header.first_index, .sealed = true};
    while (const auto payload = TRY(ReadFrame(end.salt, end.offset))) {
      if (!payload->empty()) TRY(replay(end.next_index++, *payload));
      end.offset += sizeof(FrameHeader) + payload->size();
      end.sealed = payload->empty() || end.offset <= header.initial_bytes;
    }
    if (size_ < header.initial_bytes) {
      return Damaged(size_, std::format("it ends there, but had at least {} bytes", header.initial_bytes));
    }
    if (end.offset < header.initial_bytes || TRY(WasWhole(end.salt, end.offset))) {
      return Damaged(end.offset, "the entry there was written whole, but now fails its checksum");
    }
    return end;
  }

 private:
  std::unexpected<Error> Damaged(uint64_t offset, std::string_view reason) const {
    return Fail(ErrorKind::kCorrupt, "the write-ahead log {} is damaged at offset {}: {}", path_.native(),
                offset, reason);
  }

  // Fewer than `size` bytes only where the file ends. Valid until the next call.
  Result<std::string_view> Read(uint64_t offset, uint64_t size) {
    const uint64_t rest = size_ - std::min(offset, size_);
    size = std::min(size, rest);
    if (offset < chunk_offset_ || offset + size > chunk_offset_ + chunk_.size()) {
      chunk_ = TRY(file_.Read(offset, std::min(std::max(size, kChunkBytes), rest)));
      chunk_offset_ = offset;
    }
    return chunk_.view().substr(offset - chunk_offset_, size);
  }

  Result<FileHeader> ReadHeader() {
    const std::string_view bytes = TRY(Read(0, sizeof(FileHeader)));
    if (bytes.size() < sizeof(FileHeader)) return Damaged(bytes.size(), "it ends inside its header");
    const auto header = LoadUnaligned<FileHeader>(bytes.data());
    if (header.magic != kMagic) return Damaged(0, "it does not start like a log");
    if (header.checksum != header.ComputeChecksum()) return Damaged(0, "its header fails its checksum");
    if (header.version != kFormatVersion) {
      return Fail(ErrorKind::kUnsupported, "{} has format version {}, but this Lechwe reads only version {}",
                  path_.native(), header.version, kFormatVersion);
    }
    return header;
  }

  // The payload of the frame at `offset`, if an intact one is there.
  Result<std::optional<std::string_view>> ReadFrame(uint64_t salt, uint64_t offset) {
    const std::string_view bytes = TRY(Read(offset, sizeof(FrameHeader)));
    if (bytes.size() < sizeof(FrameHeader)) return std::nullopt;
    const auto header = LoadUnaligned<FrameHeader>(bytes.data());
    if (header.checksum != header.ComputeChecksum(salt, offset)) return std::nullopt;
    if (header.length == 0) {
      return header.payload_checksum == kSealMark ? std::optional(std::string_view()) : std::nullopt;
    }
    const std::string_view payload = TRY(Read(offset + sizeof(FrameHeader), header.length));
    if (payload.size() < header.length || Checksum(payload) != header.payload_checksum) return std::nullopt;
    return payload;
  }

  // Whether the broken frame at `offset` is damage. A live writer may have filled that place and sealed it
  // since it was read, so it gets a second look once a seal has been seen.
  Result<bool> WasWhole(uint64_t salt, uint64_t offset) {
    if (!TRY(HasSealAfter(salt, offset))) return false;
    chunk_.Clear();
    return !TRY(ReadFrame(salt, offset));
  }

  // The broken frame's length cannot be trusted, so this tries every position.
  Result<bool> HasSealAfter(uint64_t salt, uint64_t offset) {
    constexpr size_t kMarkOffset = offsetof(FrameHeader, payload_checksum);
    while (true) {
      const std::string_view bytes = TRY(Read(offset, kChunkBytes));
      if (bytes.size() < sizeof(FrameHeader)) return false;
      for (size_t mark = bytes.find(BytesOf(kSealMark), kMarkOffset); mark != std::string_view::npos;
           mark = bytes.find(BytesOf(kSealMark), mark + 1)) {
        const size_t start = mark - kMarkOffset;
        if (bytes.substr(start).starts_with(BytesOf(MakeFrameHeader(salt, offset + start, {})))) return true;
      }
      offset += bytes.size() - (sizeof(FrameHeader) - 1);  // A seal may straddle two chunks.
    }
  }

  File& file_;
  const Path& path_;
  const uint64_t size_;
  Buffer chunk_;
  uint64_t chunk_offset_ = 0;
};

}  // namespace

Result<LogEnd> ReadLogFile(File& file, const Path& path, const ReplayFn& replay) {
  const uint64_t size = TRY(file.Size());
  return Reader(file, path, size).Replay(replay);
}

uint64_t LogFileWriter::RoomFor(uint64_t record_bytes) { return record_bytes + (2 * sizeof(FrameHeader)); }

Result<LogEnd> LogFileWriter::WriteNew(Disk& disk, const Path& path, uint64_t salt, LogIndex first_index,
                                       std::string_view first_record) {
  const uint64_t frame_bytes = first_record.empty() ? 0 : sizeof(FrameHeader) + first_record.size();
  FileHeader header{
      .salt = salt, .first_index = first_index, .initial_bytes = sizeof(FileHeader) + frame_bytes};
  header.checksum = header.ComputeChecksum();

  Buffer bytes(BytesOf(header));
  if (!first_record.empty()) {
    bytes.AppendFixed(MakeFrameHeader(salt, sizeof(header), first_record));
    bytes.Append(first_record);
  }
  TRY(disk.WriteNewFile(path, bytes.view()));
  return LogEnd{.salt = salt,
                .offset = bytes.size(),
                .next_index = first_index + (first_record.empty() ? 0 : 1),
                .sealed = true};  // By `initial_bytes`.
}

Status LogFileWriter::MakeRoom(uint64_t size) {
  if (size <= room_end_) return {};
  TRY(file_->Allocate(room_end_, EndOfStep(size) - room_end_));
  room_end_ = EndOfStep(size);
  return {};
}

Status LogFileWriter::Append(std::span<const Buffer> records) {
  std::vector<FrameHeader> headers;
  headers.reserve(records.size());  // `parts` points into it.
  std::vector<std::string_view> parts;
  parts.reserve(2 * records.size());
  uint64_t end = end_.offset;
  for (const Buffer& record : records) {
    parts.push_back(BytesOf(headers.emplace_back(MakeFrameHeader(end_.salt, end, record.view()))));
    parts.push_back(record.view());
    end += sizeof(FrameHeader) + record.size();
  }
  if (end > zeros_end_) {
    zeros_end_ = end - end_.offset <= StepAt(end) / 4 ? EndOfStep(end) : end;
    for (uint64_t at = end; at < zeros_end_; at += kZeros.size()) {
      parts.push_back(BytesOf(kZeros).substr(0, zeros_end_ - at));
    }
  }
  Status written = file_->WriteAt(end_.offset, parts).and_then([&] { return file_->Sync(); });
  if (!written) {
    // After a failed sync, Linux may serve these bytes from memory yet never write them. If they stayed, the
    // next Open would take them for durable.
    std::ignore = file_->Truncate(end_.offset).and_then([&] { return file_->Sync(); });
    return written;
  }
  end_.offset = end;
  end_.next_index += records.size();
  end_.sealed = false;
  synced_ = true;
  return {};
}

Status LogFileWriter::Seal() {
  if (end_.sealed) return {};
  const FrameHeader seal = MakeFrameHeader(end_.salt, end_.offset, {});
  TRY(file_->WriteAt(end_.offset, std::array{BytesOf(seal)}));
  end_.offset += sizeof(seal);
  end_.sealed = true;
  synced_ = false;
  return {};
}

Status LogFileWriter::Close() {
  if (std::max(zeros_end_, room_end_) > end_.offset) TRY(file_->Truncate(end_.offset));
  return synced_ ? Status() : file_->Sync();
}

}  // namespace lechwe
