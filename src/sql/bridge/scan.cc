#include "sql/bridge/scan.h"

#include <atomic>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/parallel/task_scheduler.hpp>
#include <format>

#include "engine/table_scan.h"
#include "sql/bridge/attach.h"
#include "sql/bridge/statement_reads.h"
#include "sql/bridge/statistics.h"
#include "sql/bridge/vectors.h"
#include "tablet/cache_fill.h"
#include "tablet/read_ahead.h"

namespace lechwe {
namespace {

using duckdb::ClientContext;
using duckdb::unique_ptr;
using Lines = duckdb::InsertionOrderPreservingMap<std::string>;

// A top bound comes last.
std::vector<Predicate> PredicatesOf(ClientContext& context, const duckdb::TableFunctionInitInput& input,
                                    std::span<const Predicate> join_filters) {
  const auto& binding = input.bind_data->Cast<ScanBinding>();
  const Schema& schema = binding.table->definition().schema;
  std::vector<Predicate> predicates;
  if (input.filters) {
    for (const auto& [index, filter] : input.filters->filters) {
      AddFilter(predicates, context, schema.columns[input.column_ids[index]], *filter);
    }
  }
  for (const Predicate& predicate : join_filters) AddPredicate(predicates, predicate);
  if (binding.top_bound) predicates.push_back(binding.top_bound->Current());
  return predicates;
}

// The position of each column to return; those past the schema are virtual columns.
std::vector<size_t> OutputsOf(const duckdb::TableFunctionInitInput& input) {
  std::vector<size_t> outputs;
  for (const duckdb::idx_t index : input.projection_ids) outputs.push_back(input.column_ids[index]);
  if (outputs.empty()) outputs.assign_range(input.column_ids);
  return outputs;
}

std::optional<ColumnId> IdAt(const Schema& schema, size_t position) {
  if (position < schema.columns.size()) return schema.columns[position].id;
  return position == duckdb::VIRTUAL_COLUMN_START ? std::optional(kRowIdColumn) : std::nullopt;
}

std::vector<ColumnId> StoredIds(const Schema& schema, std::span<const size_t> outputs) {
  std::vector<ColumnId> ids;
  for (const size_t position : outputs) {
    if (const std::optional<ColumnId> id = IdAt(schema, position)) ids.push_back(*id);
  }
  return ids;
}

// What the threads of one scan share.
struct SharedScan final : duckdb::GlobalTableFunctionState {
  SharedScan(TableScan plan, std::vector<Predicate> join_filters, std::shared_ptr<ReadAhead> read_ahead)
      : plan(std::move(plan)), join_filters(std::move(join_filters)), read_ahead(std::move(read_ahead)) {}

  duckdb::idx_t MaxThreads() const override { return std::max<size_t>(plan.morsels().size(), 1); }

  const TableScan plan;
  const std::vector<Predicate> join_filters;
  const std::shared_ptr<ReadAhead> read_ahead;
  std::atomic<size_t> next_morsel = 0;
  std::mutex mutex;  // Guards the counts.
  ScanCounts counts;
};

// One thread's share of a scan: cuts the Scanner's batches into chunks without copying them.
class ThreadScan final : public duckdb::LocalTableFunctionState {
 public:
  ThreadScan(const ScanBinding& binding, const SharedScan& shared, std::vector<size_t> outputs,
             std::vector<Predicate> predicates)
      : schema_(binding.table->definition().schema),
        top_bound_(binding.top_bound),
        outputs_(std::move(outputs)),
        scanner_(schema_, StoredIds(schema_, outputs_), std::move(predicates)),
        dictionaries_(outputs_.size()) {
    scanner_.ReadThrough(shared.read_ahead);
  }

  size_t morsel() const { return morsel_; }

