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

#include "api/directory.h"
#include "cli/check_command.h"
#include "cli/inspect_command.h"
#include "cli/load_command.h"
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

void AddDirectoryOptions(CLI::App& parser, DirectoryOptions& options, const std::string& other_places = "") {
  parser.add_option("DIR", options.path, "The database's directory, made if missing" + other_places)
      ->required()
      ->type_name("");
  parser.add_option("--threads", options.threads, "Threads to use (default: one for each core)")
      ->check(CLI::Range(1U, kMaxThreads))
      ->option_text("N");
  parser
      .add_option("--memory", options.memory_bytes, "Memory to plan for, like 4GB (default: the machine's)")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false))
      ->option_text("SIZE");
  parser
      .add_option("--volume", options.volume,
                  "Keep a new database in this bucket, or take over the one there")
      ->option_text("s3://BUCKET/PREFIX");
  parser.add_flag("--force-takeover", options.forces_takeover,
                  "Even if it was not closed, and may lack its last writes");
  parser
      .add_option("--disk-cache", options.disk_cache_bytes, "Disk for caching buckets' data (default: 10GB)")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false))
      ->option_text("SIZE");
}

Command AddSqlCommand(CLI::App& program) {
  const std::map<std::string, ResultFormat> formats = {{"table", ResultFormat::kTable},
                                                       {"tsv", ResultFormat::kTsv},
                                                       {"csv", ResultFormat::kCsv},
                                                       {"json", ResultFormat::kJson}};
  const auto arguments = std::make_shared<SqlArguments>();
  CLI::App& parser = *program.add_subcommand("sql", "Run SQL from -e, standard input or a shell");
  AddDirectoryOptions(parser, arguments->directory, "; with --read-only, also s3://BUCKET/PREFIX");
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

char CharacterOption(const std::string& option, const std::string& text) {
  const std::optional<char> character = ParseCharacter(text);
  if (!character) {
    throw CLI::ValidationError(option, R"(expected one ASCII character, `tab` or a code like \x01)");
  }
  return *character;
}

Command AddLoadCommand(CLI::App& program) {
  const std::map<std::string, FileFormat> formats = {
      {"csv", FileFormat::kCsv}, {"json", FileFormat::kJson}, {"parquet", FileFormat::kParquet}};
  const auto arguments = std::make_shared<LoadArguments>();
  FileOptions& options = arguments->options;
  CLI::App& parser = *program.add_subcommand("load", "Load CSV, JSON or Parquet files as one transaction");
  AddDirectoryOptions(parser, arguments->directory);
  parser
      .add_option("TABLE", arguments->table, "A table or database.table, created from the files if missing")
      ->required()
      ->type_name("");
  parser.add_option("FILE", arguments->files, "Paths, globs, or - for standard input; gzip is unpacked")
      ->required()
      ->type_name("");
  const auto add = [&](const char* name, const char* value, const char* help,
                       const std::function<void(const std::string&)>& take) {
    return parser.add_option_function(name, take, help)->option_text(value);
  };
  const auto add_list = [&](const char* name, const char* value, const char* help,
                            std::vector<std::string>& list) {
    return parser.add_option(name, list, help)->allow_extra_args(false)->option_text(value);
  };
  add_list("--key", "A,B", "The primary key of a new table", options.key)->delimiter(',');
  add("--format", "NAME", "csv, json or parquet (default: from each file)", [&, formats](const auto& name) {
    options.format = formats.at(name);
  })->check(CLI::IsMember(formats));
  add("--encoding", "NAME", "Such as cp1252 (default: UTF-8)",
      [&](const auto& name) { options.encoding = name; });
  add("--separator", "C", "One character, or tab (default: from each file)",
      [&](const auto& text) { options.separator = CharacterOption("--separator", text); });
  add("--quote", "C|none", "What encloses fields (default: \")", [&](const auto& text) {
    options.quote = text == "none" ? std::nullopt : std::optional(CharacterOption("--quote", text));
  });
  add("--header", "yes|no", "Whether files have a header (default: from each file)", [&](const auto& answer) {
    options.header = answer == "yes";
  })->check(CLI::IsMember({"yes", "no"}));
  parser.add_option("--skip", options.skip_lines, "Pass over each file's first lines")->option_text("N");
  parser.add_flag("--trim", options.trim, "Drop spaces around text that is not in quotes");
  add_list("--null", "TEXT", "Means NULL; may be repeated (default: \\N and the empty field)",
           options.null_texts);
  add_list("--date-format", "FORMAT", "Such as %d/%m/%Y; may be repeated", options.date_formats);
  CLI::Option* decimal =
      parser.add_flag("--decimal-comma", options.decimal_comma, "Read numbers like 1.234,5");
  parser.add_flag("--thousands-comma", options.thousands_comma, "Read numbers like 1,234.5")
      ->excludes(decimal);
  parser.add_flag("--ignore-extra-columns", options.ignore_extra_columns,
                  "Ignore every column that the table lacks");
  add("--bad-rows", "FILE", "Write bad rows here and load the others",
      [&](const auto& path) { options.bad_rows = path; });
  return {&parser, [=] { return RunLoad(*arguments); }};
}

Command AddCheckCommand(CLI::App& program) {
  const auto directory = std::make_shared<std::string>();
  CLI::App& parser = *program.add_subcommand("check", "Verify every checksum and reference of a database");
  parser
      .add_option("DIR", *directory,
                  "The database's directory or s3://BUCKET/PREFIX, which a writer may have open")
      ->required()
      ->type_name("");
  return {&parser, [=] { return RunCheck(*directory); }};
}

Command AddInspectCommand(CLI::App& program) {
  const auto file = std::make_shared<std::string>();
  CLI::App& parser = *program.add_subcommand("inspect", "Check and describe one of a database's files");
  parser.add_option("FILE", *file, "A segment, tablet metadata, the write-ahead log or other file")
      ->required()
      ->type_name("");
  return {&parser, [=] { return RunInspect(*file); }};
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
  std::vector<Command> commands = {AddSqlCommand(program), AddLoadCommand(program), AddCheckCommand(program),
                                   AddInspectCommand(program)};
  for (const char* name : {"serve", "cluster", "master", "tserver"}) {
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
