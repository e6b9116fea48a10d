#include "cli/load_command.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <format>

#include "cli/interrupt.h"
#include "cli/output.h"
#include "load/load_files.h"
#include "sql/dialect/lexer.h"

namespace lechwe {
namespace {

using Seconds = std::chrono::duration<double>;

std::string Count(uint64_t number, std::string_view noun) {
  return std::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

// One line on standard error, redrawn in place, if that is a terminal.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (drawn_stage_) Draw("");
  }

  void Show(const LoadProgress& progress) {
    constexpr Seconds kInterval(0.1);
    constexpr size_t kWidth = 20;
    const auto now = std::chrono::steady_clock::now();
    if (!terminal_ || (progress.stage == drawn_stage_ && now - drawn_at_ < kInterval)) return;
    drawn_at_ = now;
    drawn_stage_ = progress.stage;
    std::string line = progress.stage == LoadStage::kFindingTypes ? "Finding types"
                       : progress.stage == LoadStage::kLoading    ? "Loading"
                                                                  : "Committing";
    if (const uint64_t total = progress.total_bytes.value_or(0); total > 0) {
      const uint64_t done = std::min(progress.bytes, total);
      line +=
          std::format(" [{:<{}}] {:3}%", std::string(done * kWidth / total, '#'), kWidth, done * 100 / total);
    }
    Draw(line + "  " + Count(progress.rows, "row"));
  }

 private:
  static void Draw(const std::string& line) { std::fputs(("\r" + line + "\x1b[K").c_str(), stderr); }

  bool terminal_ = isatty(STDERR_FILENO) != 0;
  std::chrono::steady_clock::time_point drawn_at_;
  std::optional<LoadStage> drawn_stage_;
};

struct TableArgument {
  std::string database{kDefaultDatabase};
  std::string table;
};

// Backticks quote as in SQL. Without them, any text but a dot is part of a name.
Result<TableArgument> ParseTableArgument(const std::string& text) {
  if (!text.contains('`')) {
    const size_t dot = text.find('.');
    if (dot == std::string::npos) return TableArgument{.table = text};
    return TableArgument{.database = text.substr(0, dot), .table = text.substr(dot + 1)};
  }
  const std::vector<Token> tokens = Tokenize(text).value_or(std::vector<Token>());
  if (tokens.size() == 2 && tokens[0].IsName()) return TableArgument{.table = tokens[0].value};
  if (tokens.size() == 4 && tokens[0].IsName() && tokens[1].Is(".") && tokens[2].IsName()) {
    return TableArgument{.database = tokens[0].value, .table = tokens[2].value};
  }
  return Fail(ErrorKind::kInvalid, "'{}' is not a table's name: write `table` or `database`.`table`", text);
}

Result<LoadReport> LoadWithProgress(Directory& directory, const LoadArguments& arguments) {
  const TableArgument name = TRY(ParseTableArgument(arguments.table));
  Session session(*TRY(directory.Sql()));
  const InterruptScope interrupt(session);
  ProgressBar bar;
  const LoadContext context{.database = directory.database(),
                            .session = session,
                            .executor = directory.environment().executor,
                            .threads = directory.threads(),
                            .scratch_folder = arguments.directory.path,
                            .observe = [&](const LoadProgress& progress) -> Status {
                              bar.Show(progress);
                              if (!interrupt.interrupted()) return {};
                              return Fail(ErrorKind::kCancelled, "Cancelled: nothing was loaded");
                            }};
  return LoadFiles(context, name.database, name.table, arguments.files, arguments.options);
}

std::string DescribeTable(std::string_view name, const Schema& schema) {
  std::string columns;
  for (const ColumnSchema& column : schema.columns) {
    columns += std::format("{}{} {}", columns.empty() ? "" : ", ", column.name, column.type.ToString());
  }
  std::string key;
  for (const ColumnId id : schema.key) key += (key.empty() ? "" : ", ") + schema.column(id).name;
  return std::format("Created {} ({}) with {}.\n", name, columns,
                     key.empty() ? "no primary key" : "the primary key (" + key + ")");
}

Status PrintReport(const LoadArguments& arguments, const LoadReport& report, Seconds elapsed) {
  if (report.created) TRY(PrintOutput(DescribeTable(arguments.table, *report.created)));
  for (const std::string& suggestion : report.suggestions) PrintNotice(suggestion + "\n");
  for (const std::string& name : report.omissions.columns) {
    PrintNotice(std::format("Ignored the column '{}', which the table lacks.\n", name));
  }
  if (report.omissions.title_rows > 0) {
    PrintNotice(std::format("Skipped {} above a header.\n", Count(report.omissions.title_rows, "row")));
  }
  if (report.omissions.possible_headers > 0) {
    PrintNotice(
        std::format("Took the first row of {} as data: it names no column of the table. For a header, pass "
                    "--header yes.\n",
                    Count(report.omissions.possible_headers, "file")));
  }
  if (report.omissions.empty_rows > 0) {
    PrintNotice(std::format("Skipped {}.\n", Count(report.omissions.empty_rows, "empty row")));
  }
  return PrintOutput(std::format(
      "Loaded {} into {} in {:.2f} s: {} {}, {} rejected{}.\n", Count(report.summary.loaded, "row"),
      arguments.table, elapsed.count(), report.summary.replaced, report.merges ? "merged" : "replaced",
      report.rejected, report.rejected == 0 ? "" : " (see " + arguments.options.bad_rows.string() + ")"));
}

}  // namespace

std::optional<char> ParseCharacter(std::string_view text) {
  if (text == "tab" || text == "\\t") return '\t';
  auto byte = static_cast<uint8_t>(text.empty() ? 0 : text.front());
  const bool hex = text.size() == 4 && text.starts_with("\\x") &&
                   std::from_chars(text.begin() + 2, text.end(), byte, 16).ptr == text.end();
  constexpr uint8_t kLastAscii = 0x7f;
  return (hex || text.size() == 1) && byte <= kLastAscii ? std::optional(static_cast<char>(byte))
                                                         : std::nullopt;
}

Status RunLoad(const LoadArguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  return WithDirectory(arguments.directory, [&](Directory& directory) -> Status {
    const LoadReport report = TRY(LoadWithProgress(directory, arguments));
    return PrintReport(arguments, report, std::chrono::steady_clock::now() - start);
  });
}

}  // namespace lechwe