  void Fill(ClientContext& context, SharedScan& shared, duckdb::DataChunk& chunk) {
    if (shown_rows_ == scanner_.batch().rows && !NextBatch(context, shared)) return;
    ScanBatch& batch = scanner_.batch();
    const size_t count = std::min<size_t>(STANDARD_VECTOR_SIZE, batch.rows - shown_rows_);
    auto column = batch.columns.begin();
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (!IdAt(schema_, outputs_[i])) continue;
      auto& [values, codes] = *column++;
      if (codes.empty()) {
        ShowRows(values, shown_rows_, count, chunk.data[i]);
        continue;
      }
      // A dictionary keeps its id for the whole batch, so DuckDB works on each entry once.
      if (shown_rows_ == 0) {
        dictionaries_[i] =
            duckdb::DictionaryVector::CreateReusableDictionary(chunk.data[i].GetType(), values.size());
        ShowRows(values, 0, values.size(), dictionaries_[i]->data);
      }
      chunk.data[i].Dictionary(dictionaries_[i],
                               duckdb::SelectionVector(codes.As<duckdb::sel_t>() + shown_rows_));
    }
    chunk.SetCardinality(count);
    shown_rows_ += count;
  }

 private:
  bool NextBatch(ClientContext& context, SharedScan& shared) {
    shown_rows_ = 0;
    while (true) {
      if (top_bound_) scanner_.ReplaceLastPredicate(top_bound_->Current());
      const bool has_rows = OrThrow(scanner_.Next());
      {
        const std::scoped_lock lock(shared.mutex);
        shared.counts += scanner_.TakeCounts();
      }
      if (has_rows) return true;
      if (context.interrupted) throw duckdb::InterruptException();
      const size_t next = shared.next_morsel++;
      if (next >= shared.plan.morsels().size()) return false;
      morsel_ = next;
      OrThrow(scanner_.Start(shared.plan.morsels()[next]));
    }
  }

  const Schema& schema_;
  const std::optional<TopBound>& top_bound_;
  const std::vector<size_t> outputs_;
  Scanner scanner_;
  std::vector<duckdb::buffer_ptr<duckdb::VectorChildBuffer>> dictionaries_;
  size_t morsel_ = 0;
  size_t shown_rows_ = 0;
};

unique_ptr<duckdb::GlobalTableFunctionState> BeginScan(ClientContext& context,
                                                       duckdb::TableFunctionInitInput& input) {
  const auto& binding = input.bind_data->Cast<ScanBinding>();
  std::vector<Predicate> join_filters;
  for (const std::shared_ptr<JoinKeys>& keys : binding.join_keys) {
    if (std::optional<Predicate> predicate = keys->Get()) join_filters.push_back(*std::move(predicate));
  }
  const Schema& schema = binding.table->definition().schema;
  const std::vector<ColumnId> columns = StoredIds(schema, OutputsOf(input));
  const std::vector<Predicate> predicates = PredicatesOf(context, input, join_filters);
  TableScan plan = OrThrow(TableScan::Plan(*binding.table, binding.partitions, predicates));
  const StatementReads* reads = ReadsOf(context);
  if (CacheFill* fill = reads != nullptr ? reads->FillOf(binding.table->definition().id) : nullptr) {
    OrThrow(fill->Add(schema, columns, predicates, plan.morsels()));
    plan = {};
  }
  if (const std::optional<TopBound>& top = binding.top_bound) {
    OrThrow(plan.CutInOrderOf(top->column, top->is_descending));
  } else {
    plan.CutFor(duckdb::TaskScheduler::GetScheduler(context).NumberOfThreads());
  }
  auto read_ahead = ReadAhead::For(schema, columns, predicates, plan.morsels());
  return duckdb::make_uniq<SharedScan>(std::move(plan), std::move(join_filters), std::move(read_ahead));
}

unique_ptr<duckdb::LocalTableFunctionState> BeginThread(duckdb::ExecutionContext& context,
                                                        duckdb::TableFunctionInitInput& input,
                                                        duckdb::GlobalTableFunctionState* shared) {
  const auto& scan = shared->Cast<SharedScan>();
  return duckdb::make_uniq<ThreadScan>(input.bind_data->Cast<ScanBinding>(), scan, OutputsOf(input),
                                       PredicatesOf(context.client, input, scan.join_filters));
}

Lines DescribePlan(duckdb::TableFunctionToStringInput& input) {
  const auto& binding = input.bind_data->Cast<ScanBinding>();
  Lines lines;
  lines["Table"] = binding.entry.ParentSchema().name + "." + binding.entry.name;
  for (const std::shared_ptr<JoinKeys>& keys : binding.join_keys) {
    std::string& names = lines["Join-key filters"];
    names += (names.empty() ? "" : ", ") + keys->column().name;
  }
  if (binding.planned_pruning) lines["Planned to read"] = *binding.planned_pruning;
  return lines;
}

Lines DescribeRun(duckdb::TableFunctionDynamicToStringInput& input) {
  auto& shared = input.global_state->Cast<SharedScan>();
  const std::scoped_lock lock(shared.mutex);
  const ScanCounts& counts = shared.counts;
  Lines lines;
  lines["Read"] = std::format("{}, {} of {} pages", shared.plan.counts().ToString(), counts.pages_read,
                              counts.pages_read + counts.pages_pruned);
  lines["Rows"] = std::format("{} tested, {} returned", counts.rows_tested, counts.rows_returned);
  return lines;
}

// The optimizer copies plans this way, and takes subplans that serialize alike to be the same.
void Serialize(duckdb::Serializer& serializer, duckdb::optional_ptr<duckdb::FunctionData> data,
               const duckdb::TableFunction& /*function*/) {
  const auto& binding = data->Cast<ScanBinding>();
  const duckdb::BoundAtClause at = binding.at_clause.value_or(duckdb::BoundAtClause("", duckdb::Value()));
  serializer.WriteProperty(100, "database", binding.entry.ParentSchema().name);
  serializer.WriteProperty(101, "table", binding.entry.name);
  serializer.WriteProperty(102, "unit", at.Unit());
  serializer.WriteProperty(103, "at", at.GetValue());
}

unique_ptr<duckdb::FunctionData> Deserialize(duckdb::Deserializer& deserializer,
                                             duckdb::TableFunction& /*function*/) {
  auto& context = deserializer.Get<ClientContext&>();
  const auto database = deserializer.ReadProperty<std::string>(100, "database");
  const auto table = deserializer.ReadProperty<std::string>(101, "table");
  const auto unit = deserializer.ReadProperty<std::string>(102, "unit");
  duckdb::BoundAtClause at(unit, deserializer.ReadProperty<duckdb::Value>(103, "at"));
  unique_ptr<duckdb::FunctionData> data;
  duckdb::Catalog::GetEntry<duckdb::TableCatalogEntry>(context, kCatalogName, database, table)
      .GetScanFunction(context, data,
                       {duckdb::CatalogType::TABLE_ENTRY, table, unit.empty() ? nullptr : &at,
                        duckdb::QueryErrorContext()});
  return data;
}

}  // namespace

