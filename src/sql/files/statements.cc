// DESC FILES() and INSERT INTO FILES().
#include <utility>

#include "base/system_environment.h"
#include "base/uuid.h"
#include "sql/files/destination.h"
#include "sql/files/text_export.h"
#include "sql/statements/draft_name.h"
#include "sql/statements/excerpt.h"
#include "sql/statements/execute.h"

namespace lechwe {
namespace {

// Uploads wait for the network, not for a core.
constexpr unsigned kUploadsAtOnce = 8;

// Plans the query, and reads no row.
Result<std::vector<ResultColumn>> ColumnsOf(const StatementContext& context, syntax::Span part,
                                            std::string_view head = "") {
  struct Sink : ResultSink {
    Status Begin(std::span<const ResultColumn> given) override {
      columns.assign(given.begin(), given.end());
      return Fail(ErrorKind::kCancelled, "only the columns are wanted");
    }
    Status Write(const RowBatch& /*rows*/) override { return {}; }
    std::vector<ResultColumn> columns;
  } sink;
  const Status planned = context.queries.Run(Excerpt(context.source, part, head), sink);
  if (sink.columns.empty()) TRY(Status(planned));
  return std::move(sink.columns);
}

Result<WriteOptions> OptionsOf(const StatementContext& context, syntax::Span call) {
  const QueryText text = Excerpt(context.source, call);
  std::vector<Token> tokens = TRY(Tokenize(text.sql()));
  size_t index = 0;
  return ToWriteOptions(TRY(ReadFilesCall(text, tokens, index, &context.queries.parameters())));
}

Result<uint64_t> WriteDraft(const StatementContext& context, syntax::Span rows, const WriteOptions& options,
                            const Environment& machine, const Path& draft) {
  // No two statements choose the same names, so neither replaces the other's files.
  const std::string stem = NewUuid(machine.random) + "_";
  const QueryText query = Excerpt(context.source, rows);
  TRY(machine.disk.MakeDirectory(draft.parent_path()));
  TRY(machine.disk.MakeDirectory(draft));
  if (options.format != FileFormat::kParquet) {
    TextExport files(machine.disk, draft, stem, options);
    TRY(context.queries.Run(query, files));
    return files.Finish();
  }
  const std::vector<ResultColumn> columns = TRY(ColumnsOf(context, rows));
  TRY(FindPartitionColumns(columns, options));
  const bool is_single = !options.file_bytes && options.partition_by.empty();
  return context.queries.WriteParquet(query, is_single ? draft / (stem + "0.parquet") : draft,
                                      {options.compression, options.partition_by, options.file_bytes, stem});
}

}  // namespace

Outcome Execute(const StatementContext& context, const syntax::DescribeFiles& describe) {
  const std::vector<ResultColumn> columns = TRY(ColumnsOf(context, describe.call, "SELECT * FROM "));
  Listing listing;
  listing.columns = {{"Field", kTextType}, {"Type", kTextType}, {"Null", kTextType}};
  for (const ResultColumn& column : columns) {
    listing.rows.push_back({column.name,
                            column.foreign_type.empty() ? column.type.ToString() : column.foreign_type,
                            std::string("YES")});
  }
  TRY(listing.SendTo(context.sink));
  return {};
}

Outcome Execute(const StatementContext& context, const syntax::InsertIntoFiles& insert) {
  const WriteOptions options = TRY(OptionsOf(context, insert.call));
  // The user's files are on the real machine, wherever the database is.
  SystemEnvironment system(kUploadsAtOnce);
  const Environment& machine = system.get();
  const auto destination =
      TRY(Destination::Open(options.location, *context.database.Pin(), machine, context.queries));
  const Path draft = destination->DraftParent() / NewDraftName(machine.random);
  const auto write = [&]() -> Outcome {
    const uint64_t rows = TRY(WriteDraft(context, insert.query, options, machine, draft));
    TRY(context.queries.CheckCancelled());
    if (rows > 0) TRY(destination->Publish(draft));
    return StatementSummary{rows};
  };
  Outcome outcome = write();
  const Status removed = machine.disk.RemoveTree(draft);
  if (outcome) TRY(Status(removed));
  return outcome;
}

}  // namespace lechwe
