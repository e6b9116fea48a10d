#include "cli/shell.h"

#include <algorithm>
#include <cstdlib>
#include <format>
#include <iterator>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "base/text.h"
#include "cli/display_text.h"
#include "cli/interrupt.h"
#include "cli/line_editor.h"
#include "cli/output.h"
#include "cli/statement_runner.h"
#include "sql/dialect/secrets.h"

namespace lechwe {
namespace {

constexpr std::string_view kGreeting =
    "Lechwe " LECHWE_VERSION ". End statements with ; and type help for keys.\n";

constexpr std::string_view kHelp =
    R"(End a statement with ; to see a table, or with \G to see a column a line.
  Up, Down       move through the statement's lines, then through history
  Ctrl-R         search history
  Ctrl-C         cancel the running statement, or drop the one being typed
  Ctrl-D, exit   leave
To look around: SHOW DATABASES; USE name; SHOW TABLES; DESC name; SHOW CREATE TABLE name\G
)";

// Empty if history is not to be kept.
std::filesystem::path HistoryFile() {
  std::filesystem::path file;
  if (const char* home = std::getenv("HOME")) file = std::filesystem::path(home) / ".lechwe_history";
  if (const char* chosen = std::getenv("LECHWE_HISTORY")) file = chosen;
  // People turn history off with /dev/null, which saving would make owner-only.
  std::error_code ignored;
  return std::filesystem::is_other(file, ignored) ? "" : file;
}

// A line as a possible word of the shell's own: in lower case, without spaces or semicolons around it.
std::string ShellWord(std::string_view line) {
  constexpr std::string_view kIgnored = " \t\n;";
  line.remove_prefix(std::min(line.find_first_not_of(kIgnored), line.size()));
  return LowerAscii(line.substr(0, line.find_last_not_of(kIgnored) + 1));
}

std::string Describe(const StatementOutcome& outcome) {
  const auto rows = [](uint64_t count) { return std::format("{} row{}", count, count == 1 ? "" : "s"); };
  if (outcome.returned_rows) return rows(*outcome.returned_rows);
  return outcome.affected_rows ? "OK, " + rows(*outcome.affected_rows) : "OK";
}

class Shell {
 public:
  Shell(Session& session, ResultFormat format, bool timer)
      : session_(session), format_(format), timer_(timer), editor_(HistoryFile()) {}

  Status Run() {
    PrintNotice(kGreeting);
    std::string reopened;
    while (true) {
      const EditedLine line = TRY(editor_.Read(Prompt(), std::exchange(reopened, {}), !entry_.empty()));
      switch (line.ending) {
        case LineEnding::kEntered:
          if (!Enter(line.text)) return {};
          break;
        case LineEnding::kReopened: reopened = TakeEntry() + line.text; break;
        case LineEnding::kDropped: TakeEntry(); break;
        case LineEnding::kEndOfInput:
          if (entry_.empty()) return {};
          return Fail(ErrorKind::kInvalid, "The last statement has no ; and was not run");
      }
    }
  }

 private:
  std::string Prompt() const {
    std::string database;
    const size_t width = AppendDisplayText(session_.current_database(), database);
    return entry_.empty() ? database + "> " : std::format("{:>{}}> ", "-", width);
  }

  // Returns false to leave.
  bool Enter(const std::string& line) {
    if (entry_.empty()) {
      const std::string word = ShellWord(line);
      if (word == "exit" || word == "quit" || word == "\\q") return false;
      if (word == "help" || word == "\\h" || word == "\\?") {
        PrintNotice(kHelp);
        return true;
      }
      if (word.empty()) return true;
    }
    entry_ += line + "\n";
    std::ranges::move(splitter_.Feed(line + "\n"), std::back_inserter(statements_));
    if (!splitter_.InStatement()) RunEntry();
    return true;
  }

  void RunEntry() {
    const std::vector<ScriptStatement> statements = std::move(statements_);
    std::string entry = TakeEntry();
    entry.pop_back();
    if (const Status saved = editor_.Remember(entry, /*may_save=*/!MentionsCredentials(entry)); !saved)
      PrintNotice(saved.error().message + "\n");
    const InterruptScope between_statements(session_);
    for (const ScriptStatement& statement : statements) {
      if (between_statements.interrupted()) return;
      const auto outcome = RunStatement(session_, statement, format_);
      if (!outcome) {
        if (outcome.error().kind == ErrorKind::kCancelled) PrintNotice("\n");  // After the terminal's ^C.
        PrintError(outcome.error());
        return;
      }
      PrintNotice(Describe(*outcome) + "\n");
      if (timer_) PrintTime(*outcome);
      if (outcome->interrupted) return;
    }
  }

  std::string TakeEntry() {
    splitter_ = {};
    statements_.clear();
    return std::exchange(entry_, {});
  }

  Session& session_;
  ResultFormat format_;
  bool timer_;
  LineEditor editor_;

  // The lines typed since the first prompt. Nothing runs until they end between statements, so that all
  // of them can still be edited.
  std::string entry_;
  ScriptSplitter splitter_;
  std::vector<ScriptStatement> statements_;
};

}  // namespace

Status RunShell(Session& session, ResultFormat format, bool timer) {
  const InterruptScope keep_running(session);
  return Shell(session, format, timer).Run();
}

}  // namespace lechwe
