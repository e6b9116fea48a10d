#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "sql/statements/define_table.h"
#include "sql/statements/excerpt.h"
#include "sql/statements/execute.h"
#include "sql/statements/inserter.h"
#include "sql/statements/values_reader.h"

namespace lechwe {
namespace {

// Passes a query's columns and rows to two functions.
template <class OnBegin, class OnRows>
Status RunInto(const StatementContext& context, syntax::Span query, OnBegin on_begin, OnRows on_rows) {
  struct Sink : ResultSink {
    Sink(OnBegin& on_begin, OnRows& on_rows) : on_begin(on_begin), on_rows(on_rows) {}
    Status Begin(std::span<const ResultColumn> columns) override { return on_begin(columns); }
    Status Write(const RowBatch& rows) override { return on_rows(rows); }

    OnBegin& on_begin;
    OnRows& on_rows;
  } sink(on_begin, on_rows);
  return context.queries.Run(Excerpt(context.source, query), sink);
}

// The named columns with the table's own types, or all if none is named.
Result<std::vector<SourceColumn>> FindTargets(std::string_view source, const TableDefinition& table,
                                              std::span<const Located> names) {
  std::vector<SourceColumn> targets;
  for (const Located& name : names) {
    const size_t position = TRY(FindColumn(source, table.schema, name));
    targets.push_back({table.schema.columns[position].type, position});
  }
  if (names.empty()) {
    for (const ColumnSchema& column : table.schema.columns) targets.push_back({column.type, targets.size()});
  }
  return targets;
}

Status TakeResultTypes(std::span<const ResultColumn> columns, std::span<SourceColumn> targets) {
  if (columns.size() != targets.size()) {
    return Fail(ErrorKind::kInvalid, "the query has {} columns, but the INSERT fills {}", columns.size(),
                targets.size());
  }
  for (size_t index = 0; index < columns.size(); ++index) targets[index].type = columns[index].type;
  return {};
}

// As in StarRocks, a list of columns makes a partial update only in a PRIMARY KEY table.
bool IsPartial(const Schema& schema, syntax::InsertMode mode, std::span<const SourceColumn> targets) {
  const auto is_numbered_anew = [&](ColumnId id) {
    return schema.column(id).default_kind == DefaultKind::kAutoIncrement &&
           !std::ranges::contains(targets, std::optional(schema.PositionOf(id)), &SourceColumn::position);
  };
  return schema.model == KeyModel::kPrimary && mode != syntax::InsertMode::kOverwrite &&
         targets.size() < schema.columns.size() && std::ranges::none_of(schema.key, is_numbered_anew);
}

LoadOptions OptionsFor(const Schema& schema, const syntax::InsertTarget& target,
                       std::span<const SourceColumn> targets) {
  LoadOptions options{.partitions = target.partitions};
  if (target.mode == syntax::InsertMode::kOverwrite) {
    options.overwrites = true;
  } else if (target.mode == syntax::InsertMode::kIgnore && schema.has_unique_key()) {
    options.changed_columns.emplace();
  } else if (IsPartial(schema, target.mode, targets)) {
    std::vector<ColumnId>& changed = options.changed_columns.emplace();
    for (const SourceColumn& column : targets) changed.push_back(schema.columns[*column.position].id);
  }
  return options;
}

// One INSERT. It starts as a plain load, which waits for nobody and never runs twice. If its rows turn out to
// depend on the table's own, it starts again inside Database::Rewrite.
class Insertion {
 public:
  Insertion(const StatementContext& context, const syntax::InsertTarget& target)
      : context_(context), target_(target) {}

  // `give` calls Begin, and then Add for all rows.
  Outcome Run(const std::function<Status()>& give) {
    const Status given = give();
    if (!MustRestart()) {
      TRY(Status(given));
      TRY(context_.queries.CheckCancelled());
      return Finish(TRY(plain_load_->Commit()));
    }
    plain_load_.reset();
    const auto fill = [&](Load& load) -> Status {
      context_.queries.EndStatement();
      rewrite_ = &load;
      TRY(give());
      return context_.queries.CheckCancelled();
    };
    return Finish(
        TRY(context_.database.Rewrite(target_.table.database, target_.table.table, options_, fill)));
  }

  // The rows fill the named columns, or all. They have the types of `columns`, or else the table's own.
  Result<const Inserter*> Begin(std::span<const Located> names, std::span<const ResultColumn> columns = {}) {
    const auto& [database, name] = target_.table;
    std::shared_ptr<const Table> table = TRY(context_.database.PinTable(database, name));
    const Schema& schema = table->definition().schema;
    std::vector<SourceColumn> targets = TRY(FindTargets(context_.source, table->definition(), names));
    if (!columns.empty()) TRY(TakeResultTypes(columns, targets));
    if (rewrite_ == nullptr) {
      table_ = table->shared_definition();
      options_ = OptionsFor(schema, target_, targets);
      copies_cells_ = IsPartial(schema, target_.mode, targets) && !MissingValues(schema, targets).empty();
      TRY(StopToRestart());
      plain_load_ = TRY(context_.database.BeginLoad(database, name, options_));
      // An ALTER came between the two looks at the table.
      if (!CheckSameColumns(plain_load_->table(), *table_)) return Begin(names, columns);
    }
    Load& load = rewrite_ != nullptr ? *rewrite_ : *plain_load_;
    TRY(CheckSameColumns(load.table(), table->definition()));
    if (load.table().id != table_->id) TRY(CheckSameColumns(load.table(), *table_));
    return &inserter_.emplace(
        TRY(Inserter::Start(load, std::move(targets), copies_cells_ ? std::move(table) : nullptr)));
  }

