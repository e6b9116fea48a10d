#include "sql/bridge/pushdown.h"

#include <duckdb/execution/operator/join/join_filter_pushdown.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>
#include <duckdb/planner/operator/logical_top_n.hpp>

#include "sql/bridge/duck_types.h"
#include "sql/bridge/key_collector.h"
#include "sql/bridge/scan.h"
#include "sql/bridge/vectors.h"
#include "tablet/opening.h"

namespace lechwe {
namespace {

using duckdb::ColumnBinding;
using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using duckdb::unique_ptr;

// Keys are not worth keeping once they are this large a share of the rows that they would filter.
constexpr size_t kRowsPerKey = 2;
constexpr size_t kMinKeyLimit = 1024;
constexpr size_t kMaxKeyLimit = 32 << 20;

ScanBinding* BindingOf(LogicalOperator& op) {
  if (op.type != LogicalOperatorType::LOGICAL_GET) return nullptr;
  auto& get = op.Cast<duckdb::LogicalGet>();
  return get.function.name == kScanFunctionName ? &get.bind_data->Cast<ScanBinding>() : nullptr;
}

// DuckDB shrinks values around large joins and aggregates with pairs of functions that undo each other.
bool IsRecoding(const Expression& expression) {
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return false;
  const std::string& name = expression.Cast<duckdb::BoundFunctionExpression>().function.name;
  return name.starts_with("__internal_compress_") || name.starts_with("__internal_decompress_");
}

bool IsSignedInteger(const duckdb::LogicalType& type) { return type.IsIntegral() && type.IsSigned(); }

// The column whose values an expression has, though perhaps in another form.
std::optional<ColumnBinding> ColumnBehind(const Expression& expression) {
  if (IsRecoding(expression)) {
    return ColumnBehind(*expression.Cast<duckdb::BoundFunctionExpression>().children[0]);
  }
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
    const Expression& child = *expression.Cast<duckdb::BoundCastExpression>().child;
    const bool widens = IsSignedInteger(child.return_type) && IsSignedInteger(expression.return_type) &&
                        GetTypeIdSize(child.return_type.InternalType()) <=
                            GetTypeIdSize(expression.return_type.InternalType());
    return widens ? ColumnBehind(child) : std::nullopt;
  }
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) return std::nullopt;
  return expression.Cast<duckdb::BoundColumnRefExpression>().binding;
}

struct ScannedColumn {
  ScanBinding* scan;
  const ColumnSchema* column;
  bool may_add_nulls = false;  // An outer join on the way pads the partners of a dropped row.
};

bool PadsChild(const LogicalOperator& op, size_t child) {
  using duckdb::JoinType;
  if (op.type != LogicalOperatorType::LOGICAL_COMPARISON_JOIN &&
      op.type != LogicalOperatorType::LOGICAL_DELIM_JOIN)
    return false;
  const JoinType type = op.Cast<duckdb::LogicalJoin>().join_type;
  return type == JoinType::OUTER ||
         (child == 0 ? type == JoinType::RIGHT : type == JoinType::LEFT || type == JoinType::SINGLE);
}

