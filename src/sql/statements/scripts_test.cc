// Runs each testdata/*.test on a new database. A script is steps with blank lines between them. A step is
// statements, then perhaps a line `----` and what they print together. There, ~ matches any text in a line.
// `RESTART` and `WAIT n HOURS` stand among the statements, but are for the machine.
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/time_units.h"
#include "sql/dialect/script_splitter.h"
#include "sql/statements/test_session.h"
#include "sql/statements/token_cursor.h"

namespace lechwe {
namespace {

std::filesystem::path ScriptFolder() { return "statements/testdata"; }

struct Step {
  size_t line = 0;
  std::string statements;
  std::string expected;
};

std::vector<Step> ReadSteps(const std::filesystem::path& script) {
  std::vector<Step> steps;
  std::ifstream file(script);
  std::string* part = nullptr;
  size_t number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (line.empty()) {
      part = nullptr;
    } else if (part != nullptr && line == "----") {
      part = &steps.back().expected;
    } else {
      if (part == nullptr) part = &steps.emplace_back(number).statements;
      *part += line + "\n";
    }
  }
  return steps;
}

bool Matches(const std::string& expected, const std::string& actual) {
  std::string pattern;
  for (const char c : expected) pattern += c == '~' ? std::string("*") : std::string{'\\', c};
  return std::ranges::count(expected, '\n') == std::ranges::count(actual, '\n') &&
         fnmatch(pattern.c_str(), actual.c_str(), 0) == 0;
}

std::string Perform(TestSession& session, std::string_view statement) {
  TokenCursor tokens(statement);
  if (tokens.Accept("RESTART")) {
    session.Restart();
  } else if (tokens.Accept("WAIT")) {
    session.Wait(Must(tokens.Number("hours", 0, UINT16_MAX)) * kMicrosPerHour);
  } else {
    return session.Answer(statement);
  }
  return "";
}

std::vector<std::string> ScriptNames() {
  std::vector<std::string> names;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(ScriptFolder(), missing)) {
    names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

class StatementScripts : public testing::TestWithParam<std::string> {};

TEST_P(StatementScripts, GiveTheirAnswers) {
  TestSession session;
  const std::filesystem::path script = ScriptFolder() / (GetParam() + ".test");
  for (const Step& step : ReadSteps(script)) {
    ScriptSplitter splitter;
    std::vector<ScriptStatement> statements = splitter.Feed(step.statements);
    if (auto last = splitter.Finish()) statements.push_back(*std::move(last));
    std::string actual;
    for (const ScriptStatement& statement : statements) actual += Perform(session, statement.text);
    if (Matches(step.expected, actual)) continue;
    EXPECT_EQ(actual, step.expected) << script << " at line " << step.line;
  }
}

INSTANTIATE_TEST_SUITE_P(All, StatementScripts, testing::ValuesIn(ScriptNames()),
                         [](const auto& script) { return script.param; });

}  // namespace
}  // namespace lechwe
