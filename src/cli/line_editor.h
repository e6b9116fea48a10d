#pragma once

#include <histedit.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "base/error.h"

namespace lechwe {

enum class LineEnding : uint8_t {
  kEntered,
  kReopened,    // Up on a continuation line: the user wants to edit the lines before it too.
  kDropped,     // Ctrl-C.
  kEndOfInput,  // Ctrl-D.
};

struct EditedLine {
  LineEnding ending;
  std::string text;  // Without the final line feed. It may hold others.
};

// Reads lines from the terminal with libedit. Prompts and echo go to standard error, so that results can be
// redirected.
class LineEditor {
 public:
  // History is kept in `history_file`, unless that is empty.
  explicit LineEditor(std::filesystem::path history_file);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  // Lets the user edit `text`. `continues` says that earlier lines belong with this one.
  Result<EditedLine> Read(std::string prompt, std::string text, bool continues);

  // Adds an entry to the history and, if `may_save`, to its file, which only its owner can read. After one
  // failure to write the file, history is kept in memory alone.
  Status Remember(const std::string& entry, bool may_save);

 private:
  using KeyAction = unsigned char (LineEditor::*)();

  template <KeyAction kAction>
  void Bind(const wchar_t* name, std::initializer_list<const wchar_t*> keys);
  unsigned char InsertText();
  unsigned char Drop();
  unsigned char Up();
  unsigned char Down();
  unsigned char LineStart();
  unsigned char LineEnd();
  unsigned char End(LineEnding ending);

  std::filesystem::path history_file_;
  std::unique_ptr<History, void (*)(History*)> history_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;

  // Of the Read in progress.
  std::string prompt_;
  std::string text_;
  bool continues_ = false;
  LineEnding ending_ = LineEnding::kEntered;
};

}  // namespace lechwe
