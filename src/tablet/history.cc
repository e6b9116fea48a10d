#include "tablet/history.h"

#include <algorithm>
#include <set>

#include "tablet/segment_rows.h"

namespace lechwe {
namespace {

ColumnSchema TimeColumn(ColumnId id) { return {.id = id, .type = {TypeKind::kBigInt}, .nullable = false}; }

Result<std::vector<Timestamp>> ReadTimes(const std::shared_ptr<const SegmentFile>& file, ColumnId column) {
  const RowBatch rows = TRY(ReadRows({.columns = {TimeColumn(column)}}, LiveSegment::Whole(file)));
  return std::vector(std::from_range, rows.front().values<Timestamp>());
}

LiveSegment Nothing(std::shared_ptr<const SegmentFile> file) {
  const size_t words = WordsFor(file->ref().rows);
  return {std::move(file), 0, std::make_shared<const std::vector<uint64_t>>(words)};
}

Result<LiveSegment> SegmentAt(const TabletVersion& version, const LiveSegment& segment,
                              std::span<const Death> later_deaths, Timestamp time) {
  const bool has_later_births = segment.file->ref().commit_time > time;
  if (!has_later_births && later_deaths.empty()) return segment;
  std::vector<uint64_t> bits = segment.LiveBits();
  for (const Death& death : later_deaths) SetBit(bits.data(), death.row);
  if (has_later_births) {
    const std::vector<Timestamp> births = TRY(ReadBirths(version, *segment.file));
    if (births.empty()) return Nothing(segment.file);
    for (size_t row = 0; row < births.size(); ++row) {
      if (births[row] > time) ClearBit(bits.data(), row);
    }
  }
  return segment.With(std::move(bits));
}

Result<LiveSegment> UndoAt(const std::shared_ptr<const SegmentFile>& file, Timestamp time) {
  if (file->ref().commit_time <= time) return Nothing(file);
  const std::vector<Timestamp> births = TRY(ReadTimes(file, kBirthColumn));
  const std::vector<Timestamp> deaths = TRY(ReadTimes(file, kDeathColumn));
  std::vector<uint64_t> bits(WordsFor(births.size()));
  FillBits(births.size(), bits.data(), [&](size_t row) { return births[row] <= time && time < deaths[row]; });
  return LiveSegment::Whole(file).With(std::move(bits));
}

}  // namespace

Schema BirthsSchema() { return {.columns = {TimeColumn(kBirthColumn)}}; }

Schema UndoSchema(const Schema& table) {
  // There is no key index to give the order that key ranges and diffs need, so the rows are stored in it.
  Schema undo{.columns = table.columns, .key = table.has_unique_key() ? table.key : table.sort_key()};
  undo.columns.push_back(TimeColumn(kBirthColumn));
  undo.columns.push_back(TimeColumn(kDeathColumn));
  return undo;
}

Result<std::vector<Timestamp>> ReadBirths(const TabletVersion& version, const SegmentFile& segment) {
  const auto found = std::ranges::find(version.births, segment.id(), &SegmentFile::id);
  if (found == version.births.end()) return {};
  return ReadTimes(*found, kBirthColumn);
}

Result<Deaths> ReadDeaths(const TabletVersion& version, std::span<const LiveSegment> segments,
                          Timestamp after) {
  std::set<uint64_t> wanted;
  for (const LiveSegment& segment : segments) {
    if (segment.last_death > after) wanted.insert(segment.file->id());
  }
  Deaths deaths;
  for (const auto& delta : version.deltas) {
    const auto is_wanted = [&](const auto& entry) { return wanted.contains(entry.first); };
    if (delta->ref.latest_time <= after || std::ranges::none_of(delta->rows_by_segment, is_wanted)) continue;
    const RedoDeltas redo = TRY(delta->Read());
    for (const DeletedRows& deleted : redo.deleted) {
      if (deleted.time <= after || !wanted.contains(deleted.segment)) continue;
      std::ranges::copy_if(TRY(ToDeaths(deleted)), std::back_inserter(deaths[deleted.segment]),
                           [after](const Death& death) { return death.time > after; });
    }
  }
  return deaths;
}

Result<std::vector<LiveSegment>> RowsAt(const TabletVersion& version, Timestamp time) {
  if (time < std::min(version.metadata.history_floor, version.metadata.commit_time)) {
    return Fail(ErrorKind::kInvalid, "That time is no longer in the table's history");
  }
  Deaths deaths = TRY(ReadDeaths(version, version.segments, time));
  std::vector<LiveSegment> rows;
  for (const LiveSegment& segment : version.segments) {
    rows.push_back(TRY(SegmentAt(version, segment, deaths[segment.file->id()], time)));
  }
  for (const auto& file : version.undos) rows.push_back(TRY(UndoAt(file, time)));
  return rows;
}

}  // namespace lechwe
