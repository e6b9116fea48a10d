#include "tablet/tablet.h"

#include <algorithm>
#include <map>

#include "base/uuid.h"
#include "lake/object_names.h"
#include "tablet/replacement.h"

namespace lechwe {
namespace {

uint64_t FirstRowId(const LiveSegment& segment) { return segment.file->ref().first_row_id; }

template <class Segments>
auto* FindSegment(Segments& segments, uint64_t first_row_id) {
  const auto found = std::ranges::lower_bound(segments, first_row_id, {}, FirstRowId);
  return found != segments.end() && FirstRowId(*found) == first_row_id ? &*found : nullptr;
}

// Marks rows as deleted, copying each segment's bitmap once however many files change it.
class DeletionMarker {
 public:
  explicit DeletionMarker(std::vector<LiveSegment>& segments) : segments_(segments) {}

  void Apply(const DeletedRows& deleted) {
    LiveSegment* segment = FindSegment(segments_, deleted.segment);
    CHECK(segment != nullptr);
    std::shared_ptr<std::vector<uint64_t>>& live = copies_[deleted.segment];
    if (!live) {
      const size_t words = WordsFor(segment->file->ref().rows);
      live = std::make_shared<std::vector<uint64_t>>(segment->live ? *segment->live
                                                                   : std::vector(words, ~uint64_t{0}));
      segment->live = live;
    }
    for (size_t pair = 0, row = 0; pair < deleted.runs.size(); pair += 2) {
      row += deleted.runs[pair];
      for (const size_t end = row + deleted.runs[pair + 1]; row < end; ++row) ClearBit(live->data(), row);
      segment->live_rows -= deleted.runs[pair + 1];
    }
  }

 private:
  std::vector<LiveSegment>& segments_;
  std::map<uint64_t, std::shared_ptr<std::vector<uint64_t>>> copies_;
};

}  // namespace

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
  // A version's deltas begin with those of every earlier version.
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
  const size_t applied = builds_on_known ? known->metadata.deltas.size() : 0;
  for (const DeltaRef& delta : std::span(version.metadata.deltas).subspan(applied)) {
    const auto redo = TRY(folder_->ReadSealed<RedoDeltas>(delta.name, delta.checksum));
    for (const DeletedRows& deleted : redo.deleted) marker.Apply(deleted);
  }
  return version;
}

Result<Publication> Tablet::Publish(const Schema& schema, VersionRef base, const CommittedLoad& load,
                                    Random& random) const {
  auto log =
      TRY(folder_->ReadSealed<TransactionLog>(TransactionLogName(id_, load.transaction), load.log_checksum));
  auto [metadata, segments] = *TRY(Read(base));
  metadata.commit_time = load.time;
  metadata.log_index = load.log_index;
  const size_t first_new = segments.size();
  for (SegmentRef& ref : log.segments) {
    ref.first_row_id = std::exchange(metadata.next_row_id, metadata.next_row_id + ref.rows);
    ref.commit_time = load.time;
    metadata.segments.push_back(ref);
    segments.push_back({std::make_shared<SegmentFile>(folder_, ref), ref.rows});
  }

  Publication publication;
  if (schema.model == KeyModel::kPrimary) {
    Replacement replacement = TRY(FindReplacedRows(schema, segments, first_new));
    publication.replaced_rows = replacement.rows;
    if (replacement.rows > 0) {
      const Buffer redo = Seal(RedoDeltas{load.time, std::move(replacement.deleted)});
      const std::string name = DataName(load.transaction, NewUuid(random), kRedoSuffix);
      TRY(folder_->Create(name, redo.view()));
      metadata.deltas.push_back({name, redo.size(), ChecksumOfSealed(redo.view())});
    }
  }
  while (true) {
    ++metadata.version;
    const Result<uint32_t> checksum = folder_->CreateSealed(MetadataName(id_, metadata.version), metadata);
    if (!checksum && checksum.error().kind == ErrorKind::kAlreadyExists) continue;
    publication.version = {metadata.version, TRY(checksum)};
    return publication;
  }
}

}  // namespace lechwe
