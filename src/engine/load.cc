#include "engine/load.h"

#include "base/bits.h"
#include "engine/load_commit.h"
#include "engine/row_defaults.h"
#include "tablet/add_load.h"
#include "tablet/row_merge.h"
#include "tablet/scanner.h"

namespace lechwe {
namespace {

Status AddAll(RoutedRows rows, LoadBuffer& buffer) {
  TRY(rows.failure);
  for (auto& [tablet, batch] : rows.by_tablet) TRY(buffer.Add(tablet, std::move(batch)));
  return {};
}

}  // namespace

struct Load::Work {
  Work(Journal& journal, LoadTarget load_target, LoadOptions load_options, uint64_t buffer_bytes)
      : target(std::move(load_target)),
        options(std::move(load_options)),
        schema(target.table->definition().schema),
        start_micros(journal.environment().clock.NowMicros()),
        router(journal, target, FindPartitions(target.table->definition(), options.partitions).value()),
        added(journal.environment(), target.table->shape().layout,
              MergeRules(schema, options.changed_columns), target.transaction,
              {buffer_bytes, journal.buffered_bytes()}),
        removed_keys(journal.environment(), std::make_shared<RowLayout>(KeysSchema(schema)), {},
                     target.transaction, {buffer_bytes, journal.buffered_bytes()}) {}

  const LoadTarget target;
  const LoadOptions options;
  const Schema& schema;
  const int64_t start_micros;  // CURRENT_TIMESTAMP, for all of its rows.
  LoadRouter router;
  LoadBuffer added;
  LoadBuffer removed_keys;
  std::mutex removed_rows_mutex;  // Guards the next one.
  RemovedRows removed_rows;
  bool rode_in_log = false;
};

Load::Load(Journal& journal, LoadTarget target, LoadOptions options, uint64_t buffer_bytes)
    : journal_(journal),
      work_(std::make_unique<Work>(journal, std::move(target), std::move(options), buffer_bytes)) {
  ++work_->target.table->core()->open_loads;
}

Load::~Load() {
  --work_->target.table->core()->open_loads;
  const bool may_leave_garbage = !work_->rode_in_log;
  work_.reset();
  // What cannot be deleted now is found by the next open.
  if (may_leave_garbage) std::ignore = journal_.CollectGarbage();
}

const TableDefinition& Load::table() const { return work_->target.table->definition(); }

void Load::AppendDefaults(size_t position, size_t rows, Column& out) const {
  const ColumnSchema& column = work_->schema.columns[position];
  Value value;
  for (size_t row = 0; row < rows; ++row) {
    if (row == 0 || column.default_kind == DefaultKind::kUuid) {
      value = DefaultOf(column, work_->start_micros, journal_.environment().random);
    }
    out.AppendValue(value);
  }
}

RoutedRows Load::Route(RowBatch batch) const { return work_->router.Route(std::move(batch)); }

Status Load::Append(RoutedRows rows) { return AddAll(std::move(rows), work_->added); }

Status Load::RemoveKeys(RowBatch keys) {
  CHECK(work_->schema.has_unique_key());
  return AddAll(work_->router.RouteKeys(std::move(keys)), work_->removed_keys);
}

Status Load::RemoveRows(const Column& row_ids) {
  CHECK(!work_->schema.has_unique_key());
  const std::scoped_lock lock(work_->removed_rows_mutex);
  for (size_t i = 0; i < row_ids.size(); ++i) {
    const RowId row = RowId::Of(row_ids.At<Int128>(i));
    std::vector<uint64_t>& bits = work_->removed_rows[row.tablet][row.segment];
    bits.resize(std::max(bits.size(), WordsFor(size_t{row.position} + 1)));
    SetBit(bits.data(), row.position);
  }
  return {};
}

Result<LoadSummary> Load::Commit() {
  const std::shared_ptr<const Table> routing = work_->router.table();
  const LoadContents contents{work_->target, work_->options,      *routing,
                              work_->added,  work_->removed_keys, work_->removed_rows};
  TRY(journal_.heads().BeforeChange(*routing));
  std::optional<LoadSummary> summary = TRY(CommitInLog(journal_, contents));
  work_->rode_in_log = summary.has_value();
  if (!summary) summary = TRY(CommitAsFiles(journal_, contents));
  TRY(journal_.heads().AfterChange(*routing));
  return *summary;
}

}  // namespace lechwe
