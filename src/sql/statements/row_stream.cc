// DuckDB's own streaming results copy each chunk, stop its threads while the caller reads, and can report a
// worker's error as an interrupt. So the plan ends in an operator of ours, which fills our columns on the
// workers and queues them for the calling thread.
#include "sql/statements/row_stream.h"

#include <duckdb/execution/operator/helper/physical_result_collector.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/main/prepared_statement_data.hpp>
#include <map>
#include <thread>

#include "sql/statements/duck_rows.h"

namespace lechwe {
namespace {

// A thread passes its rows on once it has this many, or this many bytes.
constexpr size_t kBatchRows = 8192;
constexpr size_t kBatchBytes = size_t{4} << 20;
// Room for each thread to finish a unit of the scan while it waits for its turn.
constexpr size_t kMaxQueueBytes = size_t{64} << 20;
// DuckDB does not count the queue, so under a low limit it is kept to a small share.
constexpr size_t kQueueShareOfMemory = 16;

// Puts the threads' rows back in order. DuckDB numbers the units of a scan, and tells each thread the lowest
// number that is still being worked on. Where order does not matter, every unit is number 0.
class RowQueue {
 public:
  explicit RowQueue(size_t query_bytes)
      : room_(std::min(kMaxQueueBytes, query_bytes / kQueueShareOfMemory)) {}

  // False if the queue is full: the task is then woken when that may have changed.
  bool Admit(size_t unit, const duckdb::InterruptState& task) {
    const auto lock = tasks_.Lock();
    // Later units cannot crowd out the one that the reader needs next.
    if ((unit <= lowest_unit_ ? ready_bytes_.load() : early_bytes_) < room_) return true;
    tasks_.BlockTask(lock, task);
    return false;
  }

  void Push(size_t unit, RowBatch rows) {
    const auto lock = tasks_.Lock();
    if (unit <= lowest_unit_) {
      MakeReady(std::move(rows));
    } else {
      early_bytes_ += MemoryBytes(rows);
      early_.emplace(unit, std::move(rows));
    }
  }

  // No rows will come for units below `unit`.
  void Advance(size_t unit) {
    const auto lock = tasks_.Lock();
    if (unit <= lowest_unit_) return;
    lowest_unit_ = unit;
    for (; !early_.empty() && early_.begin()->first <= unit; early_.erase(early_.begin())) {
      early_bytes_ -= MemoryBytes(early_.begin()->second);
      MakeReady(std::move(early_.begin()->second));
    }
    tasks_.UnblockTasks(lock);
  }

  std::vector<RowBatch> TakeReady() {
    if (ready_bytes_ == 0) return {};
    const auto lock = tasks_.Lock();
    ready_bytes_ = 0;
    tasks_.UnblockTasks(lock);
    return std::exchange(ready_, {});
  }

 private:
  void MakeReady(RowBatch rows) {
    ready_bytes_ += MemoryBytes(rows);
    ready_.push_back(std::move(rows));
  }

  const size_t room_;                      // In bytes, for the ready rows, and again for the early ones.
  duckdb::StateWithBlockableTasks tasks_;  // Its lock guards every change below.
  size_t lowest_unit_ = 0;
  std::vector<RowBatch> ready_;
  std::atomic<size_t> ready_bytes_ = 0;
  std::multimap<size_t, RowBatch> early_;
  size_t early_bytes_ = 0;
};

struct ThreadRows : duckdb::LocalSinkState {
  size_t unit = 0;
  RowBatch rows;     // No columns until there are rows.
  size_t taken = 0;  // Rows of the chunk at hand, which DuckDB offers again after a wait.
};

// Where the rows from `begin` on should be cut, so that a chunk of long values is never copied whole.
size_t EndOfPiece(duckdb::DataChunk& chunk, size_t begin) {
  size_t end = chunk.size();
  for (duckdb::Vector& column : chunk.data) {
    if (column.GetType().InternalType() != duckdb::PhysicalType::VARCHAR) continue;
    duckdb::UnifiedVectorFormat values;
    column.ToUnifiedFormat(chunk.size(), values);
    const auto* strings = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(values);
    size_t row = begin;
    for (size_t bytes = 0; row < end && bytes < kBatchBytes; ++row) {
      const size_t index = values.sel->get_index(row);
      if (values.validity.RowIsValid(index)) bytes += strings[index].GetSize();
    }
    end = row;
  }
  return end;
}

class RowCollector : public duckdb::PhysicalResultCollector {
 public:
  RowCollector(duckdb::PhysicalPlan& physical_plan, duckdb::PreparedStatementData& data,
               duckdb::ClientContext& context, RowQueue& queue)
      : PhysicalResultCollector(physical_plan, data),
        queue_(queue),
        columns_(ToResultColumns(names, types)),
        ordered_(duckdb::PhysicalPlanGenerator::PreserveInsertionOrder(context, plan)),
        numbered_(ordered_ && duckdb::PhysicalPlanGenerator::UseBatchIndex(context, plan)) {}

  bool ParallelSink() const override { return !ordered_ || numbered_; }
  bool SinkOrderDependent() const override { return true; }
  duckdb::OperatorPartitionInfo RequiredPartitionInfo() const override {
    return duckdb::OperatorPartitionInfo(numbered_);
  }

  duckdb::unique_ptr<duckdb::LocalSinkState> GetLocalSinkState(
      duckdb::ExecutionContext& /*context*/) const override {
    return duckdb::make_uniq<ThreadRows>();
  }

