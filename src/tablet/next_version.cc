#include "tablet/next_version.h"

#include <ranges>

#include "base/uuid.h"
#include "lake/object_names.h"
#include "segment/segment_writer.h"
#include "tablet/deletion_marker.h"
#include "tablet/replacement.h"
#include "tablet/scanner.h"

namespace lechwe {
namespace {

constexpr size_t kMinMergedFiles = 8;
// A merge delays the load that it falls to, so it stays small.
constexpr uint64_t kMaxMergedBytes = 32 << 20;

// How many of the newest files to merge. A file takes part unless it is much larger than all the newer ones
// together, so the merged file is always a good deal larger than any one before it.
size_t CountToMerge(std::span<const uint64_t> sizes_newest_first) {
  size_t count = 0;
  uint64_t total = 0;
  for (const uint64_t size : sizes_newest_first) {
    if ((count > 0 && size > 2 * total) || total + size > kMaxMergedBytes) break;
    total += size;
    ++count;
  }
  return count >= kMinMergedFiles ? count : 0;
}

// At least what its live rows take in memory.
Result<uint64_t> DecodedBytes(const LiveSegment& segment) {
  uint64_t row_bytes = 0;
  for (const StoredColumn& column : TRY(segment.file->Open())->footer().columns) {
    row_bytes += sizeof(Int128) + column.summary.max_length;
  }
  return row_bytes * segment.live_rows;
}

}  // namespace

NextVersion::NextVersion(std::shared_ptr<Folder> folder, const Schema& schema, TabletVersion base,
                         const CommittedLoad& load, Random& random)
    : folder_(std::move(folder)), schema_(schema), load_(load), random_(random), version_(std::move(base)) {}

void NextVersion::Append(SegmentRef ref) {
  uint64_t& next_row_id = version_.metadata.next_row_id;
  ref.first_row_id = std::exchange(next_row_id, next_row_id + ref.rows);
  ref.commit_time = load_.time;
  version_.segments.push_back({std::make_shared<SegmentFile>(folder_, ref), ref.rows});
}

Status NextVersion::AppendDeltas(std::vector<DeletedRows> deleted) {
  if (deleted.empty()) return {};
  const Timestamp latest = deleted.back().time;
  const Buffer redo = Seal(RedoDeltas{std::move(deleted)});
  const std::string name = DataName(load_.transaction, NewUuid(random_), kRedoSuffix);
  TRY(folder_->Create(name, redo.view()));
  version_.metadata.deltas.push_back({name, redo.size(), ChecksumOfSealed(redo.view()), latest});
  return {};
}

Result<uint64_t> NextVersion::AddSegments(std::span<const SegmentRef> segments) {
  const size_t first_new = version_.segments.size();
  for (const SegmentRef& ref : segments) Append(ref);
  if (schema_.model != KeyModel::kPrimary) return 0;
  Replacement replacement = TRY(FindReplacedRows(schema_, version_.segments, first_new));
  DeletionMarker marker(version_.segments);
  for (DeletedRows& deleted : replacement.deleted) {
    deleted.time = load_.time;
    marker.Apply(deleted);
  }
  TRY(AppendDeltas(std::move(replacement.deleted)));
  return replacement.rows;
}

Status NextVersion::MergeSmallFiles() {
  if (version_.segments.size() >= kMinMergedFiles) TRY(MergeSegments());
  return MergeDeltas();
}

Result<std::vector<RowBatch>> NextVersion::ReadLiveRows(std::span<const LiveSegment> segments) const {
  std::vector<ColumnId> columns;
  for (const ColumnSchema& column : schema_.columns) columns.push_back(column.id);
  Scanner scanner(schema_, columns, {});
  std::vector<RowBatch> batches;
  for (const LiveSegment& segment : segments) {
    const SegmentReader* reader = TRY(segment.file->Open());
    TRY(scanner.Start({&segment, reader, 0, reader->footer().page_count()}));
    while (TRY(scanner.Next())) batches.push_back(scanner.batch().ToRows());
  }
  return batches;
}

Status NextVersion::MergeSegments() {
  std::vector<LiveSegment>& segments = version_.segments;
  std::vector<uint64_t> sizes;
  for (uint64_t total = 0; sizes.size() < segments.size() && total <= kMaxMergedBytes;
       total += sizes.back()) {
    sizes.push_back(TRY(DecodedBytes(segments.rbegin()[std::ssize(sizes)])));
  }
  const size_t count = CountToMerge(sizes);
  if (count == 0) return {};
  const EncodedSegment merged = EncodeSegment(schema_, TRY(ReadLiveRows(std::span(segments).last(count))));
  const std::string name = DataName(load_.transaction, NewUuid(random_), kSegmentSuffix);
  TRY(folder_->Create(name, merged.bytes.view()));
  segments.resize(segments.size() - count);
  std::erase_if(segments, [](const LiveSegment& segment) { return segment.live_rows == 0; });
  Append({name, merged.footer, merged.rows});
  has_merged_ = true;
  return {};
}

Status NextVersion::MergeDeltas() {
  std::vector<DeltaRef>& deltas = version_.metadata.deltas;
  std::vector<uint64_t> sizes;
  for (const DeltaRef& delta : std::views::reverse(deltas)) sizes.push_back(delta.size);
  const size_t count = CountToMerge(sizes);
  if (count == 0) return {};
  std::vector<DeletedRows> kept;
  for (const DeltaRef& delta : std::span(deltas).last(count)) {
    RedoDeltas redo = TRY(folder_->ReadSealed<RedoDeltas>(delta.name, delta.checksum));
    for (DeletedRows& deleted : redo.deleted) {
      if (FindSegment(version_.segments, deleted.segment) != nullptr) kept.push_back(std::move(deleted));
    }
  }
  deltas.resize(deltas.size() - count);
  has_merged_ = true;
  return AppendDeltas(std::move(kept));
}

Result<VersionRef> NextVersion::Write() && {
  TabletMetadata& metadata = version_.metadata;
  metadata.commit_time = load_.time;
  metadata.log_index = load_.log_index;
  metadata.segments.clear();
  for (const LiveSegment& segment : version_.segments) metadata.segments.push_back(segment.file->ref());
  while (true) {
    ++metadata.version;
    if (has_merged_) metadata.compact_version = metadata.version;
    const Result<uint32_t> checksum =
        folder_->CreateSealed(MetadataName(metadata.tablet, metadata.version), metadata);
    if (checksum || checksum.error().kind != ErrorKind::kAlreadyExists) {
      return VersionRef{metadata.version, TRY(checksum)};
    }
  }
}

}  // namespace lechwe
