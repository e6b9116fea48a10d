#include "cli/sql_command.h"

#include <unistd.h>

#include <cerrno>
#include <format>
#include <system_error>

#include "cli/shell.h"
#include "cli/statement_runner.h"

namespace lechwe {
namespace {

// Runs each statement as soon as its end has arrived, so that a program can converse through pipes.
class Script {
 public:
  Script(Session& session, const SqlArguments& arguments) : session_(session), arguments_(arguments) {}

  Status Feed(std::string_view piece) {
    for (const ScriptStatement& statement : splitter_.Feed(piece)) TRY(Run(statement));
    return {};
  }

  Status Finish() {
    const auto statement = splitter_.Finish();
    return statement ? Run(*statement) : Status();
  }

 private:
  Status Run(const ScriptStatement& statement) {
    const auto outcome = RunStatement(session_, statement, arguments_.format);
    if (!outcome) return FailAt(std::format("statement at line {}", statement.line), outcome.error());
    if (arguments_.timer) PrintTime(*outcome);
    if (!outcome->interrupted) return {};
    return Fail(ErrorKind::kCancelled, "Interrupted after the statement at line {}", statement.line);
  }

  Session& session_;
  const SqlArguments& arguments_;
  ScriptSplitter splitter_;
};

Status FeedStandardInput(Script& script) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string buffer(size_t{64} << 10, '\0');
  for (bool first = true;; first = false) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(STDIN_FILENO, buffer.data(), buffer.size()));
    if (count == 0) return {};
    if (count < 0) {
      return Fail(ErrorKind::kIo, "Cannot read standard input: {}", std::generic_category().message(errno));
    }
    std::string_view piece(buffer.data(), static_cast<size_t>(count));
    if (first && (piece.starts_with("\xFF\xFE") || piece.starts_with("\xFE\xFF"))) {
      return Fail(ErrorKind::kInvalid, "The script is in UTF-16: save it as UTF-8");
    }
    if (first && piece.starts_with(kByteOrderMark)) piece.remove_prefix(kByteOrderMark.size());
    TRY(script.Feed(piece));
  }
}

}  // namespace

Status RunSql(const SqlArguments& arguments) {
  return WithDirectory(arguments.directory, [&](Directory& directory) -> Status {
    Session session(*TRY(directory.Sql()));
    if (!arguments.script && isatty(STDIN_FILENO) != 0) {
      return RunShell(session, arguments.format, arguments.timer);
    }
    Script script(session, arguments);
    TRY(arguments.script ? script.Feed(*arguments.script) : FeedStandardInput(script));
    return script.Finish();
  });
}

}  // namespace lechwe
