#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/lazy.h"
#include "lake/folder.h"
#include "lake/tablet_objects.h"
#include "segment/segment_reader.h"

namespace lechwe {

class PointReader;
class RowLayout;
struct EncodedSegment;

// The most that a segment's rows take, decoded.
inline constexpr uint64_t kSegmentBytes = 128 << 20;

// A segment that is opened when first needed. Every version that has it shares one, and so its cached chunks.
// Thread-safe.
class SegmentFile {
 public:
  SegmentFile(std::shared_ptr<HeldObject> object, SegmentRef ref)
      : object_(std::move(object)), ref_(std::move(ref)) {}

  static std::shared_ptr<const SegmentFile> Stored(const std::shared_ptr<Folder>& folder, SegmentRef ref);
  static Result<std::shared_ptr<const SegmentFile>> InMemory(EncodedSegment segment);

  const SegmentRef& ref() const { return ref_; }
  uint64_t id() const { return ref_.first_row_id; }
  // Null if it is in memory.
  const std::shared_ptr<HeldObject>& object() const { return object_; }

  Result<const SegmentReader*> Open() const;
  bool is_open() const { return reader_.has_value(); }
  // Release it before this file. The one for the latest layout is kept.
  Result<std::shared_ptr<const PointReader>> OpenPoints(const std::shared_ptr<const RowLayout>& layout) const;

 private:
  const std::shared_ptr<HeldObject> object_;
  const SegmentRef ref_;
  Lazy<SegmentReader> reader_;

  mutable std::mutex points_mutex_;  // Guards the rest.
  mutable std::shared_ptr<const RowLayout> points_layout_;
  mutable std::shared_ptr<const PointReader> points_;
};

// A segment as it is seen at one time.
struct LiveSegment {
  std::shared_ptr<const SegmentFile> file;
  uint32_t live_rows = 0;
  std::shared_ptr<const std::vector<uint64_t>> live;  // A bitmap; null if no row is deleted.
  Timestamp last_death = 0;                           // Of its rows, in a version.

  static LiveSegment Whole(std::shared_ptr<const SegmentFile> file);

  bool IsLive(uint32_t row) const { return !live || TestBit(live->data(), row); }
  // A copy of the bitmap, even where it has none.
  std::vector<uint64_t> LiveBits() const;
  // The same file with just these rows.
  LiveSegment With(std::vector<uint64_t> bits) const;
};

// Reads at once the footers of those that are in a bucket and have live rows.
Status OpenTogether(std::span<const LiveSegment> segments);

}  // namespace lechwe
