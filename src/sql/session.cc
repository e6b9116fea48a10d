#include "sql/session.h"

#include <variant>

#include "sql/statements/execute.h"
#include "sql/statements/parser.h"

namespace lechwe {

Result<std::unique_ptr<SqlEngine>> SqlEngine::Start(Database& database, const SqlOptions& options) {
  return std::unique_ptr<SqlEngine>(new SqlEngine(database, options));
}

Result<StatementSummary> Session::Execute(std::string_view statement, ResultSink& sink,
                                          std::span<const Parameter> parameters) {
  queries_.BeginStatement(TRY(Parameters::Bind(statement, parameters)));
  const syntax::Statement parsed = TRY(ParseStatement(statement, current_database()));
  const StatementContext context{statement, database_, queries_, sink};
  Outcome outcome = std::visit([&](const auto& kind) { return lechwe::Execute(context, kind); }, parsed);
  queries_.EndStatement();
  return outcome;
}

Status Session::ReadParquet(const std::filesystem::path& file, ResultSink& sink) {
  queries_.BeginStatement();
  Status read = queries_.ReadParquet(file, sink);
  queries_.EndStatement();
  return read;
}

}  // namespace lechwe
