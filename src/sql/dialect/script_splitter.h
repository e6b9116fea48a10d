#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lechwe {

struct ScriptStatement {
  std::string text;       // From its first token, without the terminator. Never empty.
  size_t line = 0;        // Of the first token, from 1.
  bool vertical = false;  // It ended with \G.
};

// Cuts a script into statements at each `;` or `\G` outside quotes and comments. The script may arrive in
// pieces cut anywhere, and each byte is looked at once.
class ScriptSplitter {
 public:
  // Returns the statements that `piece` completes.
  std::vector<ScriptStatement> Feed(std::string_view piece);

  // Returns what no terminator has ended, and starts afresh, but for the count of lines. An open quote or
  // comment is returned too, so that running it reports the mistake.
  std::optional<ScriptStatement> Finish();

  // Whether a statement or a /* comment has begun and not ended: a shell shows its second prompt.
  bool InStatement() const;

 private:
  enum class State : uint8_t { kCode, kQuoted, kLineComment, kBlockComment };

  // Returns whether `c` ends the statement.
  bool ReadCode(char previous, char c);
  void MarkToken();

  State state_ = State::kCode;
  char quote_ = 0;
  char previous_ = 0;  // The last byte, if it may be the first of a pair such as `--` or `\'`.
  size_t line_ = 1;
  size_t token_bytes_ = 0;  // Bytes of the statement that are neither space nor comment.
  ScriptStatement current_;
};

}  // namespace lechwe
