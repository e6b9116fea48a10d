#include "log/log_file.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>

#include "base/checksum.h"

namespace lechwe {
namespace {

constexpr std::array<char, 8> kMagic = {'L', 'E', 'C', 'H', 'W', 'A', 'L', '\n'};
constexpr uint32_t kFormatVersion = 1;

// The size of reads, and of the largest record that is copied to share a write with its neighbours.
constexpr uint64_t kChunkBytes = uint64_t{1} << 20;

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

// What follows a seal's checksum. Not zeros, which a torn tail is often full of.
constexpr std::string_view kSealBody("\0\0\0\0SEAL", 8);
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
    if (end.offset < header.initial_bytes || TRY(HasSealAfter(end.salt, end.offset))) {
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

  // The broken frame's length cannot be trusted, so this tries every position.
  Result<bool> HasSealAfter(uint64_t salt, uint64_t offset) {
    constexpr size_t kBodyOffset = offsetof(FrameHeader, length);
    while (true) {
      const std::string_view bytes = TRY(Read(offset, kChunkBytes));
      if (bytes.size() < sizeof(FrameHeader)) return false;
      for (size_t body = bytes.find(kSealBody, kBodyOffset); body != std::string_view::npos;
           body = bytes.find(kSealBody, body + 1)) {
        const size_t start = body - kBodyOffset;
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

Result<LogEnd> LogFileWriter::WriteNew(Disk& disk, const Path& path, uint64_t salt, LogIndex first_index,
                                       std::string_view first_record) {
  const uint64_t frame_bytes = first_record.empty() ? 0 : sizeof(FrameHeader) + first_record.size();
  FileHeader header{
      .salt = salt, .first_index = first_index, .initial_bytes = sizeof(FileHeader) + frame_bytes};
  header.checksum = header.ComputeChecksum();

  auto file = TRY(disk.Open(path, OpenMode::kCreate));
  TRY(file->Append(BytesOf(header)));
  LogFileWriter writer(std::move(file), {.salt = salt, .offset = sizeof(header), .next_index = first_index});
  TRY(writer.Append({&first_record, first_record.empty() ? size_t{0} : size_t{1}}));
  writer.end_.sealed = true;  // By `initial_bytes`.
  return writer.end_;
}

Status LogFileWriter::Append(std::span<const std::string_view> records) {
  const uint64_t start = end_.offset;
  Status written = WriteFrames(records).and_then([&] { return file_->Sync(); });
  if (!written) {
    // After a failed sync, Linux may serve these bytes from memory yet never write them. If they stayed, the
    // next Open would take them for durable.
    std::ignore = file_->Truncate(start);
    return written;
  }
  end_.next_index += records.size();
  end_.sealed = false;
  synced_ = true;
  return {};
}

Status LogFileWriter::Seal() {
  if (end_.sealed) return {};
  end_.sealed = true;
  synced_ = false;
  return WriteFrames(std::array{std::string_view()});
}

Status LogFileWriter::Close() { return synced_ ? Status() : file_->Sync(); }

Status LogFileWriter::WriteFrames(std::span<const std::string_view> payloads) {
  const auto flush = [&]() -> Status {
    if (!pending_.empty()) TRY(file_->Append(pending_.view()));
    pending_.Clear();
    return {};
  };
  for (const std::string_view payload : payloads) {
    pending_.AppendFixed(MakeFrameHeader(end_.salt, end_.offset, payload));
    if (pending_.size() + payload.size() <= kChunkBytes) {
      pending_.Append(payload);
    } else {
      TRY(flush());
      TRY(file_->Append(payload));
    }
    end_.offset += sizeof(FrameHeader) + payload.size();
  }
  return flush();
}

}  // namespace lechwe
