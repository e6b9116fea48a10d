#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/simulated_environment.h"
#include "base/testing.h"
#include "sql/session.h"
#include "store/simulated_bucket.h"

namespace lechwe {

// A session on an empty database in memory, for tests.
class TestSession {
 public:
  TestSession() { Open(); }

  Session* operator->() { return &*session_; }
  SqlEngine& engine() { return *engine_; }

  // Opens the database again, without closing it first.
  void Restart() {
    session_.reset();
    engine_.reset();
    database_.reset();
    Open();
  }

  // Lets time pass, and does the upkeep that is then due.
  void Wait(int64_t micros) {
    machine_.clock().Advance(micros);
    Must(database_->Maintain());
  }

  // What the statement gives, as lines: the header and the rows, the count of rows written, or the error.
  std::string Answer(std::string_view statement, const std::vector<Parameter>& parameters = {}) {
    Listing result;
    const Result<StatementSummary> summary = session_->Execute(statement, result, parameters);
    if (!summary) {
      return (summary.error().kind == ErrorKind::kUnsupported ? "refused: " : "error: ") +
             summary.error().message + "\n";
    }
    if (summary->affected_rows) return "wrote " + std::to_string(*summary->affected_rows) + "\n";
    return Text(result);
  }

  // The rows of a statement that must succeed.
  Listing Run(std::string_view statement) {
    Listing result;
    Must(session_->Execute(statement, result));
    return result;
  }

  static std::string Text(const Listing& result) {
    std::string text;
    const auto add_line = [&](auto field) {
      for (size_t index = 0; index < result.columns.size(); ++index) {
        text += field(index) + (index + 1 < result.columns.size() ? "|" : "\n");
      }
    };
    add_line([&](size_t index) { return result.columns[index].name; });
    for (const std::vector<Value>& row : result.rows) {
      add_line([&](size_t index) { return FormatValue(result.columns[index].type, row[index]); });
    }
    return text;
  }

 private:
  void Open() {
    database_ = Must(Database::Open(machine_.get(), "/db", {.open_bucket = cloud_.Opener()}));
    engine_ = Must(SqlEngine::Start(*database_, {.threads = 4}));
    session_.emplace(*engine_);
  }

  SimulatedEnvironment machine_{1};
  SimulatedCloud cloud_;
  std::unique_ptr<Database> database_;
  std::unique_ptr<SqlEngine> engine_;
  std::optional<Session> session_;
};

}  // namespace lechwe
