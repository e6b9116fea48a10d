// The only file that includes CLI11, which is slow to compile. Each command declares a struct of arguments
// and a function that runs it; an Add...Command function here fills the one and returns the other.
#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <clocale>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cli/directory.h"
#include "cli/output.h"
#include "cli/sql_command.h"

namespace lechwe {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;
constexpr int kExitInterrupted = 130;

constexpr unsigned kMaxThreads = 1024;

struct Command {
  const CLI::App* parser;
  std::function<Status()> run;
};

void AddDirectoryOptions(CLI::App& parser, DirectoryOptions& options) {
  parser.add_option("DIR", options.path, "The database's directory, made if missing")
      ->required()
      ->type_name("");
  parser.add_option("--threads", options.threads, "Threads to use (default: one for each core)")
      ->check(CLI::Range(1U, kMaxThreads))
      ->option_text("N");
  parser
      .add_option("--memory", options.memory_bytes, "Memory to plan for, like 4GB (default: the machine's)")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false))
      ->option_text("SIZE");
  parser.add_option("--volume", options.volume)->group("");
}

Command AddSqlCommand(CLI::App& program) {
  const std::map<std::string, ResultFormat> formats = {{"table", ResultFormat::kTable},
                                                       {"tsv", ResultFormat::kTsv},
                                                       {"csv", ResultFormat::kCsv},
                                                       {"json", ResultFormat::kJson}};
  const auto arguments = std::make_shared<SqlArguments>();
  CLI::App& parser = *program.add_subcommand("sql", "Run SQL from -e, standard input or a shell");
  AddDirectoryOptions(parser, arguments->directory);
  parser
      .add_option_function<std::string>(
          "-e,--execute", [=](const std::string& script) { arguments->script = script; },
          "Run these statements and exit")
      ->option_text("SQL");
  parser
      .add_option_function<std::string>(
          "--format", [=](const std::string& name) { arguments->format = formats.at(name); },
          "table (default), tsv, csv or json")
      ->check(CLI::IsMember(formats))
      ->option_text("NAME");
  parser.add_flag("--timer", arguments->timer, "Print each statement's time on standard error");
  parser.add_flag("--read-only", arguments->directory.read_only, "Refuse every change, and take no lock");
  return {&parser, [=] { return RunSql(*arguments); }};
}

Command AddRefusedCommand(CLI::App& program, const std::string& name) {
  CLI::App* parser = program.add_subcommand(name)->group("")->prefix_command();
  parser->set_help_flag();
  return {parser, [=] { return Fail(ErrorKind::kUnsupported, "`lechwe {}` is not supported yet", name); }};
}

int ExitStatus(const Status& status) {
  if (status) return 0;
  PrintError(status.error());
  return status.error().kind == ErrorKind::kCancelled ? kExitInterrupted : kExitFailure;
}

}  // namespace

int RunCommandLine(int argc, const char* const* argv) {
  // All text is UTF-8, whatever the user's locale. Line editing and character widths follow this setting.
  std::setlocale(LC_CTYPE, "C.UTF-8");

  CLI::App program("Lechwe: tables that you update by key and scan like a warehouse.", "lechwe");
  program.set_version_flag("--version", "lechwe " LECHWE_VERSION);
  program.require_subcommand(0, 1);
  std::vector<Command> commands = {AddSqlCommand(program)};
  for (const char* name : {"check", "serve", "cluster", "master", "tserver"}) {
    commands.push_back(AddRefusedCommand(program, name));
  }

  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? 0 : kExitUsage;
  }
  for (const Command& command : commands) {
    if (command.parser->parsed()) return ExitStatus(command.run());
  }
  PrintNotice(program.help());
  return kExitUsage;
}

}  // namespace lechwe
