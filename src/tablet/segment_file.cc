#include "tablet/segment_file.h"

#include <bit>

#include "segment/point_reader.h"
#include "segment/segment_writer.h"
#include "store/remote_store.h"

namespace lechwe {

std::shared_ptr<const SegmentFile> SegmentFile::Stored(const std::shared_ptr<Folder>& folder,
                                                       SegmentRef ref) {
  auto object = std::make_shared<HeldObject>(folder, ref.name);
  return std::make_shared<SegmentFile>(std::move(object), std::move(ref));
}

Result<std::shared_ptr<const SegmentFile>> SegmentFile::InMemory(EncodedSegment segment) {
  auto file = std::make_shared<SegmentFile>(
      nullptr,
      SegmentRef{.footer = segment.footer, .rows = segment.rows, .plain_bytes = segment.plain_bytes});
  TRY(file->reader_.Get([&] { return SegmentReader::FromMemory(std::move(segment.bytes), segment.footer); }));
  return file;
}

Result<const SegmentReader*> SegmentFile::Open() const {
  return reader_.Get([this] {
    const Folder& folder = object_->folder();
    return SegmentReader::Open(folder.volume().store, folder.volume().cache, folder.NameOf(ref_.name),
                               ref_.footer);
  });
}

Result<std::shared_ptr<const PointReader>> SegmentFile::OpenPoints(
    const std::shared_ptr<const RowLayout>& layout) const {
  const std::scoped_lock lock(points_mutex_);
  if (points_layout_ != layout) {
    points_ = std::make_shared<const PointReader>(TRY(PointReader::Open(*TRY(Open()), layout)));
    points_layout_ = layout;
  }
  return points_;
}

LiveSegment LiveSegment::Whole(std::shared_ptr<const SegmentFile> file) {
  const uint32_t rows = file->ref().rows;
  return {std::move(file), rows};
}

std::vector<uint64_t> LiveSegment::LiveBits() const {
  if (live) return *live;
  const uint32_t rows = file->ref().rows;
  std::vector<uint64_t> bits(WordsFor(rows), ~uint64_t{0});
  bits.back() = LowBits(rows - (64 * (bits.size() - 1)));
  return bits;
}

LiveSegment LiveSegment::With(std::vector<uint64_t> bits) const {
  uint32_t count = 0;
  for (const uint64_t word : bits) count += std::popcount(word);
  if (count == file->ref().rows) return Whole(file);
  return {file, count, std::make_shared<const std::vector<uint64_t>>(std::move(bits))};
}

Status OpenTogether(std::span<const LiveSegment> segments) {
  std::vector<const SegmentFile*> closed;
  for (const LiveSegment& segment : segments) {
    if (segment.live_rows > 0 && !segment.file->is_open()) closed.push_back(segment.file.get());
  }
  if (closed.empty()) return {};
  return RunOverlapped(closed.front()->object()->volume().store, closed.size(), [&](size_t i) -> Status {
    TRY(closed[i]->Open());
    return {};
  });
}

}  // namespace lechwe