  Status Add(const RowBatch& rows) {
    TRY(StopToRestart());
    return inserter_->Add(rows);
  }

 private:
  bool MustRestart() const {
    if (rewrite_ != nullptr || !table_) return false;
    const bool changes_rows = table_->schema.has_unique_key() || options_.overwrites;
    return copies_cells_ || (changes_rows && context_.queries.reads().Includes(table_->id));
  }

  // Run does not report this error.
  Status StopToRestart() const {
    if (MustRestart()) return Fail(ErrorKind::kBusy, "the INSERT reads its own table");
    return {};
  }

  StatementSummary Finish(const LoadSummary& load) const {
    if (const auto serial = inserter_->first_serial()) context_.queries.set_last_insert_id(*serial);
    return {load.loaded - (target_.mode == syntax::InsertMode::kIgnore ? load.replaced : 0)};
  }

  const StatementContext& context_;
  const syntax::InsertTarget& target_;
  // These three are from the first attempt.
  std::shared_ptr<const TableDefinition> table_;
  LoadOptions options_;
  bool copies_cells_ = false;
  std::unique_ptr<Load> plain_load_;
  Load* rewrite_ = nullptr;
  std::optional<Inserter> inserter_;
};

Result<std::vector<syntax::ColumnDefinition>> DefineColumns(const syntax::CreateTableAs& create,
                                                            std::span<const ResultColumn> columns) {
  const std::vector<Located>& names = create.column_names;
  if (!names.empty() && names.size() != columns.size()) {
    return Fail(ErrorKind::kInvalid, "the query has {} columns, but the table names {}", columns.size(),
                names.size());
  }
  std::vector<syntax::ColumnDefinition> definitions;
  for (const ResultColumn& column : columns) {
    const Located name = names.empty() ? Located{column.name, create.query.begin} : names[definitions.size()];
    if (!column.foreign_type.empty()) {
      return Fail(ErrorKind::kUnsupported, "column '{}' has the type {}, which is not supported in a table",
                  name.text, column.foreign_type);
    }
    definitions.push_back({.column = {.name = name.text, .type = column.type}, .offset = name.offset});
  }
  return definitions;
}

Outcome CreateAndFill(const StatementContext& context, const syntax::CreateTableAs& create) {
  const syntax::TableName& name = create.table.name;
  std::unique_ptr<Load> load;
  std::optional<Inserter> inserter;
  const auto begin = [&](std::span<const ResultColumn> columns) -> Status {
    const std::vector<syntax::ColumnDefinition> definitions = TRY(DefineColumns(create, columns));
    TableDefinition table = TRY(DefineTable(context.source, name.table, definitions, create.clauses));
    std::vector<SourceColumn> targets = TRY(FindTargets(context.source, table, {}));
    load = TRY(context.database.BeginCreateAndLoad(name.database, std::move(table)));
    inserter = TRY(Inserter::Start(*load, std::move(targets)));
    return {};
  };
  TRY(RunInto(context, create.query, begin, [&](const RowBatch& rows) { return inserter->Add(rows); }));
  TRY(context.queries.CheckCancelled());
  return StatementSummary{TRY(load->Commit()).loaded};
}

Status ExpectTargets(const StatementContext& context, const syntax::InsertQuery& insert) {
  const auto table = TRY(context.database.PinTable(insert.target.table.database, insert.target.table.table));
  const std::vector<SourceColumn> targets =
      TRY(FindTargets(context.source, table->definition(), insert.target.columns));
  std::vector<ColumnSchema> columns;
  for (const SourceColumn& target : targets)
    columns.push_back(table->definition().schema.columns[*target.position]);
  return context.queries.ExpectColumns(std::move(columns), insert.by_name);
}

}  // namespace

Outcome Execute(const StatementContext& context, const syntax::InsertValues& insert) {
  Insertion insertion(context, insert.target);
  return insertion.Run([&]() -> Status {
    const Inserter* inserter = TRY(insertion.Begin(insert.target.columns));
    ValuesReader reader(insert.rows, inserter->load(), inserter->sources(), context.queries);
    while (!reader.done()) {
      TRY(context.queries.CheckCancelled());
      const RowBatch rows = TRY(reader.Read());
      TRY(insertion.Add(rows));
    }
    return {};
  });
}

Outcome Execute(const StatementContext& context, const syntax::InsertQuery& insert) {
  Insertion insertion(context, insert.target);
  const auto begin = [&](std::span<const ResultColumn> columns) -> Status {
    std::vector<Located> names = insert.target.columns;
    if (insert.by_name) {
      for (const ResultColumn& column : columns) names.push_back({column.name, insert.query.begin});
    }
    TRY(insertion.Begin(names, columns));
    return {};
  };
  return insertion.Run([&]() -> Status {
    if (insert.copies_files) TRY(ExpectTargets(context, insert));
    return RunInto(context, insert.query, begin, [&](const RowBatch& rows) { return insertion.Add(rows); });
  });
}

Outcome Execute(const StatementContext& context, const syntax::CreateTableAs& create) {
  const syntax::TableName& name = create.table.name;
  if (create.table.if_not_exists && context.database.Pin()->FindTable(name.database, name.table)) return {};
  Outcome outcome = CreateAndFill(context, create);
  // Another session may have made it meanwhile.
  if (!outcome && create.table.if_not_exists && outcome.error().kind == ErrorKind::kAlreadyExists) return {};
  return outcome;
}

}  // namespace lechwe
