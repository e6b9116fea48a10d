#include "sql/statements/execute.h"

#include <utility>

#include "sql/statements/define_table.h"
#include "sql/statements/excerpt.h"

namespace lechwe {
namespace {

Outcome Done(Status status) {
  TRY(std::move(status));
  return {};
}

// IF [NOT] EXISTS.
Outcome DoneOr(Status status, bool allowed, ErrorKind harmless) {
  if (!status && allowed && status.error().kind == harmless) return {};
  return Done(std::move(status));
}

Outcome Create(const StatementContext& context, const syntax::NewTable& table, TableDefinition definition) {
  return DoneOr(context.database.CreateTable(table.name.database, std::move(definition)), table.if_not_exists,
                ErrorKind::kAlreadyExists);
}

}  // namespace

Outcome Execute(const StatementContext& context, const syntax::Query& query) {
  return Done(context.queries.Run(Excerpt(context.source, query.text), context.sink));
}

Outcome Execute(const StatementContext& context, const syntax::Explain& explain) {
  return Done(context.queries.Explain(Excerpt(context.source, explain.query), explain.analyze, context.sink));
}

Outcome Execute(const StatementContext& context, const syntax::Use& use) {
  TRY(context.database.Pin()->FindDatabase(use.database));
  context.queries.Use(use.database);
  return {};
}

Outcome Execute(const StatementContext& /*context*/, const syntax::Set& /*set*/) { return {}; }

Outcome Execute(const StatementContext& context, const syntax::CreateDatabase& create) {
  return DoneOr(context.database.CreateDatabase(create.name), create.if_not_exists,
                ErrorKind::kAlreadyExists);
}

Outcome Execute(const StatementContext& context, const syntax::DropDatabase& drop) {
  return DoneOr(context.database.DropDatabase(drop.name), drop.if_exists, ErrorKind::kNotFound);
}

Outcome Execute(const StatementContext& context, const syntax::CreateTable& create) {
  return Create(context, create.table,
                TRY(DefineTable(context.source, create.table.name.table, create.columns, create.clauses)));
}

Outcome Execute(const StatementContext& context, const syntax::CreateTableLike& create) {
  TableDefinition table =
      TRY(context.database.Pin()->FindTable(create.model.database, create.model.table))->definition();
  table.id = table.database_id = 0;
  table.name = create.table.name.table;
  for (PartitionDefinition& partition : table.partitions) {
    partition.id = 0;
    partition.tablets.clear();
  }
  return Create(context, create.table, std::move(table));
}

Outcome Execute(const StatementContext& context, const syntax::DropTable& drop) {
  return DoneOr(context.database.DropTable(drop.name.database, drop.name.table), drop.if_exists,
                ErrorKind::kNotFound);
}

Outcome Execute(const StatementContext& context, const syntax::TruncateTable& truncate) {
  return Done(
      context.database.TruncateTable(truncate.name.database, truncate.name.table, truncate.partitions));
}

}  // namespace lechwe
