#include "sql/statements/execute.h"

#include <utility>

#include "engine/views.h"
#include "sql/statements/change_definition.h"
#include "sql/statements/define_table.h"
#include "sql/statements/define_view.h"
#include "sql/statements/durability.h"
#include "sql/statements/excerpt.h"
#include "sql/statements/select_by_key.h"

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

Dropping DroppingWith(bool force) { return force ? Dropping::kForGood : Dropping::kRecoverable; }

Outcome Create(const StatementContext& context, const syntax::NewTable& table, TableDefinition definition) {
  return DoneOr(context.database.CreateTable(table.name.database, std::move(definition)), table.if_not_exists,
                ErrorKind::kAlreadyExists);
}

}  // namespace

Outcome Execute(const StatementContext& context, const syntax::Query& query) {
  if (TRY(SelectByKey(context, query.text))) return {};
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

Outcome Execute(const StatementContext& context, const syntax::Set& set) {
  if (set.waits_for_bucket.value_or(false)) TRY(CheckHasBucket(context.database));
  context.waits_for_bucket = set.waits_for_bucket.value_or(context.waits_for_bucket);
  return {};
}

Outcome Execute(const StatementContext& context, const syntax::CreateDatabase& create) {
  return DoneOr(context.database.CreateDatabase(create.name, create.volume), create.if_not_exists,
                ErrorKind::kAlreadyExists);
}

Outcome Execute(const StatementContext& context, const syntax::DropDatabase& drop) {
  return DoneOr(context.database.DropDatabase(drop.name, DroppingWith(drop.force)), drop.if_exists,
                ErrorKind::kNotFound);
}

Outcome Execute(const StatementContext& context, const syntax::CreateTable& create) {
  return Create(context, create.table,
                TRY(DefineTable(context.source, create.table.name.table, create.columns, create.clauses)));
}

Outcome Execute(const StatementContext& context, const syntax::CreateTableLike& create) {
  const std::shared_ptr<const Snapshot> snapshot = context.database.Pin();
  const auto model = TRY(snapshot->FindTable(create.model.database, create.model.table));
  return Create(context, create.table,
                DefineTableLike(create.table.name.table, WithVolumeNamed(*snapshot, model->definition())));
}

Outcome Execute(const StatementContext& context, const syntax::DropTable& drop) {
  return DoneOr(context.database.DropTable(drop.name.database, drop.name.table, DroppingWith(drop.force)),
                drop.if_exists, ErrorKind::kNotFound);
}

Outcome Execute(const StatementContext& context, const syntax::TruncateTable& truncate) {
  return Done(
      context.database.TruncateTable(truncate.name.database, truncate.name.table, truncate.partitions));
}

Outcome Execute(const StatementContext& context, const syntax::AlterTable& alter) {
  const int64_t now_micros = MicrosOf(TRY(context.database.Now()));
  const auto change = [&](TableDefinition table) {
    return ChangeDefinition(context.source, std::move(table), alter.changes, now_micros);
  };
  return Done(
      context.database.AlterTable(alter.name.database, alter.name.table, change, DroppingWith(alter.force)));
}

Outcome Execute(const StatementContext& context, const syntax::RenameTable& rename) {
  return Done(context.database.RenameTable(rename.name.database, rename.name.table, rename.new_name));
}

Outcome Execute(const StatementContext& context, const syntax::SwapTables& swap) {
  return Done(context.database.SwapTables(swap.name.database, swap.name.table, swap.other));
}

Outcome Execute(const StatementContext& context, const syntax::FlushTable& flush) {
  return Done(context.database.Flush(flush.name.database, flush.name.table));
}

Outcome Execute(const StatementContext& context, const syntax::CompactTable& compact) {
  return Done(context.database.Compact(compact.name.database, compact.name.table, compact.partitions));
}

Outcome Execute(const StatementContext& context, const syntax::Vacuum& /*vacuum*/) {
  return Done(context.database.Vacuum());
}

Outcome Execute(const StatementContext& context, const syntax::CreateView& create) {
  const auto& [database, name] = create.view.name;
  if (create.view.if_not_exists && FindView(*context.database.Pin(), {database, name})) return {};
  ViewDefinition view = TRY(DefineView(context, create));
  const bool may_replace = create.mode != syntax::ViewMode::kNew;
  return DoneOr(context.database.CreateView(database, std::move(view), may_replace),
                create.view.if_not_exists, ErrorKind::kAlreadyExists);
}

Outcome Execute(const StatementContext& context, const syntax::DropView& drop) {
  return DoneOr(context.database.DropView(drop.name.database, drop.name.table), drop.if_exists,
                ErrorKind::kNotFound);
}

Outcome Execute(const StatementContext& context, const syntax::CreateVolume& create) {
  // A takeover can meet other names that are taken, so the kind of error does not tell.
  if (create.if_not_exists && context.database.Pin()->FindVolume(create.volume.name)) return {};
  return Done(context.database.CreateVolume(create.volume, create.forces_takeover));
}

Outcome Execute(const StatementContext& context, const syntax::AlterVolume& alter) {
  // Likewise, it may be the bucket that is not found.
  if (alter.if_exists && !context.database.Pin()->FindVolume(alter.name)) return {};
  return Done(context.database.AlterVolume(alter.name, alter.properties, alter.comment));
}

Outcome Execute(const StatementContext& context, const syntax::DropVolume& drop) {
  if (drop.if_exists && !context.database.Pin()->FindVolume(drop.name)) return {};
  return Done(context.database.DropVolume(drop.name));
}

Outcome Execute(const StatementContext& context, const syntax::SetDefaultVolume& set) {
  return Done(context.database.SetDefaultVolume(set.name));
}

Outcome Execute(const StatementContext& context, const syntax::RecoverDatabase& recover) {
  return Done(context.database.RecoverDatabase(recover.name));
}

Outcome Execute(const StatementContext& context, const syntax::RecoverTable& recover) {
  return Done(context.database.RecoverTable(recover.name.database, recover.name.table));
}

Outcome Execute(const StatementContext& context, const syntax::RecoverPartition& recover) {
  return Done(
      context.database.RecoverPartition(recover.table.database, recover.table.table, recover.partition));
}

}  // namespace lechwe
