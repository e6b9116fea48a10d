#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/lazy.h"
#include "lake/folder.h"
#include "lake/tablet_objects.h"
#include "segment/segment_reader.h"

namespace lechwe {

// A segment that is opened when first needed. Every version that has it shares one, and so its cached chunks.
class SegmentFile {
 public:
  SegmentFile(std::shared_ptr<Folder> folder, SegmentRef ref)
      : folder_(std::move(folder)), ref_(std::move(ref)) {}

  const SegmentRef& ref() const { return ref_; }

  Result<const SegmentReader*> Open() const {
    return reader_.Get([this] {
      const Volume& volume = folder_->volume();
      return SegmentReader::Open(volume.store, volume.cache, folder_->NameOf(ref_.name), ref_.footer);
    });
  }

 private:
  std::shared_ptr<Folder> folder_;
  SegmentRef ref_;
  Lazy<SegmentReader> reader_;
};

// A segment as one version sees it.
struct LiveSegment {
  std::shared_ptr<const SegmentFile> file;
  uint32_t live_rows = 0;
  std::shared_ptr<const std::vector<uint64_t>> live;  // A bitmap; null if no row is deleted.

  bool IsLive(uint32_t row) const { return !live || TestBit(live->data(), row); }
};

// Among segments in the order of their row ids. Null if it is not there.
template <class Segments>
auto* FindSegment(Segments& segments, uint64_t first_row_id) {
  const auto id_of = [](const LiveSegment& segment) { return segment.file->ref().first_row_id; };
  const auto found = std::ranges::lower_bound(segments, first_row_id, {}, id_of);
  return found != segments.end() && id_of(*found) == first_row_id ? &*found : nullptr;
}

// A tablet at one version. Immutable. A primary key is live in at most one of its segments.
struct TabletVersion {
  TabletMetadata metadata;
  std::vector<LiveSegment> segments;  // As in the metadata.
};

}  // namespace lechwe
