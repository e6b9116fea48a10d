#include "engine/load.h"

#include <algorithm>
#include <numeric>

#include "base/parallel.h"
#include "base/time_units.h"
#include "base/uuid.h"
#include "engine/journal.h"
#include "engine/load_buffer.h"
#include "engine/row_checks.h"
#include "lake/object_names.h"
#include "tablet/tablet.h"

namespace lechwe {

Load::Load(Journal& journal, Target target, Id transaction, uint64_t buffer_bytes)
    : journal_(journal),
      target_(std::move(target)),
      transaction_(transaction),
      start_micros_(journal.environment().clock.NowMicros()),
      partitioner_(table()),
      buffer_(
          std::make_unique<LoadBuffer>(journal.environment(), *target_.table, transaction, buffer_bytes)) {}

Load::~Load() {
  if (is_handed_over_) return;
  buffer_->Discard();
  if (target_.is_new) target_.table->folder()->Condemn();
}

const TableDefinition& Load::table() const { return target_.table->definition(); }

void Load::AppendDefaults(size_t position, size_t rows, Column& out) const {
  const ColumnSchema& column = table().schema.columns[position];
  for (size_t row = 0; row < rows; ++row) {
    switch (column.default_kind) {
      case DefaultKind::kAutoIncrement:
      case DefaultKind::kNone: out.AppendNull(); break;
      case DefaultKind::kValue: out.AppendValue(column.default_value); break;
      case DefaultKind::kCurrentTimestamp:
        out.Append(start_micros_ / kMicrosPerSecond * kMicrosPerSecond);
        break;
      case DefaultKind::kUuid: out.Append<std::string_view>(NewUuid(journal_.environment().random)); break;
    }
  }
}

RoutedRows Load::Route(RowBatch batch) const {
  RoutedRows routed{.rejected = FindBadRows(table().schema, batch)};
  std::vector<uint32_t> tablets = partitioner_.TabletsOf(batch, transaction_ + routed_batches_++);
  // Two more groups follow the tablets: rows that were found bad, and rows without a partition.
  const auto bad = static_cast<uint32_t>(target_.table->tablets().size());
  for (uint32_t& tablet : tablets) tablet = std::min(tablet, bad + 1);
  for (const RejectedRow& rejected : routed.rejected) tablets[rejected.row] = bad;

  std::vector<uint32_t> ends(bad + 2);
  for (const uint32_t tablet : tablets) ++ends[tablet];
  if (!tablets.empty() && tablets.front() < bad && ends[tablets.front()] == tablets.size()) {
    routed.by_tablet.emplace_back(tablets.front(), std::move(batch));
    return routed;
  }
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  std::vector<uint32_t> rows(tablets.size());
  for (size_t row = 0; row < tablets.size(); ++row) rows[ends[tablets[row]]++] = row;
  for (uint32_t tablet = 0, begin = 0; tablet < bad; begin = ends[tablet++]) {
    if (ends[tablet] > begin) {
      routed.by_tablet.emplace_back(tablet, TakeRows(batch, {&rows[begin], ends[tablet] - begin}));
    }
  }
  for (const uint32_t row : std::span(rows).subspan(ends[bad])) {
    routed.rejected.push_back(
        {row, partitioner_.FirstPartitionColumn(), partitioner_.DescribeMissingPartition(batch, row)});
  }
  std::ranges::sort(routed.rejected, {}, &RejectedRow::row);
  return routed;
}

Status Load::Append(RoutedRows rows) {
  CHECK(!is_handed_over_);
  for (auto& [tablet, batch] : rows.by_tablet) TRY(buffer_->Add(tablet, std::move(batch)));
  return {};
}

Status Load::CheckTarget(const Snapshot& snapshot, const std::vector<size_t>& tablets) const {
  const auto database = snapshot.FindDatabase(target_.database);
  const auto current = snapshot.FindTable(target_.database, table().name);
  if (target_.is_new && current) {
    return Fail(ErrorKind::kAlreadyExists, "Table '{}.{}' already exists", target_.database, table().name);
  }
  const auto is_unchanged = [&](size_t number) {
    return (*current)->tablets()[number].tablet == target_.table->tablets()[number].tablet;
  };
  const bool stands = target_.is_new ? database && (*database)->id == table().database_id
                                     : current && (*current)->definition().id == table().id &&
                                           std::ranges::all_of(tablets, is_unchanged);
  if (stands) return {};
  return Fail(ErrorKind::kBusy,
              "Table '{}.{}' was dropped or truncated during the load, so nothing was loaded",
              target_.database, table().name);
}

Result<LoadSummary> Load::Commit() {
  CHECK(!is_handed_over_);
  const LoadBuffer::Written& written = *TRY(buffer_->Finish());
  std::vector<size_t> tablets;
  for (const auto& [number, segments] : written.segments) tablets.push_back(number);
  if (tablets.empty() && !target_.is_new) return LoadSummary{};

  record::CommitLoad commit{transaction_, target_.database, table().name,
                            std::vector<record::LoadedTablet>(tablets.size())};
  if (target_.is_new) commit.new_table = ToStored(*target_.table);
  const auto write_log = [&](size_t i) -> Status {
    const Tablet& tablet = *target_.table->tablets()[tablets[i]].tablet;
    const TransactionLog log{tablet.id(), transaction_, written.segments.at(tablets[i])};
    commit.tablets[i].number = tablets[i];
    commit.tablets[i].log_checksum =
        TRY(tablet.folder()->CreateSealed(TransactionLogName(tablet.id(), transaction_), log));
    return {};
  };
  TRY(RunInParallel(journal_.environment().executor, tablets.size(), write_log));

  Journal::Turn turn = TRY(journal_.TakeTurn());
  TRY(CheckTarget(turn.snapshot(), tablets));
  is_handed_over_ = true;
  const uint64_t replaced = TRY(turn.CommitLoad(std::move(commit)));
  return LoadSummary{written.given_rows, written.given_rows - written.stored_rows + replaced};
}

}  // namespace lechwe
