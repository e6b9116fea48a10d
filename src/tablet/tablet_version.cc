#include "tablet/tablet_version.h"

#include "tablet/deletions.h"

namespace lechwe {

DeltaFile DeltaFile::Of(std::shared_ptr<HeldObject> object, DeltaRef ref, const RedoDeltas& contents) {
  DeltaFile file{std::move(object), std::move(ref)};
  for (const DeletedRows& deleted : contents.deleted)
    file.rows_by_segment[deleted.segment] += CountRows(deleted);
  return file;
}

std::vector<std::shared_ptr<HeldObject>> TabletVersion::Objects() const {
  std::vector objects{metadata_object};
  for (const LiveSegment& segment : segments) objects.push_back(segment.file->object());
  for (const auto& delta : deltas) objects.push_back(delta->object);
  for (const auto& file : births) objects.push_back(file->object());
  for (const auto& file : undos) objects.push_back(file->object());
  return objects;
}

const LiveSegment* TabletVersion::FindSegment(uint64_t id) const {
  const auto found =
      std::ranges::find(segments, id, [](const LiveSegment& segment) { return segment.file->id(); });
  return found != segments.end() ? &*found : nullptr;
}

}  // namespace lechwe
