#include "engine/complete_changes.h"

#include <algorithm>
#include <ranges>

#include "engine/row_defaults.h"
#include "schema/widening.h"

namespace lechwe {
namespace {

// A table that has taken the place of another has its own column ids.
std::optional<size_t> FindColumn(const TableDefinition& table, const TableDefinition& other,
                                 const ColumnSchema& column) {
  if (table.id != other.id) return table.schema.Find(column.name);
  const auto found = std::ranges::find(table.schema.columns, column.id, &ColumnSchema::id);
  if (found == table.schema.columns.end()) return std::nullopt;
  return found - table.schema.columns.begin();
}

Status Conform(const Table& table, RowChanges& changes) {
  const Schema& schema = table.definition().schema;
  RowChanges next{table.shared_definition(), std::move(changes.operations), schema.EmptyBatch()};
  next.omitted.resize(schema.columns.size());
  for (auto [column, values, omitted] :
       std::views::zip(changes.table->schema.columns, changes.rows, changes.omitted)) {
    if (values.size() == 0 || (!omitted.empty() && !std::ranges::contains(omitted, 0))) continue;
    const std::optional<size_t> position = FindColumn(table.definition(), *changes.table, column);
    if (!position || !CanWiden(column.type, schema.columns[*position].type)) {
      return Fail(ErrorKind::kInvalid, "Table '{}' no longer has a column '{}' of type {}", table.FullName(),
                  column.name, column.type.ToString());
    }
    next.rows[*position] = WidenColumn(column.type, schema.columns[*position].type, values);
    next.omitted[*position] = std::move(omitted);
  }
  changes = std::move(next);
  return {};
}

Value Placeholder(const Type& type) {
  return VisitLayout(type.layout(), []<class T>() { return MakeValue(T()); });
}

void Fill(const ColumnSchema& column, std::span<const uint8_t> omitted, int64_t now_micros, Random& random,
          Column& values) {
  const auto make = [&] {
    Value value = DefaultOf(column, now_micros, random);
    return IsNull(value) && !column.nullable ? Placeholder(column.type) : value;
  };
  Column filled(values.layout());
  Value value = make();
  for (uint32_t row = 0; row < omitted.size(); ++row) {
    if (omitted[row] == 0) {
      filled.AppendRows(values, {&row, 1});
      continue;
    }
    filled.AppendValue(value);
    if (column.default_kind == DefaultKind::kUuid) value = make();
  }
  values = std::move(filled);
}

}  // namespace

Result<std::optional<int64_t>> CompleteChanges(const Environment& environment, const Table& table,
                                               RowChanges& changes) {
  changes.omitted.resize(changes.rows.size());
  if (changes.table.get() != &table.definition()) TRY(Conform(table, changes));
  const Schema& schema = table.definition().schema;
  const std::vector<Operation>& operations = changes.operations;
  const bool has_deletes = std::ranges::any_of(operations, IsDelete);
  const int64_t now_micros = environment.clock.NowMicros();
  std::optional<int64_t> first_serial;
  for (auto [column, values, omitted] : std::views::zip(schema.columns, changes.rows, changes.omitted)) {
    const bool is_serial = column.default_kind == DefaultKind::kAutoIncrement;
    const bool skips_deletes = has_deletes && !std::ranges::contains(schema.key, column.id);
    if (values.size() == 0) {
      omitted.assign(operations.size(), 1);
    } else if (is_serial || skips_deletes) {
      omitted.resize(operations.size());
      for (size_t row = 0; row < operations.size(); ++row) {
        const bool asks_for_serial = is_serial && values.IsNull(row) && MayInsert(operations[row]);
        if (asks_for_serial || (skips_deletes && IsDelete(operations[row]))) omitted[row] = 1;
      }
    }
    if (!std::ranges::contains(omitted, 1)) omitted.clear();
    if (!omitted.empty()) Fill(column, omitted, now_micros, environment.random, values);
    if (!is_serial) continue;
    std::vector<uint32_t> wanting;
    for (uint32_t row = 0; row < omitted.size(); ++row) {
      if (omitted[row] != 0 && MayInsert(operations[row])) wanting.push_back(row);
    }
    first_serial = TRY(GiveSerials(table, wanting, values));
  }
  return first_serial;
}

}  // namespace lechwe
