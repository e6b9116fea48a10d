#include "api/scan_options.h"

#include <algorithm>

#include "api/heading.h"
#include "api/operand.h"
#include "engine/key_order.h"

namespace lechwe::api {
namespace {

using v1::Comparison;

Result<const ColumnSchema*> FindColumn(const TableDefinition& table, std::string_view name) {
  if (const std::optional<size_t> position = table.schema.Find(name)) return &table.schema.columns[*position];
  return NoSuchColumn(table.name, name);
}

Predicate NotEqual(ColumnId column, const Value& value) {
  return Predicate::Callback(
      column,
      [equal = Predicate::In(column, {value})](const Column& values, uint64_t* verdicts) {
        equal.Test(values, verdicts);
        FillBits(values.size(), verdicts, [verdicts](size_t row) { return !TestBit(verdicts, row); });
      },
      /*matches_null=*/false);
}

Predicate Compare(ColumnId column, Comparison comparison, const Operand& operand) {
  const auto& [value, side] = operand;
  if (IsNull(value)) return Predicate::In(column, {});
  switch (comparison) {
    case Comparison::kLess: return Predicate::Range(column, {}, {value, side > 0});
    case Comparison::kLessOrEqual: return Predicate::Range(column, {}, {value, side >= 0});
    case Comparison::kGreater: return Predicate::Range(column, {value, side < 0}, {});
    case Comparison::kGreaterOrEqual: return Predicate::Range(column, {value, side <= 0}, {});
    default: return side == 0 ? NotEqual(column, value) : Predicate::IsNotNull(column);
  }
}

Result<Predicate> ToPredicate(const v1::Condition& condition, const TableDefinition& table) {
  const ColumnSchema& column = *TRY(FindColumn(table, condition.column));
  const Comparison comparison = condition.comparison;
  const size_t wanted = comparison == Comparison::kIsNull || comparison == Comparison::kIsNotNull ? 0 : 1;
  if (comparison != Comparison::kIn && condition.values.size() != wanted) {
    return Fail(ErrorKind::kInvalid, "The condition on column '{}' takes {}, not {}", column.name,
                wanted == 0 ? "no value" : "one value", condition.values.size());
  }
  if (comparison == Comparison::kIsNull) return Predicate::IsNull(column.id);
  if (comparison == Comparison::kIsNotNull) return Predicate::IsNotNull(column.id);
  if (comparison != Comparison::kEqual && comparison != Comparison::kIn) {
    return Compare(column.id, comparison, TRY(ToOperand(condition.values.front(), column)));
  }
  std::vector<Value> members;
  for (const v1::Value& given : condition.values) {
    Operand operand = TRY(ToOperand(given, column));
    if (operand.side == 0 && !IsNull(operand.value)) members.push_back(std::move(operand.value));
  }
  return Predicate::In(column.id, std::move(members));
}

// The place before the keys that start with the values, or past them. Where no key can, the two are one.
Result<KeyBound> ToKeyBound(const std::vector<v1::Value>& values, bool is_past,
                            const TableDefinition& table) {
  const std::vector<ColumnId>& key = ScanKey(table.schema);
  if (values.size() > key.size()) return WrongKeySize(table.name, key.size(), values.size());
  KeyBound bound;
  for (size_t part = 0; part < values.size(); ++part) {
    const ColumnSchema& column = table.schema.column(key[part]);
    Operand operand = TRY(ToOperand(values[part], column));
    if (IsNull(operand.value) && !column.nullable) return bound;
    bound.values.push_back(std::move(operand.value));
    if (operand.side != 0) return KeyBound{std::move(bound.values), operand.side > 0};
  }
  bound.is_past = is_past;
  return bound;
}

Result<KeyRange> ToKeyRange(const std::vector<v1::Value>& lower, const std::vector<v1::Value>& upper,
                            bool includes_upper, const TableDefinition& table) {
  return KeyRange{TRY(ToKeyBound(lower, /*is_past=*/false, table)),
                  TRY(ToKeyBound(upper, includes_upper || upper.empty(), table))};
}

}  // namespace

Result<ScanSpec> ToScanSpec(const v1::ScanOptions& options, const TableDefinition& table) {
  ScanSpec spec{.is_ordered = options.ordered, .limit = options.limit};
  if (options.ordered && ScanKey(table.schema).empty()) {
    return Fail(ErrorKind::kInvalid, "Table '{}' has no key to order by", table.name);
  }
  for (const std::string& name : options.columns) spec.columns.push_back(TRY(FindColumn(table, name))->id);
  if (options.columns.empty()) {
    for (const ColumnSchema& column : table.schema.columns) spec.columns.push_back(column.id);
  }
  for (const v1::Condition& condition : options.where) {
    const Predicate predicate = TRY(ToPredicate(condition, table));
    const auto absorbs = [&](Predicate& earlier) { return earlier.Absorb(predicate); };
    if (std::ranges::none_of(spec.predicates, absorbs)) spec.predicates.push_back(predicate);
  }
  if (!options.prefix.empty()) {
    spec.key_ranges.push_back(
        TRY(ToKeyRange(options.prefix, options.prefix, /*includes_upper=*/true, table)));
  }
  if (!options.lower.empty() || !options.upper.empty()) {
    spec.key_ranges.push_back(TRY(ToKeyRange(options.lower, options.upper, /*includes_upper=*/false, table)));
  }
  return spec;
}

}  // namespace lechwe::api
