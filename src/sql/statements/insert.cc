#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "sql/statements/define_table.h"
#include "sql/statements/excerpt.h"
#include "sql/statements/execute.h"
#include "sql/statements/store_rows.h"
#include "sql/statements/values_reader.h"

namespace lechwe {
namespace {

std::unexpected<Error> FailAtRow(uint64_t row, const ColumnSchema& column, std::string_view reason) {
  return Fail(ErrorKind::kInvalid, "{}: {}", DescribeCell(row, column), reason);
}

// Adds rows to a load, and stops at the first that it rejects.
class Inserter {
 public:
  static Result<Inserter> Start(std::unique_ptr<Load> load, std::vector<SourceColumn> sources) {
    TRY(CheckSources(load->table().schema, sources));
    return Inserter(std::move(load), std::move(sources));
  }

  const Load& load() const { return *load_; }
  std::span<const SourceColumn> sources() const { return sources_; }

  Status Add(const RowBatch& rows) {
    RoutedRows routed = ConvertAndRoute(*load_, sources_, rows);
    if (!routed.rejected.empty()) {
      const RejectedRow& first = routed.rejected.front();
      return FailAtRow(rows_ + first.row, load_->table().schema.columns[first.column], first.reason);
    }
    rows_ += rows.front().size();
    return load_->Append(std::move(routed));
  }

  Outcome Commit(const QueryRunner& queries) {
    TRY(queries.CheckCancelled());
    return StatementSummary{TRY(load_->Commit()).loaded};
  }

 private:
  Inserter(std::unique_ptr<Load> load, std::vector<SourceColumn> sources)
      : load_(std::move(load)), sources_(std::move(sources)) {}

  std::unique_ptr<Load> load_;
  std::vector<SourceColumn> sources_;
  uint64_t rows_ = 0;
};

using StartInserter = std::function<Result<Inserter>(std::span<const ResultColumn>)>;

// Stores a query's rows with the inserter that `start` makes for its columns.
Outcome InsertResult(const StatementContext& context, syntax::Span query, const StartInserter& start) {
  struct Sink : ResultSink {
    explicit Sink(const StartInserter& start) : start(start) {}
    Status Begin(std::span<const ResultColumn> columns) override {
      inserter = std::make_unique<Inserter>(TRY(start(columns)));
      return {};
    }
    Status Write(const RowBatch& rows) override { return inserter->Add(rows); }

    const StartInserter& start;
    std::unique_ptr<Inserter> inserter;
  } sink(start);
  TRY(context.queries.Run(Excerpt(context.source, query), sink));
  return sink.inserter->Commit(context.queries);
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

}  // namespace

Outcome Execute(const StatementContext& context, const syntax::InsertValues& insert) {
  const auto& [table, partitions, names] = insert.target;
  std::unique_ptr<Load> load =
      TRY(context.database.BeginLoad(table.database, table.table, {.partitions = partitions}));
  std::vector<SourceColumn> targets = TRY(FindTargets(context.source, load->table(), names));
  Inserter inserter = TRY(Inserter::Start(std::move(load), std::move(targets)));
  ValuesReader reader(insert.rows, inserter.load(), inserter.sources(), context.queries);
  while (!reader.done()) {
    TRY(context.queries.CheckCancelled());
    const RowBatch rows = TRY(reader.Read());
    TRY(inserter.Add(rows));
  }
  return inserter.Commit(context.queries);
}

Outcome Execute(const StatementContext& context, const syntax::InsertQuery& insert) {
  const syntax::InsertTarget& target = insert.target;
  std::unique_ptr<Load> load = TRY(context.database.BeginLoad(target.table.database, target.table.table,
                                                              {.partitions = target.partitions}));
  return InsertResult(context, insert.query, [&](std::span<const ResultColumn> columns) -> Result<Inserter> {
    std::vector<Located> names = target.columns;
    if (insert.by_name) {
      for (const ResultColumn& column : columns) names.push_back({column.name, insert.query.begin});
    }
    std::vector<SourceColumn> targets = TRY(FindTargets(context.source, load->table(), names));
    TRY(TakeResultTypes(columns, targets));
    return Inserter::Start(std::move(load), std::move(targets));
  });
}

Outcome Execute(const StatementContext& context, const syntax::CreateTableAs& create) {
  const syntax::TableName& name = create.table.name;
  if (create.table.if_not_exists && context.database.Pin()->FindTable(name.database, name.table)) return {};
  Outcome outcome =
      InsertResult(context, create.query, [&](std::span<const ResultColumn> columns) -> Result<Inserter> {
        const std::vector<syntax::ColumnDefinition> definitions = TRY(DefineColumns(create, columns));
        TableDefinition table = TRY(DefineTable(context.source, name.table, definitions, create.clauses));
        std::vector<SourceColumn> targets = TRY(FindTargets(context.source, table, {}));
        return Inserter::Start(TRY(context.database.BeginCreateAndLoad(name.database, std::move(table))),
                               std::move(targets));
      });
  // Another session may have made it meanwhile.
  if (!outcome && create.table.if_not_exists && outcome.error().kind == ErrorKind::kAlreadyExists) return {};
  return outcome;
}

}  // namespace lechwe
