#include "tablet/next_version.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "tablet/compaction_policy.h"
#include "tablet/history.h"
#include "tablet/segment_rows.h"

namespace lechwe {
namespace {

// The same file under another description.
std::shared_ptr<const SegmentFile> Describe(const SegmentFile& file, uint64_t id, Timestamp time) {
  SegmentRef ref = file.ref();
  ref.first_row_id = id;
  ref.commit_time = time;
  return std::make_shared<SegmentFile>(file.object(), std::move(ref));
}

}  // namespace

NextVersion::NextVersion(std::shared_ptr<const TabletState> base, TabletVersion version, DataWriter writer)
    : base_(std::move(base)),
      version_(std::move(version)),
      writer_(std::move(writer)),
      superseded_(version_.Objects()) {}

Result<NextVersion> NextVersion::Begin(std::shared_ptr<const TabletState> base, DataWriter writer) {
  const TabletVersion* version = TRY(base->version());
  NextVersion next(std::move(base), *version, std::move(writer));
  next.ForgetThrough(next.writer_.horizon());
  TRY(next.MergeDeltas());
  TRY(next.MergeUndos());
  return next;
}

void NextVersion::ForgetThrough(Timestamp horizon) {
  version_.metadata.history_floor = std::max(version_.metadata.history_floor, horizon);
  const auto is_forgotten = [horizon](const auto& file) { return file->ref().commit_time <= horizon; };
  std::erase_if(version_.births, is_forgotten);
  std::erase_if(version_.undos, is_forgotten);
  std::erase_if(version_.segments, [horizon](const LiveSegment& segment) {
    return segment.live_rows == 0 && segment.last_death <= horizon;
  });
}

Status NextVersion::MergeDeltas() {
  std::set<uint64_t> segments;
  for (const LiveSegment& segment : version_.segments) segments.insert(segment.file->id());
  auto& deltas = version_.deltas;
  const size_t small =
      CountSmallFiles(deltas | std::views::transform([](const auto& delta) { return delta->ref.size; }) |
                      std::ranges::to<std::vector>());
  std::vector<DeletedRows> merged;
  const auto all = std::exchange(deltas, {});
  for (const auto [position, delta] : std::views::enumerate(all)) {
    uint64_t needed = 0;
    uint64_t spent = 0;
    for (const auto& [segment, rows] : delta->rows_by_segment)
      (segments.contains(segment) ? needed : spent) += rows;
    if (needed == 0) continue;
    if (needed >= spent && position + small < all.size()) {
      deltas.push_back(delta);
      continue;
    }
    RedoDeltas redo = TRY(delta->Read());
    for (DeletedRows& deleted : redo.deleted) {
      if (segments.contains(deleted.segment)) merged.push_back(std::move(deleted));
    }
  }
  if (!merged.empty()) deltas.push_back(TRY(writer_.WriteDeltas(std::move(merged))));
  return {};
}

Status NextVersion::MergeUndos() {
  auto& undos = version_.undos;
  const size_t count =
      CountSmallFiles(undos | std::views::transform([](const auto& file) { return PlainBytes(*file); }) |
                      std::ranges::to<std::vector>());
  if (count == 0) return {};
  std::vector<RowBatch> batches;
  for (const auto& file : std::span(undos).last(count)) {
    batches.push_back(TRY(ReadRows(UndoSchema(schema()), LiveSegment::Whole(file))));
  }
  undos.resize(undos.size() - count);
  undos.push_back(TRY(writer_.WriteUndo(schema(), std::move(batches))));
  return {};
}

uint64_t NextVersion::Insert(size_t position, const NewSegment& segment) {
  const SegmentRef& ref = segment.rows->ref();
  uint64_t& next_row_id = version_.metadata.next_row_id;
  const uint64_t id = std::exchange(next_row_id, next_row_id + ref.rows);
  version_.segments.insert(version_.segments.begin() + static_cast<ptrdiff_t>(position),
                           LiveSegment::Whole(Describe(*segment.rows, id, ref.commit_time)));
  if (segment.births) version_.births.push_back(Describe(*segment.births, id, ref.commit_time));
  return id;
}

void NextVersion::Delete(std::vector<DeletedRows> deleted) {
  DeletionMarker marker(version_.segments);
  for (DeletedRows& rows : deleted) {
    if (rows.runs.empty()) continue;
    marker.Apply(rows);
    deleted_.push_back(std::move(rows));
  }
}

size_t NextVersion::RemoveSegments(std::span<const uint64_t> ids) {
  is_compaction_ = true;
  const auto is_removed = [ids](const auto& file) { return std::ranges::contains(ids, file->id()); };
  std::vector<LiveSegment>& segments = version_.segments;
  const size_t first = std::ranges::find_if(segments, is_removed, &LiveSegment::file) - segments.begin();
  std::erase_if(segments, [&](const LiveSegment& segment) { return is_removed(segment.file); });
  std::erase_if(version_.births, is_removed);
  return first;
}

Result<Publication> NextVersion::Write() && {
  if (is_compaction_) TRY(MergeDeltas());
  const Timestamp time = version_.metadata.commit_time;
  std::set<uint64_t> with_new_deaths;
  for (DeletedRows& deleted : deleted_) {
    if (deleted.time != 0) continue;
    deleted.time = time;
    with_new_deaths.insert(deleted.segment);
  }
  for (LiveSegment& segment : version_.segments) {
    if (with_new_deaths.contains(segment.file->id())) segment.last_death = time;
    if (segment.file->ref().commit_time == 0)
      segment.file = Describe(*segment.file, segment.file->id(), time);
  }
  if (!deleted_.empty()) version_.deltas.push_back(TRY(writer_.WriteDeltas(std::move(deleted_))));

  Tablet& tablet = *base_->tablet();
  VersionRef ref = TRY(tablet.Write(version_, is_compaction_));
  ref.review_time = ReviewTime(version_);
  const auto kept = version_.Objects() | std::ranges::to<std::set>();
  std::erase_if(superseded_, [&](const auto& object) { return kept.contains(object); });
  return Publication{tablet.id(), ref, std::make_shared<const TabletVersion>(std::move(version_)),
                     std::move(superseded_)};
}

}  // namespace lechwe
