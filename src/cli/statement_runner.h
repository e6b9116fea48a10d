#pragma once

#include <cstdint>
#include <optional>

#include "base/error.h"
#include "cli/result_printer.h"
#include "sql/dialect/script_splitter.h"
#include "sql/session.h"

namespace lechwe {

struct StatementOutcome {
  std::optional<uint64_t> returned_rows;
  std::optional<uint64_t> affected_rows;
  double milliseconds = 0;   // Printing included.
  bool interrupted = false;  // Ctrl-C came too late to stop it: run nothing after it.
};

// Runs one statement and prints its rows on standard output. Ctrl-C cancels it.
Result<StatementOutcome> RunStatement(Session& session, const ScriptStatement& statement,
                                      ResultFormat format);

// Prints the line that --timer asks for.
void PrintTime(const StatementOutcome& outcome);

}  // namespace lechwe
