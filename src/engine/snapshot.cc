#include "engine/snapshot.h"

#include <algorithm>

#include "tablet/tablet.h"

namespace lechwe {

Result<std::shared_ptr<const TabletVersion>> TabletAt::Read() const { return tablet->Read(version); }

std::string Table::Location() const { return folder_->volume().store.Locate(folder_->name()); }

Result<PartitionSummary> Table::Summarize(const PartitionDefinition& partition) const {
  const size_t position = &partition - definition_->partitions.data();
  CHECK(position < definition_->partitions.size());
  PartitionSummary summary;
  for (const TabletAt& tablet :
       std::span(tablets_).subspan(position * definition_->buckets, definition_->buckets)) {
    const std::shared_ptr<const TabletVersion> version = TRY(tablet.Read());
    summary.version = std::max(summary.version, tablet.version.number);
    summary.compact_version = std::max(summary.compact_version, version->metadata.compact_version);
    for (const LiveSegment& segment : version->segments) {
      summary.rows += segment.live_rows;
      summary.bytes += segment.file->ref().footer.file_size;
    }
    for (const DeltaRef& delta : version->metadata.deltas) summary.bytes += delta.size;
    // As in StarRocks, the score is about how many files a compaction would have to merge.
    summary.compaction_scores.push_back(static_cast<double>(version->segments.size()));
  }
  return summary;
}

Result<const TableSummary*> Table::Summarize() const {
  return summary_.Get([this]() -> Result<TableSummary> {
    const std::vector<ColumnSchema>& columns = definition_->schema.columns;
    TableSummary summary{.columns = std::vector<ColumnSummary>(columns.size())};
    for (const TabletAt& tablet : tablets_) {
      const std::shared_ptr<const TabletVersion> version = TRY(tablet.Read());
      for (const LiveSegment& segment : version->segments) {
        if (segment.live_rows == 0) continue;
        summary.rows += segment.live_rows;
        summary.has_dead_rows = summary.has_dead_rows || segment.live != nullptr;
        const SegmentReader* reader = TRY(segment.file->Open());
        for (size_t i = 0; i < columns.size(); ++i) {
          summary.columns[i].Merge(TRY(reader->FindColumn(columns[i]))->summary);
        }
      }
    }
    return summary;
  });
}

Result<const DatabaseEntry*> Snapshot::FindDatabase(std::string_view name) const {
  const auto found = databases.find(name);
  if (found == databases.end()) return Fail(ErrorKind::kNotFound, "Unknown database '{}'", name);
  return &found->second;
}

Result<std::shared_ptr<const Table>> Snapshot::FindTable(std::string_view database,
                                                         std::string_view table) const {
  const DatabaseEntry* entry = TRY(FindDatabase(database));
  const auto found = entry->tables.find(table);
  if (found == entry->tables.end()) {
    return Fail(ErrorKind::kNotFound, "Unknown table '{}.{}'", database, table);
  }
  return found->second;
}

}  // namespace lechwe
