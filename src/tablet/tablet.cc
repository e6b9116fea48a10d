#include "tablet/tablet.h"

#include "lake/object_names.h"
#include "tablet/deletion_marker.h"

namespace lechwe {

Result<VersionRef> Tablet::Create() const {
  return VersionRef{
      1, TRY(folder_->CreateSealed(MetadataName(id_, 1), TabletMetadata{.tablet = id_, .version = 1}))};
}

Result<std::shared_ptr<const TabletVersion>> Tablet::Read(VersionRef version) const {
  const std::scoped_lock lock(mutex_);
  if (newest_ && newest_->metadata.version == version.number) return newest_;
  auto metadata =
      TRY(folder_->ReadSealed<TabletMetadata>(MetadataName(id_, version.number), version.checksum));
  auto read = std::make_shared<const TabletVersion>(TRY(Assemble(std::move(metadata), newest_.get())));
  if (!newest_ || newest_->metadata.version < version.number) newest_ = read;
  return read;
}

Result<TabletVersion> Tablet::Assemble(TabletMetadata metadata, const TabletVersion* known) const {
  const bool builds_on_known = known != nullptr && known->metadata.version < metadata.version;
  TabletVersion version{.metadata = std::move(metadata)};
  for (const SegmentRef& ref : version.metadata.segments) {
    const LiveSegment* shared = known != nullptr ? FindSegment(known->segments, ref.first_row_id) : nullptr;
    if (shared != nullptr && builds_on_known) {
      version.segments.push_back(*shared);
    } else {
      version.segments.push_back(
          {shared != nullptr ? shared->file : std::make_shared<SegmentFile>(folder_, ref), ref.rows});
    }
  }
  DeletionMarker marker(version.segments);
  const Timestamp marked_through = builds_on_known ? known->metadata.commit_time : 0;
  for (const DeltaRef& delta : version.metadata.deltas) {
    if (delta.latest_time <= marked_through) continue;
    const auto redo = TRY(folder_->ReadSealed<RedoDeltas>(delta.name, delta.checksum));
    for (const DeletedRows& deleted : redo.deleted) {
      if (deleted.time > marked_through) marker.Apply(deleted);
    }
  }
  return version;
}

Result<Publication> Tablet::Publish(const Schema& schema, VersionRef base, const CommittedLoad& load,
                                    Random& random) const {
  const auto log =
      TRY(folder_->ReadSealed<TransactionLog>(TransactionLogName(id_, load.transaction), load.log_checksum));
  NextVersion next(folder_, schema, *TRY(Read(base)), load, random);
  const uint64_t replaced_rows = TRY(next.AddSegments(log.segments));
  TRY(next.MergeSmallFiles());
  return Publication{TRY(std::move(next).Write()), replaced_rows};
}

}  // namespace lechwe
