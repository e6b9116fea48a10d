#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "tablet/segment_file.h"

namespace lechwe {

struct DeltaFile {
  std::shared_ptr<HeldObject> object;
  DeltaRef ref;
  std::map<uint64_t, uint64_t> rows_by_segment;  // How many it deletes of each.

  static DeltaFile Of(std::shared_ptr<HeldObject> object, DeltaRef ref, const RedoDeltas& contents);
  Result<RedoDeltas> Read() const { return object->folder().ReadSealed<RedoDeltas>(ref.name, ref.checksum); }
};

// A tablet at one version. Immutable once published. A unique key is live in at most one of its segments.
struct TabletVersion {
  TabletMetadata metadata;
  std::shared_ptr<HeldObject> metadata_object;
  // These are as in the metadata.
  std::vector<LiveSegment> segments;
  std::vector<std::shared_ptr<const DeltaFile>> deltas;
  std::vector<std::shared_ptr<const SegmentFile>> births;
  std::vector<std::shared_ptr<const SegmentFile>> undos;

  // Every object that it needs.
  std::vector<std::shared_ptr<HeldObject>> Objects() const;
  // Null if it has none with that id.
  const LiveSegment* FindSegment(uint64_t id) const;
};

}  // namespace lechwe