// Finds the scans that a column of `op` comes from, along paths on which dropping a row early can only remove
// output rows with its value, or add rows with NULL there. So not through a limit or a window.
void TraceToScans(LogicalOperator& op, ColumnBinding column, std::vector<ScannedColumn>& found) {
  const auto follow = [&](const Expression& expression) {
    if (const std::optional<ColumnBinding> source = ColumnBehind(expression)) {
      TraceToScans(*op.children[0], *source, found);
    }
  };
  switch (op.type) {
    case LogicalOperatorType::LOGICAL_GET:
      if (const auto& get = op.Cast<duckdb::LogicalGet>();
          get.table_index == column.table_index && !get.extra_info.sample_options) {
        if (ScanBinding* scan = BindingOf(op)) {
          const size_t position = get.GetColumnIds()[column.column_index].GetPrimaryIndex();
          found.push_back({scan, &scan->table->definition().schema.columns.at(position)});
        }
      }
      return;
    case LogicalOperatorType::LOGICAL_PROJECTION:
      if (op.Cast<duckdb::LogicalProjection>().table_index == column.table_index) {
        follow(*op.expressions[column.column_index]);
      }
      return;
    case LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY:
      if (const auto& aggregate = op.Cast<duckdb::LogicalAggregate>();
          aggregate.group_index == column.table_index && aggregate.grouping_sets.size() <= 1) {
        follow(*aggregate.groups[column.column_index]);
      }
      return;
    case LogicalOperatorType::LOGICAL_UNION:
      if (op.Cast<duckdb::LogicalSetOperation>().table_index != column.table_index) return;
      for (const auto& child : op.children) {
        TraceToScans(*child, child->GetColumnBindings()[column.column_index], found);
      }
      return;
    case LogicalOperatorType::LOGICAL_FILTER:
    case LogicalOperatorType::LOGICAL_ORDER_BY:
    case LogicalOperatorType::LOGICAL_COMPARISON_JOIN:
    case LogicalOperatorType::LOGICAL_DELIM_JOIN:
    case LogicalOperatorType::LOGICAL_CROSS_PRODUCT:
    case LogicalOperatorType::LOGICAL_EXTENSION_OPERATOR:
      for (size_t child = 0; child < op.children.size(); ++child) {
        const size_t known = found.size();
        TraceToScans(*op.children[child], column, found);
        for (ScannedColumn& target : std::span(found).subspan(known)) {
          target.may_add_nulls |= PadsChild(op, child);
        }
      }
      return;
    default: return;
  }
}

std::vector<ScannedColumn> ScansBehind(LogicalOperator& op, const Expression& expression) {
  std::vector<ScannedColumn> found;
  if (const std::optional<ColumnBinding> column = ColumnBehind(expression)) TraceToScans(op, *column, found);
  return found;
}

// Whether equal keys of this type and of the column are the same number, or the same bytes.
bool IsComparable(const duckdb::LogicalType& key, const Type& column) {
  return CanCollectKeys(key) && (key == ToDuckType(column) || (IsSignedInteger(key) && column.is_integer()));
}

void PushKeys(unique_ptr<LogicalOperator>& build, const Expression& build_key, const ScannedColumn& target) {
  // Keys that the join sees shrunk are collected just before that.
  if (build->type == LogicalOperatorType::LOGICAL_EXTENSION_OPERATOR) {
    return PushKeys(build->children[0], build_key, target);
  }
  if (build->type == LogicalOperatorType::LOGICAL_PROJECTION &&
      build_key.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF) {
    const Expression& source =
        *build->expressions[build_key.Cast<duckdb::BoundColumnRefExpression>().binding.column_index];
    if (IsRecoding(source) && source.return_type.IsUnsigned()) {
      return PushKeys(build->children[0], *source.Cast<duckdb::BoundFunctionExpression>().children[0],
                      target);
    }
  }
  if (build_key.IsVolatile() || !IsComparable(build_key.return_type, target.column->type)) return;
  const size_t rows = OrThrow(target.scan->table->Summarize())->rows;
  const auto& keys = target.scan->join_keys.emplace_back(std::make_shared<JoinKeys>(*target.column));
  CollectKeys(build, build_key.Copy(), keys, std::clamp(rows / kRowsPerKey, kMinKeyLimit, kMaxKeyLimit));
}

void PushJoinKeys(duckdb::LogicalComparisonJoin& join) {
  using duckdb::JoinType;
  // The joins that drop a probe row with no match.
  if (!std::ranges::contains(std::array{JoinType::INNER, JoinType::SEMI, JoinType::RIGHT,
                                        JoinType::RIGHT_SEMI, JoinType::RIGHT_ANTI},
                             join.join_type)) {
    return;
  }
  for (const duckdb::JoinCondition& condition : join.conditions) {
    if (condition.comparison != duckdb::ExpressionType::COMPARE_EQUAL) continue;
    for (const ScannedColumn& target : ScansBehind(*join.children[0], *condition.left)) {
      PushKeys(join.children[1], *condition.right, target);
    }
  }
}

