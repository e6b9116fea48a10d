#include <filesystem>
#include <memory>
#include <system_error>

#include "base/disk.h"
#include "base/system_environment.h"
#include "engine/journal.h"
#include "engine/views.h"
#include "sql/statements/csv_writer.h"
#include "sql/statements/define_table.h"
#include "sql/statements/draft_name.h"
#include "sql/statements/excerpt.h"
#include "sql/statements/execute.h"
#include "sql/statements/quote.h"

namespace lechwe {
namespace {

namespace fs = std::filesystem;

// The file that a path means. Renaming over a link or a device would destroy it.
Result<Path> FindTarget(Disk& disk, const syntax::Export& request) {
  std::error_code error;
  const fs::file_status status = fs::status(request.path, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    return Fail(ErrorKind::kInvalid, "cannot export to {}: it is not a regular file", request.path);
  }
  if (fs::exists(status) && !request.may_replace) {
    return Fail(ErrorKind::kAlreadyExists, "cannot export to {}: the file exists", request.path);
  }
  Path target = fs::weakly_canonical(fs::absolute(request.path, error), error);
  if (error) return Fail(ErrorKind::kIo, "cannot export to {}: {}", request.path, error.message());
  if (!fs::is_directory(target.parent_path(), error)) {
    return Fail(ErrorKind::kNotFound, "cannot export to {}: there is no folder {}", request.path,
                target.parent_path().string());
  }
  if (IsPartOfADatabase(disk, target)) {
    return Fail(ErrorKind::kInvalid, "cannot export to {}: it is part of a database", request.path);
  }
  return target;
}

// Before any row is written, so that replacing a private file shows its rows to nobody new.
Status CopyPermissions(const Path& from, const Path& to) {
  std::error_code error;
  const fs::file_status status = fs::status(from, error);
  if (!fs::exists(status)) return {};
  fs::permissions(to, status.permissions(), error);
  if (error) {
    return Fail(ErrorKind::kIo, "cannot set the permissions of {}: {}", to.string(), error.message());
  }
  return {};
}

// Of a view's columns, it has only the names.
Result<Schema> NamedColumns(const Snapshot& snapshot, const syntax::TableName& name) {
  const Result<const ViewDefinition*> view = FindView(snapshot, {name.database, name.table});
  if (!view) return TRY(snapshot.FindTable(name.database, name.table))->definition().schema;
  Schema schema;
  for (const ViewColumn& column : (*view)->columns) schema.AddColumn({.name = column.name});
  return schema;
}

Result<QueryText> QueryOf(const StatementContext& context, const syntax::Export& request) {
  if (const auto* query = std::get_if<syntax::Span>(&request.rows)) return Excerpt(context.source, *query);
  // Names are looked up here, since an error in the query below would point into text that the user never
  // wrote.
  const auto& [name, columns] = std::get<syntax::WholeTable>(request.rows);
  const Schema schema = TRY(NamedColumns(*context.database.Pin(), name));
  std::string list;
  for (const Located& column : columns) {
    TRY(FindColumn(context.source, schema, column));
    list += (list.empty() ? "" : ", ") + QuoteName(column.text);
  }
  return std::format("SELECT {} FROM {}.{}", list.empty() ? "*" : list, QuoteName(name.database),
                     QuoteName(name.table));
}

Result<uint64_t> WriteRows(const StatementContext& context, const syntax::Export& request,
                           SystemEnvironment& machine, const Path& path, File& file) {
  const QueryText query = TRY(QueryOf(context, request));
  if (const auto* parquet = std::get_if<syntax::ParquetFormat>(&request.format)) {
    return context.queries.WriteParquet(query, path, *parquet);
  }
  CsvWriter writer(std::get<syntax::CsvFormat>(request.format), file, machine.get().executor,
                   machine.threads());
  TRY(context.queries.Run(query, writer));
  return writer.rows();
}

Outcome WriteAndPublish(const StatementContext& context, const syntax::Export& request,
                        SystemEnvironment& machine, const Path& draft, const Path& target) {
  Disk& disk = machine.get().disk;
  const auto file = disk.Open(draft, OpenMode::kCreate);
  if (!file) return FailAt("cannot export to " + request.path, file.error());
  TRY(CopyPermissions(target, draft));
  const uint64_t rows = TRY(WriteRows(context, request, machine, draft, **file));
  TRY((*file)->Sync());
  TRY(context.queries.CheckCancelled());
  TRY(request.may_replace ? disk.Rename(draft, target) : disk.Link(draft, target));
  TRY(disk.SyncDirectory(target.parent_path()));
  return StatementSummary{rows};
}

}  // namespace

Outcome Execute(const StatementContext& context, const syntax::Export& request) {
  // The user's files are on the real machine, wherever the database is.
  SystemEnvironment machine;
  const Environment& environment = machine.get();
  const Path target = TRY(FindTarget(environment.disk, request));
  const Path draft = target.parent_path() / NewDraftName(environment.random);
  Outcome outcome = WriteAndPublish(context, request, machine, draft, target);
  const Status removed = environment.disk.Remove(draft);
  if (outcome) TRY(Status(removed));
  return outcome;
}

}  // namespace lechwe
