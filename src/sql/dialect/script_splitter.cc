#include "sql/dialect/script_splitter.h"

#include <utility>

#include "sql/dialect/lexer.h"

namespace lechwe {

std::vector<ScriptStatement> ScriptSplitter::Feed(std::string_view piece) {
  std::vector<ScriptStatement> statements;
  for (const char c : piece) {
    const char previous = std::exchange(previous_, c);
    current_.text += c;
    switch (state_) {
      case State::kCode:
        if (!ReadCode(previous, c)) break;
        if (auto statement = Finish()) statements.push_back(*std::move(statement));
        break;
      case State::kQuoted:
        if (previous == '\\' && quote_ != '`') {
          previous_ = 0;
        } else if (c == quote_) {
          state_ = State::kCode;
        }
        break;
      case State::kLineComment:
        if (c == '\n') state_ = State::kCode;
        break;
      case State::kBlockComment:
        if (previous == '*' && c == '/') {
          state_ = State::kCode;
          previous_ = 0;
        }
        break;
    }
    if (c == '\n') ++line_;
  }
  return statements;
}

bool ScriptSplitter::ReadCode(char previous, char c) {
  if (c == ';') {
    current_.text.pop_back();
    return true;
  }
  // The first byte of each pair was counted as a token, before the second showed that it is none.
  if (previous == '\\' && c == 'G') {
    --token_bytes_;
    current_.text.resize(current_.text.size() - 2);
    current_.vertical = true;
    return true;
  }
  if ((previous == '-' && c == '-') || (previous == '/' && c == '*')) {
    --token_bytes_;
    state_ = c == '-' ? State::kLineComment : State::kBlockComment;
    previous_ = 0;
  } else if (c == '#') {
    state_ = State::kLineComment;
  } else if (!IsSqlSpace(c)) {
    MarkToken();
    if (c == '\'' || c == '"' || c == '`') {
      state_ = State::kQuoted;
      quote_ = c;
    }
  }
  return false;
}

void ScriptSplitter::MarkToken() {
  if (token_bytes_++ > 0) return;
  current_.text.erase(0, current_.text.size() - 1);
  current_.line = line_;
}

std::optional<ScriptStatement> ScriptSplitter::Finish() {
  const bool found = InStatement();
  ScriptStatement statement = std::exchange(current_, {});
  state_ = State::kCode;
  previous_ = 0;
  token_bytes_ = 0;
  if (!found) return std::nullopt;
  while (IsSqlSpace(statement.text.back())) statement.text.pop_back();
  return statement;
}

bool ScriptSplitter::InStatement() const { return token_bytes_ > 0 || state_ == State::kBlockComment; }

}  // namespace lechwe