  duckdb::SinkResultType Sink(duckdb::ExecutionContext& context, duckdb::DataChunk& chunk,
                              duckdb::OperatorSinkInput& input) const override {
    auto& thread = input.local_state.Cast<ThreadRows>();
    while (thread.taken < chunk.size()) {
      if (thread.rows.empty()) {
        Advance(thread);
        if (numbered_) thread.unit = thread.partition_info.batch_index.GetIndex();
        if (!queue_.Admit(thread.unit, input.interrupt_state)) return duckdb::SinkResultType::BLOCKED;
        for (const ResultColumn& column : columns_) thread.rows.emplace_back(column.type.layout());
      }
      const size_t begin = std::exchange(thread.taken, EndOfPiece(chunk, thread.taken));
      for (size_t index = 0; index < columns_.size(); ++index) {
        duckdb::Vector piece(chunk.data[index], begin, thread.taken);
        AppendVector(context.client, piece, thread.taken - begin, columns_[index].type, thread.rows[index]);
      }
      if (thread.rows.front().size() >= kBatchRows || MemoryBytes(thread.rows) >= kBatchBytes) Flush(thread);
    }
    thread.taken = 0;
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }

  duckdb::SinkNextBatchType NextBatch(duckdb::ExecutionContext& /*context*/,
                                      duckdb::OperatorSinkNextBatchInput& input) const override {
    Flush(input.local_state.Cast<ThreadRows>());
    return duckdb::SinkNextBatchType::READY;
  }

  duckdb::SinkCombineResultType Combine(duckdb::ExecutionContext& /*context*/,
                                        duckdb::OperatorSinkCombineInput& input) const override {
    Flush(input.local_state.Cast<ThreadRows>());
    return duckdb::SinkCombineResultType::FINISHED;
  }

  // The rows have gone through the queue.
  duckdb::unique_ptr<duckdb::QueryResult> GetResult(duckdb::GlobalSinkState& /*state*/) const override {
    auto no_rows = duckdb::make_uniq<duckdb::ColumnDataCollection>(duckdb::Allocator::DefaultAllocator());
    return duckdb::make_uniq<duckdb::MaterializedQueryResult>(statement_type, properties,
                                                              duckdb::vector<std::string>(),
                                                              std::move(no_rows), duckdb::ClientProperties());
  }

 private:
  void Advance(const ThreadRows& thread) const {
    if (numbered_) queue_.Advance(thread.partition_info.min_batch_index.GetIndex());
  }

  void Flush(ThreadRows& thread) const {
    if (!thread.rows.empty()) queue_.Push(thread.unit, std::exchange(thread.rows, {}));
    Advance(thread);
  }

  RowQueue& queue_;
  const std::vector<ResultColumn> columns_;
  const bool ordered_;
  const bool numbered_;
};

// Sets the operator that ends this context's plans, for as long as it lives, and ends the running query then.
class CollectorScope {
 public:
  CollectorScope(duckdb::ClientContext& context, duckdb::get_result_collector_t make) : context_(context) {
    context.config.get_result_collector = std::move(make);
  }
  CollectorScope(const CollectorScope&) = delete;
  CollectorScope& operator=(const CollectorScope&) = delete;
  ~CollectorScope() {
    context_.Interrupt();
    context_.CancelTransaction();
    context_.config.get_result_collector = nullptr;
  }

 private:
  duckdb::ClientContext& context_;
};

Status Drain(RowQueue& queue, const std::atomic<bool>& cancelled, ResultSink& sink) {
  for (const RowBatch& rows : queue.TakeReady()) {
    if (cancelled) throw duckdb::InterruptException();
    TRY(sink.Write(rows));
  }
  return {};
}

}  // namespace

Status StreamRows(duckdb::ClientContext& context, duckdb::unique_ptr<duckdb::SQLStatement> statement,
                  const std::atomic<bool>& cancelled, ResultSink& sink) {
  using duckdb::PendingExecutionResult;
  RowQueue queue(duckdb::DBConfig::GetConfig(context).options.maximum_memory);
  const CollectorScope scope(context, [&](auto& /*context*/, duckdb::PreparedStatementData& data) -> auto& {
    return data.physical_plan->Make<RowCollector>(data, context, queue);
  });
  const auto query = context.PendingQuery(std::move(statement), /*allow_streaming=*/false);
  if (query->HasError()) query->ThrowError();
  TRY(sink.Begin(ToResultColumns(query->names, query->types)));

  PendingExecutionResult state{};
  do {
    if (cancelled) throw duckdb::InterruptException();
    state = query->ExecuteTask();
    if (state == PendingExecutionResult::EXECUTION_ERROR) query->ThrowError();
    if (state == PendingExecutionResult::NO_TASKS_AVAILABLE || state == PendingExecutionResult::BLOCKED) {
      // Other threads have the rest of the work. Sleeping would add to the time of short queries.
      std::this_thread::yield();
    }
    TRY(Drain(queue, cancelled, sink));
  } while (state != PendingExecutionResult::EXECUTION_FINISHED);

  if (const auto result = query->Execute(); result->HasError()) result->ThrowError();
  queue.Advance(SIZE_MAX);
  return Drain(queue, cancelled, sink);
}

void InspectPlan(duckdb::ClientContext& context, duckdb::unique_ptr<duckdb::SQLStatement> statement,
                 const std::function<void(duckdb::PreparedStatementData&)>& inspect) {
  bool inspected = false;
  // DuckDB asks for a collector when the plan is whole and nothing has run: the moment to read it and stop.
  const CollectorScope scope(context, [&](auto& /*context*/, auto& data) -> duckdb::PhysicalOperator& {
    inspect(data);
    inspected = true;
    throw duckdb::InterruptException();
  });
  const auto stopped = context.PendingQuery(std::move(statement), /*allow_streaming=*/false);
  if (!inspected) stopped->ThrowError();
}

}  // namespace lechwe