// DuckDB's own join filters stay only for inequalities, which ours do not cover, and only on paths that are
// safe: it also pushes them below limits, which changes the answer.
void TrimDuckFilters(duckdb::LogicalComparisonJoin& join) {
  if (!join.filter_pushdown) return;
  bool has_inequality = false;
  bool is_safe = true;
  for (const size_t index : join.filter_pushdown->join_condition) {
    const duckdb::JoinCondition& condition = join.conditions[index];
    has_inequality = has_inequality || condition.comparison != duckdb::ExpressionType::COMPARE_EQUAL;
    is_safe = is_safe && ScansBehind(*join.children[0], *condition.left).size() ==
                             join.filter_pushdown->probe_info.size();
  }
  if (!has_inequality || !is_safe) join.filter_pushdown->probe_info.clear();
}

// DuckDB's own use of this bound is dropped: it reaches below limits and outer joins, which changes the
// answer.
void PushTopBound(duckdb::LogicalTopN& top) {
  if (!top.dynamic_filter) return;
  const duckdb::BoundOrderByNode& order = top.orders.front();
  bool is_used = false;
  for (const ScannedColumn& target : ScansBehind(*top.children[0], *order.expression)) {
    if (target.may_add_nulls || order.expression->return_type != ToDuckType(target.column->type)) continue;
    target.scan->top_bound = {target.column->id, order.type == duckdb::OrderType::DESCENDING,
                              order.null_order == duckdb::OrderByNullType::NULLS_FIRST, top.dynamic_filter};
    is_used = true;
  }
  if (!is_used) top.dynamic_filter = nullptr;
}

struct Place {
  bool is_explained = false;
  bool is_repeated = false;  // Under a recursive query, whose joins run many times.
};

void Visit(duckdb::ClientContext& context, LogicalOperator& op, Place place) {
  place.is_explained = place.is_explained || op.type == LogicalOperatorType::LOGICAL_EXPLAIN;
  place.is_repeated = place.is_repeated || op.type == LogicalOperatorType::LOGICAL_RECURSIVE_CTE;
  for (const auto& child : op.children) Visit(context, *child, place);
  if (op.type == LogicalOperatorType::LOGICAL_COMPARISON_JOIN) {
    TrimDuckFilters(op.Cast<duckdb::LogicalComparisonJoin>());
    if (!place.is_repeated) PushJoinKeys(op.Cast<duckdb::LogicalComparisonJoin>());
  } else if (op.type == LogicalOperatorType::LOGICAL_TOP_N && !place.is_repeated) {
    PushTopBound(op.Cast<duckdb::LogicalTopN>());
  } else if (ScanBinding* scan = BindingOf(op); scan != nullptr && place.is_explained) {
    PlanPruning(context, *scan, op.Cast<duckdb::LogicalGet>().table_filters);
  }
}

void ListTablets(LogicalOperator& op, std::vector<const TabletState*>& tablets) {
  for (const auto& child : op.children) ListTablets(*child, tablets);
  const ScanBinding* scan = BindingOf(op);
  if (scan == nullptr || scan->table->folder()->volume().store.remote() == nullptr) return;
  for (const auto& tablet : scan->table->tablets()) tablets.push_back(tablet.get());
}

// The optimizer would ask for one table's statistics after another's, and wait for a bucket each time.
void OpenTables(duckdb::OptimizerExtensionInput& /*input*/, unique_ptr<LogicalOperator>& plan) {
  std::vector<const TabletState*> tablets;
  ListTablets(*plan, tablets);
  OrThrow(OpenTogether(tablets, Opening::kFooters));
}

}  // namespace

void RegisterPushdown(duckdb::DBConfig& config) {
  duckdb::OptimizerExtension extension;
  extension.pre_optimize_function = OpenTables;
  extension.optimize_function = [](duckdb::OptimizerExtensionInput& input,
                                   unique_ptr<LogicalOperator>& plan) { Visit(input.context, *plan, {}); };
  duckdb::OptimizerExtension::Register(config, std::move(extension));
}

}  // namespace lechwe
