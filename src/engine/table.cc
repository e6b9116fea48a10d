#include "engine/table.h"

#include <algorithm>
#include <ranges>

#include "tablet/compaction_policy.h"
#include "tablet/opening.h"

namespace lechwe {
namespace {

std::shared_ptr<const RowLayout> LayoutFor(const Schema& schema, const TableShape* previous) {
  if (previous != nullptr && IsSameSchema(previous->definition.schema, schema)) return previous->layout;
  return std::make_shared<RowLayout>(schema);
}

std::unordered_map<Id, uint32_t> NumberTablets(const TableDefinition& table) {
  std::unordered_map<Id, uint32_t> numbers;
  for (const PartitionDefinition& partition : table.partitions) {
    for (const Id tablet : partition.tablets) numbers.emplace(tablet, numbers.size());
  }
  return numbers;
}

// Whether a row could have this key. An integer that is too large would be encoded as another.
Result<bool> CanBeKey(const TableDefinition& table, std::span<const Value> key) {
  const Schema& schema = table.schema;
  if (!schema.has_unique_key() || key.size() != schema.key.size()) {
    return Fail(ErrorKind::kInvalid, "Table '{}' has no unique key of {} columns", table.name, key.size());
  }
  for (const auto [id, value] : std::views::zip(schema.key, key)) {
    const ColumnSchema& column = schema.column(id);
    if (IsNull(value)) {
      if (!column.nullable) return false;
    } else if (std::holds_alternative<double>(value) ||
               std::holds_alternative<std::string>(value) != (column.type.layout() == Layout::kBytes)) {
      return Fail(ErrorKind::kInvalid, "Column '{}': the key's value is not of type {}", column.name,
                  column.type.ToString());
    } else if (const Int128* number = std::get_if<Int128>(&value)) {
      const auto [least, greatest] = column.type.Limits();
      if (*number < least || *number > greatest) return false;
    }
  }
  return true;
}

}  // namespace

bool IsSameSchema(const Schema& a, const Schema& b) { return Encode(a).view() == Encode(b).view(); }

TableShape::TableShape(TableDefinition table, const TableShape* previous)
    : definition(std::move(table)),
      layout(LayoutFor(definition.schema, previous)),
      key_encoder(definition.schema, definition.schema.key),
      partitioner(definition),
      tablet_numbers(NumberTablets(definition)) {}

std::optional<uint32_t> TableShape::NumberOf(Id tablet) const {
  const auto found = tablet_numbers.find(tablet);
  return found != tablet_numbers.end() ? std::optional(found->second) : std::nullopt;
}

Table::Table(std::shared_ptr<TableCore> core, std::shared_ptr<const TableShape> shape, Tablets tablets,
             Timestamp time)
    : core_(std::move(core)),
      shape_(std::move(shape)),
      tablets_(std::make_shared<const Tablets>(std::move(tablets))),
      time_(time) {}

std::shared_ptr<const Table> Table::With(Tablets tablets, Timestamp time) const {
  return std::make_shared<const Table>(core_, shape_, std::move(tablets), time);
}

std::shared_ptr<const Table> Table::At(Timestamp time) const {
  return std::shared_ptr<const Table>(new Table(*this, time));
}

Result<Table::Changes> Table::ChangesSince(Timestamp earlier) const {
  TRY(OpenTogether(tablets(), Opening::kVersions));
  std::shared_ptr<Table> removed(new Table(*this, earlier));
  std::shared_ptr<Table> added(new Table(*this, time_));
  for (const auto& tablet : tablets()) {
    TabletState::Changes changes = TRY(tablet->ChangesBetween(earlier, time_));
    removed->only_rows_.push_back(std::move(changes.removed));
    added->only_rows_.push_back(std::move(changes.added));
  }
  return Changes{std::move(removed), std::move(added)};
}

std::shared_ptr<const TabletState> Table::FindTablet(Id id) const {
  const std::optional<uint32_t> number = shape_->NumberOf(id);
  return number ? tablets()[*number] : nullptr;
}

bool Table::WasWritten(size_t partition) const {
  return std::ranges::any_of(TabletsOf(partition), [](const auto& tablet) { return tablet->WasWritten(); });
}

uint64_t Table::UnflushedBytes() const {
  uint64_t bytes = 0;
  for (const auto& tablet : tablets()) bytes += tablet->memory().bytes();
  return bytes;
}

Result<SharedSegments> Table::Read(size_t tablet) const {
  return only_rows_.empty() ? tablets()[tablet]->Read(time_) : only_rows_[tablet];
}

Result<bool> Table::Get(std::span<const Value> key, PackedRow& row) const {
  if (!TRY(CanBeKey(definition(), key))) return false;
  const std::optional<uint32_t> number = shape_->partitioner.TabletOfKey(key);
  if (!number) return false;
  if (row.layout != shape_->layout) row.layout = shape_->layout;
  row.bytes.Clear();
  const TabletState& tablet = *tablets()[*number];
  if (time_ < TRY(tablet.version())->metadata.commit_time) return tablet.Search(key, time_, row.bytes);
  std::string encoded;
  shape_->key_encoder.EncodeValues(key, encoded);
  return tablet.Get(encoded, time_, &row.bytes);
}

std::string Table::Location() const { return folder()->volume().store.Locate(folder()->name()); }

Result<PartitionSummary> Table::Summarize(const PartitionDefinition& partition) const {
  const size_t position = &partition - definition().partitions.data();
  CHECK(position < definition().partitions.size());
  TRY(OpenTogether(TabletsOf(position), Opening::kVersions));
  PartitionSummary summary;
  for (const auto& tablet : TabletsOf(position)) {
    const TabletVersion& version = *TRY(tablet->version());
    const TabletMetadata& metadata = version.metadata;
    summary.version = std::max(summary.version, metadata.version);
    summary.compact_version = std::max(summary.compact_version, metadata.compact_version);
    const SharedSegments segments = TRY(tablet->Read(time_));
    for (const LiveSegment& segment : *segments) summary.rows += segment.live_rows;
    for (const auto* files : {&metadata.segments, &metadata.births, &metadata.undos}) {
      for (const SegmentRef& file : *files) summary.bytes += file.footer.file_size;
    }
    for (const DeltaRef& delta : metadata.deltas) summary.bytes += delta.size;
    summary.compaction_scores.push_back(CompactionScore(version));
  }
  return summary;
}

Result<const TableSummary*> Table::Summarize() const {
  return summary_.Get([this]() -> Result<TableSummary> {
    const std::vector<ColumnSchema>& columns = definition().schema.columns;
    TRY(OpenTogether(tablets(), Opening::kFooters));
    TableSummary summary{.columns = std::vector<ColumnSummary>(columns.size())};
    for (size_t tablet = 0; tablet < tablets().size(); ++tablet) {
      const SharedSegments segments = TRY(Read(tablet));
      for (const LiveSegment& segment : *segments) {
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

}  // namespace lechwe
