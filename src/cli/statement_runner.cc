#include "cli/statement_runner.h"

#include <chrono>
#include <format>

#include "cli/interrupt.h"
#include "cli/output.h"

namespace lechwe {

Result<StatementOutcome> RunStatement(Session& session, const ScriptStatement& statement,
                                      ResultFormat format) {
  const InterruptScope interrupt(session);
  // Printing to a slow terminal can take longer than the query, so it stops too.
  const auto print = [&](std::string_view text) -> Status {
    constexpr size_t kPieceBytes = size_t{128} << 10;
    while (!text.empty()) {
      if (interrupt.interrupted()) return Fail(ErrorKind::kCancelled, "The statement was cancelled");
      const std::string_view piece = text.substr(0, text.find('\n', kPieceBytes));
      TRY(PrintOutput(piece));
      text.remove_prefix(piece.size());
    }
    return {};
  };
  const auto printer = MakeResultPrinter(statement.vertical ? ResultFormat::kVertical : format, print);

  const auto start = std::chrono::steady_clock::now();
  const StatementSummary summary = TRY(session.Execute(statement.text, *printer));
  TRY(printer->Finish());
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  return StatementOutcome{printer->rows(), summary.affected_rows, elapsed.count(), interrupt.interrupted()};
}

void PrintTime(const StatementOutcome& outcome) {
  PrintNotice(std::format("Time: {:.1f} ms\n", outcome.milliseconds));
}

}  // namespace lechwe
