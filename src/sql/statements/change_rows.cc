// UPDATE and DELETE. Each is a query, whose rows go to a load.
#include <algorithm>
#include <utility>

#include "sql/statements/chosen_rows.h"
#include "sql/statements/define_table.h"
#include "sql/statements/store_rows.h"

namespace lechwe {
namespace {

// Where the cells of the new rows come from. Those of other columns are defaults.
struct NewRows {
  std::vector<RowItem> items;
  std::vector<size_t> positions;  // Of the column that each item fills.
};

Status CheckAssignment(std::string_view source, const Schema& schema, size_t position,
                       const syntax::Assignment& assignment) {
  const ColumnSchema& column = schema.columns[position];
  if (schema.has_unique_key() && std::ranges::contains(schema.key, column.id)) {
    return FailAtOffset(ErrorKind::kUnsupported, source, assignment.column.offset,
                        std::format("an UPDATE of the key column '{}' is not supported", column.name));
  }
  if (assignment.value || column.is_optional()) return {};
  return FailAtOffset(ErrorKind::kInvalid, source, assignment.column.offset,
                      std::format("column '{}' has no default", column.name));
}

Result<NewRows> PlanNewRows(std::string_view source, const Schema& schema, const syntax::Update& update) {
  if (schema.model == KeyModel::kAggregate) {
    return Fail(ErrorKind::kUnsupported,
                "UPDATE of an AGGREGATE KEY table is not supported: INSERT merges rows");
  }
  std::vector<const syntax::Assignment*> assigned(schema.columns.size());
  for (const syntax::Assignment& assignment : update.assignments) {
    const size_t position = TRY(FindColumn(source, schema, assignment.column));
    TRY(CheckAssignment(source, schema, position, assignment));
    if (std::exchange(assigned[position], &assignment) == nullptr) continue;
    return FailAtOffset(ErrorKind::kInvalid, source, assignment.column.offset,
                        std::format("column '{}' is set twice", schema.columns[position].name));
  }
  NewRows rows;
  for (size_t position = 0; position < assigned.size(); ++position) {
    if (assigned[position] == nullptr) {
      rows.items.emplace_back(position);
    } else if (const std::optional<syntax::Span>& value = assigned[position]->value) {
      rows.items.emplace_back(*value);
    } else {
      continue;
    }
    rows.positions.push_back(position);
  }
  return rows;
}

Status StoreNewRows(Load& load, const NewRows& plan, std::span<const ResultColumn> columns,
                    const RowBatch& rows) {
  const Schema& schema = load.table().schema;
  std::vector<SourceColumn> sources(1);
  for (const size_t position : plan.positions) {
    // The load would take NULL as a wish for a new number.
    if (schema.columns[position].default_kind == DefaultKind::kAutoIncrement &&
        std::ranges::contains(rows[sources.size()].nulls(), 1)) {
      return Fail(ErrorKind::kInvalid, "column '{}': it is AUTO_INCREMENT, and the value is NULL",
                  schema.columns[position].name);
    }
    sources.push_back({columns[sources.size()].type, position});
  }
  RoutedRows routed = ConvertAndRoute(load, sources, rows);
  if (!routed.rejected.empty()) {
    const RejectedRow& first = routed.rejected.front();
    return Fail(ErrorKind::kInvalid, "column '{}': {}", schema.columns[first.column].name, first.reason);
  }
  // With a unique key, each new row replaces its old one.
  if (!schema.has_unique_key()) TRY(load.RemoveRows(rows.front()));
  return load.Append(std::move(routed));
}

Status RemoveChosen(Load& load, const RowBatch& rows) {
  if (!load.table().schema.has_unique_key()) return load.RemoveRows(rows.front());
  RowBatch keys;
  for (const Column& column : std::span(rows).subspan(1))
    keys.emplace_back(column.layout()).AppendColumn(column);
  return load.RemoveKeys(std::move(keys));
}

// Of the named partitions, or of all.
Result<uint64_t> CountRows(const Table& table, std::span<const std::string> partitions) {
  const TableDefinition& definition = table.definition();
  const std::vector<size_t> named = TRY(FindPartitions(definition, partitions));
  uint64_t rows = 0;
  for (size_t position = 0; position < definition.partitions.size(); ++position) {
    if (!named.empty() && !std::ranges::binary_search(named, position)) continue;
    rows += TRY(table.Summarize(definition.partitions[position])).rows;
  }
  return rows;
}

// `change` returns the number of rows that it changes.
Outcome Rewrite(const StatementContext& context, const syntax::TableName& name, const LoadOptions& options,
                const std::function<Result<uint64_t>(Load&)>& change) {
  uint64_t rows = 0;
  TRY(context.database.Rewrite(name.database, name.table, options, [&](Load& load) -> Status {
    rows = TRY(change(load));
    return {};
  }));
  return StatementSummary{rows};
}

}  // namespace

Outcome Execute(const StatementContext& context, const syntax::Update& update) {
  return Rewrite(context, update.rows.table, {}, [&](Load& load) -> Result<uint64_t> {
    const NewRows plan = TRY(PlanNewRows(context.source, load.table().schema, update));
    return ChooseRows(
        context, update.rows, load.table(), plan.items,
        [&](auto columns, const RowBatch& rows) { return StoreNewRows(load, plan, columns, rows); });
  });
}

Outcome Execute(const StatementContext& context, const syntax::Delete& request) {
  const syntax::RowChoice& choice = request.rows;
  if (choice.condition.empty() && choice.other_tables.empty() && choice.with.empty()) {
    // To overwrite with nothing reads no row.
    const LoadOptions options{.partitions = choice.partitions, .overwrites = true};
    return Rewrite(context, choice.table, options, [&](Load& /*load*/) -> Result<uint64_t> {
      return CountRows(*TRY(context.database.PinTable(choice.table.database, choice.table.table)),
                       choice.partitions);
    });
  }
  return Rewrite(context, choice.table, {}, [&](Load& load) {
    const Schema& schema = load.table().schema;
    std::vector<RowItem> key;
    if (schema.has_unique_key()) {
      for (const ColumnId id : schema.key) key.emplace_back(schema.PositionOf(id));
    }
    return ChooseRows(context, choice, load.table(), key,
                      [&](auto /*columns*/, const RowBatch& rows) { return RemoveChosen(load, rows); });
  });
}

}  // namespace lechwe
