#include "sql/bridge/key_collector.h"

#include <atomic>
#include <deque>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/planner/operator/logical_extension_operator.hpp>

namespace lechwe {
namespace {

using duckdb::PhysicalType;
using duckdb::unique_ptr;

// What one thread has seen. Strings are kept as their hashes.
struct Seen {
  std::vector<int64_t> keys;
  int64_t min = INT64_MAX;
  int64_t max = INT64_MIN;
};

class PhysicalKeyCollector final : public duckdb::PhysicalOperator {
 public:
  PhysicalKeyCollector(duckdb::PhysicalPlan& plan, PhysicalOperator& child,
                       unique_ptr<duckdb::Expression> key, std::shared_ptr<JoinKeys> target, size_t max_keys)
      : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, child.types,
                         child.estimated_cardinality),
        key_(std::move(key)),
        target_(std::move(target)),
        max_keys_(max_keys) {
    children.push_back(child);
    if (is_text()) return;
    // The join may compare in a wider type than the column's; keys beyond its range match nothing.
    const auto [least, greatest] = target_->column().type.Limits();
    least_ = static_cast<int64_t>(std::max<Int128>(least, INT64_MIN));
    greatest_ = static_cast<int64_t>(std::min<Int128>(greatest, INT64_MAX));
  }

  std::string GetName() const override { return "COLLECT_JOIN_KEYS"; }
  duckdb::InsertionOrderPreservingMap<std::string> ParamsToString() const override {
    duckdb::InsertionOrderPreservingMap<std::string> lines;
    lines["For"] = target_->column().name;
    return lines;
  }
  bool ParallelOperator() const override { return true; }
  bool RequiresOperatorFinalize() const override { return true; }

  unique_ptr<duckdb::GlobalOperatorState> GetGlobalOperatorState(
      duckdb::ClientContext& /*context*/) const override {
    return duckdb::make_uniq<Shared>();
  }
  unique_ptr<duckdb::OperatorState> GetOperatorState(duckdb::ExecutionContext& context) const override {
    return duckdb::make_uniq<Local>(context.client, *key_);
  }

  duckdb::OperatorResultType Execute(duckdb::ExecutionContext& /*context*/, duckdb::DataChunk& input,
                                     duckdb::DataChunk& output, duckdb::GlobalOperatorState& shared_state,
                                     duckdb::OperatorState& local_state) const override {
    auto& shared = shared_state.Cast<Shared>();
    auto& local = local_state.Cast<Local>();
    if (local.seen == nullptr) {
      const std::scoped_lock lock(shared.mutex);
      local.seen = &shared.seen.emplace_back();
    }
    local.keys.Reset();
    local.executor.Execute(input, local.keys);
    shared.rows += input.size();
    if (shared.rows > max_keys_) local.seen->keys.clear();
    switch (key_->return_type.InternalType()) {
      case PhysicalType::INT8: Add<int8_t>(local.keys, *local.seen); break;
      case PhysicalType::INT16: Add<int16_t>(local.keys, *local.seen); break;
      case PhysicalType::INT32: Add<int32_t>(local.keys, *local.seen); break;
      case PhysicalType::INT64: Add<int64_t>(local.keys, *local.seen); break;
      default: Add<duckdb::string_t>(local.keys, *local.seen); break;
    }
    output.Reference(input);
    return duckdb::OperatorResultType::NEED_MORE_INPUT;
  }

  duckdb::OperatorFinalResultType OperatorFinalize(duckdb::Pipeline& /*pipeline*/, duckdb::Event& /*event*/,
                                                   duckdb::ClientContext& /*context*/,
                                                   duckdb::OperatorFinalizeInput& input) const override {
    auto& shared = input.global_state.Cast<Shared>();
    std::vector<std::vector<int64_t>> keys;
    Seen all;
    for (Seen& seen : shared.seen) {
      keys.push_back(std::move(seen.keys));
      all.min = std::min(all.min, seen.min);
      all.max = std::max(all.max, seen.max);
    }
    const ColumnId column = target_->column().id;
    Predicate predicate = Predicate::IsNotNull(column);
    if (shared.rows <= max_keys_) {
      predicate = is_text() ? Predicate::AmongHashes(column, keys) : Predicate::AmongKeys(column, keys);
    } else if (!is_text()) {
      predicate = Predicate::Range(column, {Int128{all.min}}, {Int128{all.max}});
    }
    predicate.set_hint(true);
    target_->Publish(std::move(predicate));
    return duckdb::OperatorFinalResultType::FINISHED;
  }

