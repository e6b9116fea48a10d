#include "sql/session.h"

#include <variant>

#include "sql/dialect/secrets.h"
#include "sql/statements/durability.h"
#include "sql/statements/execute.h"
#include "sql/statements/parser.h"

namespace lechwe {
namespace {

template <class... Kinds>
bool IsOneOf(const syntax::Statement& statement) {
  return (std::holds_alternative<Kinds>(statement) || ...);
}

bool MayChangeDatabase(const syntax::Statement& statement) {
  return !IsOneOf<syntax::Query, syntax::Explain, syntax::CacheSelect, syntax::Show, syntax::Use, syntax::Set,
                  syntax::Export, syntax::DescribeFiles, syntax::InsertIntoFiles>(statement);
}

}  // namespace

Result<std::unique_ptr<SqlEngine>> SqlEngine::Start(Database& database, const SqlOptions& options) {
  return std::unique_ptr<SqlEngine>(new SqlEngine(database, options));
}

Result<StatementSummary> Session::Execute(std::string_view statement, ResultSink& sink,
                                          std::span<const Parameter> parameters) {
  Outcome outcome = Run(statement, sink, parameters);
  if (!outcome) outcome.error().message = HideSecrets(std::move(outcome.error().message), statement);
  return outcome;
}

Result<StatementSummary> Session::Run(std::string_view statement, ResultSink& sink,
                                      std::span<const Parameter> parameters) {
  queries_.BeginStatement(TRY(Parameters::Bind(statement, parameters)));
  const syntax::Statement parsed = TRY(ParseStatement(statement, current_database()));
  const StatementContext context{statement, database_, queries_, sink, waits_for_bucket_};
  Outcome outcome = std::visit([&](const auto& kind) { return lechwe::Execute(context, kind); }, parsed);
  queries_.EndStatement();
  if (outcome && waits_for_bucket_ && MayChangeDatabase(parsed)) TRY(AwaitBuckets(database_));
  return outcome;
}

Status Session::ReadParquet(const std::filesystem::path& file, ResultSink& sink) {
  queries_.BeginStatement();
  Status read = queries_.ReadParquet(file, sink);
  queries_.EndStatement();
  return read;
}

}  // namespace lechwe
