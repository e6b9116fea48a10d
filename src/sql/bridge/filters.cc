#include "sql/bridge/filters.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <duckdb/planner/filter/in_filter.hpp>
#include <duckdb/planner/filter/optional_filter.hpp>

#include "sql/bridge/duck_types.h"
#include "sql/bridge/vectors.h"

namespace lechwe {
namespace {

using duckdb::ExpressionType;
using duckdb::TableFilter;
using duckdb::TableFilterType;

// Has DuckDB evaluate a condition on one column.
class ExpressionTest {
 public:
  ExpressionTest(duckdb::ClientContext& context, const duckdb::LogicalType& type, const TableFilter& filter)
      : expression_(filter.ToExpression(duckdb::BoundReferenceExpression(type, 0))),
        executor_(context, *expression_) {
    chunk_.Initialize(context, {type});
  }

  void operator()(const Column& values, uint64_t* verdicts) {
    std::fill_n(verdicts, WordsFor(values.size()), 0);
    for (size_t first = 0; first < values.size(); first += STANDARD_VECTOR_SIZE) {
      chunk_.Reset();
      chunk_.SetCardinality(std::min<size_t>(STANDARD_VECTOR_SIZE, values.size() - first));
      ShowRows(values, first, chunk_.size(), chunk_.data[0]);
      const size_t count = executor_.SelectExpression(chunk_, passing_);
      const bool passes_all = count == chunk_.size();  // The selection may then have been left unwritten.
      for (size_t i = 0; i < count; ++i) SetBit(verdicts, first + (passes_all ? i : passing_.get_index(i)));
    }
  }

 private:
  duckdb::unique_ptr<duckdb::Expression> expression_;
  duckdb::ExpressionExecutor executor_;
  duckdb::DataChunk chunk_;
  duckdb::SelectionVector passing_{STANDARD_VECTOR_SIZE};
};

Predicate FromExpression(duckdb::ClientContext& context, const ColumnSchema& column,
                         const TableFilter& filter) {
  auto test = std::make_shared<ExpressionTest>(context, ToDuckType(column.type), filter);
  Column null(column.type.layout());
  null.AppendNull();
  uint64_t matches_null = 0;
  if (column.nullable) (*test)(null, &matches_null);
  return Predicate::Callback(
      column.id, [test](const Column& values, uint64_t* verdicts) { (*test)(values, verdicts); },
      matches_null != 0);
}

std::optional<Predicate> FromComparison(ColumnId column, const duckdb::ConstantFilter& filter) {
  const Value value = FromDuckValue(filter.constant);
  switch (filter.comparison_type) {
    case ExpressionType::COMPARE_EQUAL: return Predicate::Range(column, {value}, {value});
    case ExpressionType::COMPARE_LESSTHAN: return Predicate::Range(column, {}, {value, false});
    case ExpressionType::COMPARE_LESSTHANOREQUALTO: return Predicate::Range(column, {}, {value});
    case ExpressionType::COMPARE_GREATERTHAN: return Predicate::Range(column, {value, false}, {});
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO: return Predicate::Range(column, {value}, {});
    default: return std::nullopt;
  }
}

// Adds the values that pass an IN, an equality or an OR of them. False if the filter is anything else.
bool ListValues(const TableFilter& filter, std::vector<Value>& values) {
  switch (filter.filter_type) {
    case TableFilterType::IN_FILTER:
      for (const duckdb::Value& value : filter.Cast<duckdb::InFilter>().values) {
        values.push_back(FromDuckValue(value));
      }
      return true;
    case TableFilterType::CONSTANT_COMPARISON:
      values.push_back(FromDuckValue(filter.Cast<duckdb::ConstantFilter>().constant));
      return filter.Cast<duckdb::ConstantFilter>().comparison_type == ExpressionType::COMPARE_EQUAL;
    case TableFilterType::CONJUNCTION_OR:
      return std::ranges::all_of(filter.Cast<duckdb::ConjunctionOrFilter>().child_filters,
                                 [&](const auto& child) { return ListValues(*child, values); });
    default: return false;
  }
}

bool HoldsTopBound(const TableFilter& filter) {
  if (filter.filter_type != TableFilterType::CONJUNCTION_OR) {
    return filter.filter_type == TableFilterType::DYNAMIC_FILTER;
  }
  return std::ranges::any_of(filter.Cast<duckdb::ConjunctionOrFilter>().child_filters,
                             [](const auto& child) { return HoldsTopBound(*child); });
}

}  // namespace

Predicate TopBound::Current() const {
  const std::scoped_lock lock(source->lock);
  const std::optional<Predicate> bound =
      source->initialized ? FromComparison(column, *source->filter) : std::nullopt;
  Predicate predicate = bound.value_or(Predicate::IsNotNull(column));
  predicate.set_matches_null(nulls_first || !bound);
  return predicate;
}

void AddPredicate(std::vector<Predicate>& predicates, const Predicate& predicate) {
  for (Predicate& other : predicates) {
    if (other.Absorb(predicate)) return;
  }
  predicates.push_back(predicate);
}

void AddFilter(std::vector<Predicate>& predicates, duckdb::ClientContext& context, const ColumnSchema& column,
               const TableFilter& filter, bool is_hint) {
  // Both are optional, and the pushdown pass has put its own in their place where that is safe.
  if (filter.filter_type == TableFilterType::BLOOM_FILTER || HoldsTopBound(filter)) return;
  std::optional<Predicate> predicate;
  switch (filter.filter_type) {
    case TableFilterType::CONJUNCTION_AND:
      for (const auto& child : filter.Cast<duckdb::ConjunctionAndFilter>().child_filters) {
        AddFilter(predicates, context, column, *child, is_hint);
      }
      return;
    case TableFilterType::OPTIONAL_FILTER:
      if (const auto& child = filter.Cast<duckdb::OptionalFilter>().child_filter) {
        AddFilter(predicates, context, column, *child, true);
      }
      return;
    case TableFilterType::CONSTANT_COMPARISON:
      predicate = FromComparison(column.id, filter.Cast<duckdb::ConstantFilter>());
      break;
    case TableFilterType::IS_NULL: predicate = Predicate::IsNull(column.id); break;
    case TableFilterType::IS_NOT_NULL: predicate = Predicate::IsNotNull(column.id); break;
    default: break;
  }
  if (std::vector<Value> values; !predicate && ListValues(filter, values)) {
    predicate = Predicate::In(column.id, std::move(values));
  }
  if (!predicate) predicate = FromExpression(context, column, filter);
  predicate->set_hint(is_hint);
  AddPredicate(predicates, *predicate);
}

}  // namespace lechwe