 private:
  struct Shared final : duckdb::GlobalOperatorState {
    std::atomic<size_t> rows = 0;
    std::mutex mutex;  // Guards the deque, not what is in it.
    std::deque<Seen> seen;
  };
  struct Local final : duckdb::OperatorState {
    Local(duckdb::ClientContext& context, const duckdb::Expression& key) : executor(context, key) {
      keys.Initialize(context, {key.return_type});
    }
    duckdb::ExpressionExecutor executor;
    duckdb::DataChunk keys;
    Seen* seen = nullptr;
  };

  bool is_text() const { return key_->return_type.InternalType() == PhysicalType::VARCHAR; }

  template <class T>
  void Add(duckdb::DataChunk& chunk, Seen& seen) const {
    duckdb::UnifiedVectorFormat format;
    chunk.data[0].ToUnifiedFormat(chunk.size(), format);
    const T* values = duckdb::UnifiedVectorFormat::GetData<T>(format);
    for (size_t row = 0; row < chunk.size(); ++row) {
      const size_t index = format.sel->get_index(row);
      if (!format.validity.RowIsValid(index)) continue;
      if constexpr (std::is_integral_v<T>) {
        const int64_t key = values[index];  // NOLINT(bugprone-signed-char-misuse)
        if (key < least_ || key > greatest_) continue;
        seen.keys.push_back(key);
        seen.min = std::min(seen.min, key);
        seen.max = std::max(seen.max, key);
      } else {
        seen.keys.push_back(
            static_cast<int64_t>(Hash(std::string_view(values[index].GetData(), values[index].GetSize()))));
      }
    }
  }

  unique_ptr<duckdb::Expression> key_;
  std::shared_ptr<JoinKeys> target_;
  size_t max_keys_;
  int64_t least_ = 0;
  int64_t greatest_ = 0;
};

class LogicalKeyCollector final : public duckdb::LogicalExtensionOperator {
 public:
  LogicalKeyCollector(std::shared_ptr<JoinKeys> target, size_t max_keys)
      : target_(std::move(target)), max_keys_(max_keys) {}

  std::string GetName() const override { return "COLLECT_JOIN_KEYS"; }
  bool SupportSerialization() const override { return false; }
  duckdb::vector<duckdb::ColumnBinding> GetColumnBindings() override {
    return children[0]->GetColumnBindings();
  }

  duckdb::PhysicalOperator& CreatePlan(duckdb::ClientContext& /*context*/,
                                       duckdb::PhysicalPlanGenerator& planner) override {
    return planner.Make<PhysicalKeyCollector>(planner.CreatePlan(*children[0]), std::move(expressions[0]),
                                              target_, max_keys_);
  }

 protected:
  void ResolveTypes() override { types = children[0]->types; }

 private:
  std::shared_ptr<JoinKeys> target_;
  size_t max_keys_;
};

}  // namespace

bool CanCollectKeys(const duckdb::LogicalType& type) {
  constexpr std::array kTypes = {PhysicalType::INT8, PhysicalType::INT16, PhysicalType::INT32,
                                 PhysicalType::INT64, PhysicalType::VARCHAR};
  return std::ranges::contains(kTypes, type.InternalType());
}

void CollectKeys(unique_ptr<duckdb::LogicalOperator>& rows, unique_ptr<duckdb::Expression> key,
                 std::shared_ptr<JoinKeys> target, size_t max_keys) {
  auto collector = duckdb::make_uniq<LogicalKeyCollector>(std::move(target), max_keys);
  if (rows->has_estimated_cardinality) collector->SetEstimatedCardinality(rows->estimated_cardinality);
  collector->expressions.push_back(std::move(key));
  collector->children.push_back(std::move(rows));
  rows = std::move(collector);
}

}  // namespace lechwe