void PlanPruning(ClientContext& context, ScanBinding& binding,
                 const duckdb::TableFilterSet& filters_by_position) {
  const Schema& schema = binding.table->definition().schema;
  std::vector<Predicate> predicates;
  for (const auto& [position, filter] : filters_by_position.filters) {
    AddFilter(predicates, context, schema.columns[position], *filter);
  }
  binding.planned_pruning =
      OrThrow(TableScan::Plan(*binding.table, binding.partitions, predicates)).counts().ToString();
}

duckdb::TableFunction ScanFunction() {
  duckdb::TableFunction function(
      kScanFunctionName, {},
      [](ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& chunk) {
        input.local_state->Cast<ThreadScan>().Fill(context, input.global_state->Cast<SharedScan>(), chunk);
      });
  function.init_global = BeginScan;
  function.init_local = BeginThread;
  function.projection_pushdown = true;
  function.filter_pushdown = true;
  function.filter_prune = true;
  // The scan evaluates expressions on values that no surviving row holds, where they must not fail.
  function.pushdown_expression = [](ClientContext& /*context*/, const duckdb::LogicalGet& /*get*/,
                                    duckdb::Expression& expression) { return !expression.CanThrow(); };
  // Lets DuckDB keep the stored order while threads run.
  function.get_partition_data = [](ClientContext& /*context*/,
                                   duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<ThreadScan>().morsel());
  };
  function.get_bind_info = [](duckdb::optional_ptr<duckdb::FunctionData> data) {
    return duckdb::BindInfo(data->Cast<ScanBinding>().entry);
  };
  function.to_string = DescribePlan;
  function.dynamic_to_string = DescribeRun;
  function.serialize = Serialize;
  function.deserialize = Deserialize;
  AddStatistics(function);
  return function;
}

}  // namespace lechwe
