#pragma once

#include <string_view>

#include "base/error.h"
#include "engine/database.h"
#include "sql/statements/query_runner.h"
#include "sql/statements/result_sink.h"
#include "sql/statements/syntax.h"

namespace lechwe {

// What a statement runs with.
struct StatementContext {
  std::string_view source;  // The text that it was parsed from.
  Database& database;
  QueryRunner& queries;
  ResultSink& sink;
  bool& waits_for_bucket;  // The session's durability.
};

using Outcome = Result<StatementSummary>;

// One for each kind of statement.
Outcome Execute(const StatementContext& context, const syntax::Query& query);
Outcome Execute(const StatementContext& context, const syntax::Explain& explain);
Outcome Execute(const StatementContext& context, const syntax::Use& use);
Outcome Execute(const StatementContext& context, const syntax::Set& set);
Outcome Execute(const StatementContext& context, const syntax::CreateDatabase& create);
Outcome Execute(const StatementContext& context, const syntax::DropDatabase& drop);
Outcome Execute(const StatementContext& context, const syntax::CreateTable& create);
Outcome Execute(const StatementContext& context, const syntax::CreateTableLike& create);
Outcome Execute(const StatementContext& context, const syntax::DropTable& drop);
Outcome Execute(const StatementContext& context, const syntax::TruncateTable& truncate);
Outcome Execute(const StatementContext& context, const syntax::AlterTable& alter);
Outcome Execute(const StatementContext& context, const syntax::RenameTable& rename);
Outcome Execute(const StatementContext& context, const syntax::SwapTables& swap);
Outcome Execute(const StatementContext& context, const syntax::FlushTable& flush);
Outcome Execute(const StatementContext& context, const syntax::CompactTable& compact);
Outcome Execute(const StatementContext& context, const syntax::Vacuum& vacuum);
Outcome Execute(const StatementContext& context, const syntax::CreateView& create);
Outcome Execute(const StatementContext& context, const syntax::DropView& drop);
Outcome Execute(const StatementContext& context, const syntax::CreateVolume& create);
Outcome Execute(const StatementContext& context, const syntax::AlterVolume& alter);
Outcome Execute(const StatementContext& context, const syntax::DropVolume& drop);
Outcome Execute(const StatementContext& context, const syntax::SetDefaultVolume& set);
Outcome Execute(const StatementContext& context, const syntax::RecoverDatabase& recover);
Outcome Execute(const StatementContext& context, const syntax::RecoverTable& recover);
Outcome Execute(const StatementContext& context, const syntax::RecoverPartition& recover);

// In insert.cc. Each stores all of its rows or none.
Outcome Execute(const StatementContext& context, const syntax::InsertValues& insert);
Outcome Execute(const StatementContext& context, const syntax::InsertQuery& insert);
Outcome Execute(const StatementContext& context, const syntax::CreateTableAs& create);

// In change_rows.cc.
Outcome Execute(const StatementContext& context, const syntax::Update& update);
Outcome Execute(const StatementContext& context, const syntax::Delete& request);

// In cache_select.cc.
Outcome Execute(const StatementContext& context, const syntax::CacheSelect& cache);

// In show.cc.
Outcome Execute(const StatementContext& context, const syntax::Show& show);

// In export.cc. The file appears whole or not at all.
Outcome Execute(const StatementContext& context, const syntax::Export& request);

// In sql/files.
Outcome Execute(const StatementContext& context, const syntax::DescribeFiles& describe);
Outcome Execute(const StatementContext& context, const syntax::InsertIntoFiles& insert);

}  // namespace lechwe
