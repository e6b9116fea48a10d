#include "tablet/tablet.h"

#include <ranges>

#include "lake/object_names.h"
#include "store/remote_store.h"
#include "tablet/deletions.h"

namespace lechwe {

Result<VersionRef> Tablet::Create() const {
  // Tablets are made under the journal's turn, which must not wait for a network.
  if (folder_->volume().store.remote() != nullptr) return VersionRef{.number = 1};
  return VersionRef{
      1, TRY(folder_->CreateSealed(MetadataName(id_, 1), TabletMetadata{.tablet = id_, .version = 1}))};
}

Result<TabletVersion> Tablet::Read(VersionRef version) const {
  const std::string name = MetadataName(id_, version.number);
  if (version == VersionRef{.number = 1})
    return TabletVersion{{.tablet = id_, .version = 1}, std::make_shared<HeldObject>(folder_, name)};
  TabletVersion read{TRY(folder_->ReadSealed<TabletMetadata>(name, version.checksum)),
                     std::make_shared<HeldObject>(folder_, name)};
  for (const SegmentRef& ref : read.metadata.segments) {
    read.segments.push_back(LiveSegment::Whole(SegmentFile::Stored(folder_, ref)));
  }
  for (const SegmentRef& ref : read.metadata.births) read.births.push_back(SegmentFile::Stored(folder_, ref));
  for (const SegmentRef& ref : read.metadata.undos) read.undos.push_back(SegmentFile::Stored(folder_, ref));
  const std::vector<DeltaRef>& deltas = read.metadata.deltas;
  std::vector<RedoDeltas> redos(deltas.size());
  TRY(RunOverlapped(folder_->volume().store, deltas.size(), [&](size_t i) -> Status {
    redos[i] = TRY(folder_->ReadSealed<RedoDeltas>(deltas[i].name, deltas[i].checksum));
    return {};
  }));
  DeletionMarker marker(read.segments);
  for (const auto [ref, redo] : std::views::zip(deltas, redos)) {
    for (const DeletedRows& deleted : redo.deleted) marker.Apply(deleted);
    read.deltas.push_back(std::make_shared<DeltaFile>(
        DeltaFile::Of(std::make_shared<HeldObject>(folder_, ref.name), ref, redo)));
  }
  return read;
}

Result<VersionRef> Tablet::Write(TabletVersion& version, bool is_compaction) {
  TabletMetadata& metadata = version.metadata;
  using std::views::transform;
  metadata.segments.assign_range(version.segments | transform(&LiveSegment::file) |
                                 transform(&SegmentFile::ref));
  metadata.deltas.assign_range(version.deltas | transform(&DeltaFile::ref));
  metadata.births.assign_range(version.births | transform(&SegmentFile::ref));
  metadata.undos.assign_range(version.undos | transform(&SegmentFile::ref));
  while (true) {
    metadata.version = last_number_ = std::max(metadata.version, last_number_) + 1;
    if (is_compaction) metadata.compact_version = metadata.version;
    const Buffer sealed = Seal(metadata);
    auto object = HeldObject::Create(folder_, MetadataName(id_, metadata.version), sealed.view());
    if (!object && object.error().kind == ErrorKind::kAlreadyExists) continue;
    version.metadata_object = TRY(std::move(object));
    return VersionRef{metadata.version, ChecksumOfSealed(sealed.view()), metadata.commit_time};
  }
}

}  // namespace lechwe
