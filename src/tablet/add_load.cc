#include "tablet/add_load.h"

#include <ranges>

#include "base/hash.h"
#include "segment/key_cursor.h"
#include "tablet/deletions.h"
#include "tablet/replacement.h"
#include "tablet/row_merge.h"
#include "tablet/segment_rows.h"

namespace lechwe {
namespace {

// Rows of the version so far that are to be deleted.
class DoomedRows {
 public:
  explicit DoomedRows(NextVersion& next) : next_(next), bits_(next.version().segments.size()) {}

  void Add(RowFinder::Location location) {
    std::vector<uint64_t>& bits = bits_[location.segment];
    if (bits.empty()) bits.resize(WordsFor(next_.version().segments[location.segment].file->ref().rows));
    SetBit(bits.data(), location.row);
  }

  void Delete() && {
    std::vector<DeletedRows> deleted;
    for (const auto [segment, bits] : std::views::zip(next_.version().segments, bits_)) {
      deleted.push_back(ToDeletedRows(segment.file->id(), bits));
    }
    next_.Delete(std::move(deleted));
  }

 private:
  NextVersion& next_;
  std::vector<std::vector<uint64_t>> bits_;
};

std::shared_ptr<const SegmentFile> FileOf(const NextVersion& next, const SegmentRef& ref) {
  return SegmentFile::Stored(next.base().tablet()->folder(), ref);
}

void RemoveAll(NextVersion& next) {
  std::vector<DeletedRows> deleted;
  for (const LiveSegment& segment : next.version().segments) {
    deleted.push_back(ToDeletedRows(segment.file->id(), segment.LiveBits()));
  }
  next.Delete(std::move(deleted));
}

Status RemoveKeys(NextVersion& next, std::span<const SegmentRef> refs) {
  if (refs.empty()) return {};
  const RowFinder finder = TRY(RowFinder::Open(next.version().segments, next.base().layout()));
  const Schema schema = KeysSchema(next.schema());
  DoomedRows doomed(next);
  for (const SegmentRef& ref : refs) {
    const std::shared_ptr<const SegmentFile> file = FileOf(next, ref);
    next.Consume(file->object());
    KeyCursor keys = TRY(KeyCursor::Open(*TRY(file->Open()), schema));
    while (TRY(keys.Next())) {
      if (const auto found = TRY(finder.Find(keys.key(), Hash(keys.key())))) doomed.Add(*found);
    }
  }
  std::move(doomed).Delete();
  return {};
}

// Adds a segment whose rows must be merged with those that have their keys, or must give way to them.
Result<uint64_t> Merge(NextVersion& next, const std::shared_ptr<const SegmentFile>& file,
                       std::span<const MergeRule> rules, bool gives_way) {
  const RowLayout& layout = *next.base().layout();
  const RowFinder finder = TRY(RowFinder::Open(next.version().segments, next.base().layout()));
  const KeyEncoder encoder(next.schema(), next.schema().key);
  DoomedRows doomed(next);
  uint64_t met = 0;
  std::vector<RowBatch> merged;
  uint64_t merged_bytes = 0;
  std::vector<NewSegment> written;
  const auto write = [&]() -> Status {
    if (!merged.empty())
      written.push_back(TRY(next.writer().WriteSegment(next.schema(), std::exchange(merged, {}), {})));
    merged_bytes = 0;
    return {};
  };
  Buffer old_row;
  Buffer new_row;
  const RowSource source = StreamRows(next.schema(), LiveSegment::Whole(file));
  while (const std::optional<RowBatch> batch = TRY(source())) {
    const Column keys = encoder.EncodeRows(*batch);
    const Column rows = layout.Pack(*batch);
    for (size_t i = 0; i < keys.size(); ++i) {
      const auto key = keys.At<std::string_view>(i);
      auto row = rows.At<std::string_view>(i);
      if (const auto found = TRY(finder.Find(key, Hash(key)))) {
        ++met;
        if (gives_way) continue;
        old_row.Clear();
        TRY(finder.ReadRow(*found, old_row));
        TRY(MergeRow(layout, rules, old_row.data(), row.data(), new_row));
        doomed.Add(*found);
        row = new_row.view();
      }
      if (merged.empty()) merged.push_back(next.schema().EmptyBatch());
      layout.Unpack(std::array{row.data()}, merged.back());
      // The old rows may be far wider than the new.
      merged_bytes += row.size();
      if (merged_bytes > 2 * kSegmentBytes) TRY(write());
    }
  }
  if (met == 0 && written.empty()) {
    next.Append({file});
    return 0;
  }
  TRY(write());
  std::move(doomed).Delete();
  next.Consume(file->object());
  for (const NewSegment& segment : written) next.Append(segment);
  return met;
}

}  // namespace

Schema KeysSchema(const Schema& table) {
  Schema keys{.model = table.model, .key = table.key};
  for (const ColumnId id : table.key) keys.columns.push_back(table.column(id));
  return keys;
}

Result<uint64_t> AddLoad(NextVersion& next, const TransactionLog& log) {
  CHECK(next.base().memory().size() == 0);
  if (log.removes_all) {
    RemoveAll(next);
  } else {
    next.Delete(log.removed_rows);
  }
  TRY(RemoveKeys(next, log.removed_keys));

  const Schema& schema = next.schema();
  const std::vector<MergeRule> rules = MergeRules(schema, log.changed_columns);
  const bool gives_way = log.changed_columns && log.changed_columns->empty();
  if (schema.has_unique_key() && (gives_way || !OnlyReplaces(rules))) {
    uint64_t met = 0;
    for (const SegmentRef& ref : log.segments) met += TRY(Merge(next, FileOf(next, ref), rules, gives_way));
    return met;
  }
  const size_t first_new = next.version().segments.size();
  for (const SegmentRef& ref : log.segments) next.Append({FileOf(next, ref)});
  if (!schema.has_unique_key() || log.segments.empty()) return 0;
  Replacement replacement = TRY(FindReplacedRows(schema, next.version().segments, first_new));
  next.Delete(std::move(replacement.deleted));
  return replacement.rows;
}

}  // namespace lechwe
