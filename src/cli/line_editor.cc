#include "cli/line_editor.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <string_view>
#include <system_error>
#include <utility>

#include "cli/output.h"

namespace lechwe {
namespace {

constexpr int kHistoryEntries = 1000;

// libedit lets one action start another only by feeding it a key. No terminal sends these.
constexpr const wchar_t* kInsertTextKey = L"\033[901~";
constexpr const wchar_t* kOlderEntryKey = L"\033[902~";
constexpr const wchar_t* kNewerEntryKey = L"\033[903~";

LineEditor& Owner(EditLine* editor) {
  void* owner = nullptr;
  el_get(editor, EL_CLIENTDATA, &owner);
  return *static_cast<LineEditor*>(owner);
}

// The text being edited, which may have several lines.
class EditBuffer {
 public:
  explicit EditBuffer(EditLine* editor)
      : editor_(editor),
        text_(el_wline(editor)->buffer, el_wline(editor)->lastchar),
        cursor_(static_cast<size_t>(el_wline(editor)->cursor - text_.data())) {}

  // These keep the cursor's column where they can, and return false if there is no such line.
  bool MoveUp() const { return LineStart(cursor_) > 0 && MoveToLine(LineStart(LineStart(cursor_) - 1)); }
  bool MoveDown() const { return LineEnd(cursor_) < text_.size() && MoveToLine(LineEnd(cursor_) + 1); }

  void MoveToLineStart() const { MoveTo(LineStart(cursor_)); }
  void MoveToLineEnd() const { MoveTo(LineEnd(cursor_)); }

 private:
  size_t LineStart(size_t position) const { return text_.substr(0, position).rfind(L'\n') + 1; }
  size_t LineEnd(size_t position) const { return std::min(text_.find(L'\n', position), text_.size()); }

  bool MoveToLine(size_t start) const {
    MoveTo(std::min(start + (cursor_ - LineStart(cursor_)), LineEnd(start)));
    return true;
  }
  void MoveTo(size_t position) const {
    el_cursor(editor_, static_cast<int>(position) - static_cast<int>(cursor_));
  }

  EditLine* editor_;
  std::wstring_view text_;
  size_t cursor_;
};

std::unique_ptr<History, void (*)(History*)> LoadHistory(const std::filesystem::path& file) {
  std::unique_ptr<History, void (*)(History*)> entries(history_init(), history_end);
  CHECK(entries != nullptr);
  HistEvent event;
  history(entries.get(), &event, H_SETSIZE, kHistoryEntries);
  history(entries.get(), &event, H_SETUNIQUE, 1);
  if (!file.empty()) history(entries.get(), &event, H_LOAD, file.c_str());
  return entries;
}

// Starts from the file and not from memory, to keep what other shells have added. libedit makes the file
// owner-only before it writes.
bool AppendToHistoryFile(const std::filesystem::path& file, const std::string& entry) {
  const auto entries = LoadHistory(file);
  HistEvent event;
  history(entries.get(), &event, H_ENTER, entry.c_str());
  return history(entries.get(), &event, H_SAVE, file.c_str()) >= 0;
}

}  // namespace

template <LineEditor::KeyAction kAction>
void LineEditor::Bind(const wchar_t* name, std::initializer_list<const wchar_t*> keys) {
  const auto action = +[](EditLine* editor, wint_t) { return (Owner(editor).*kAction)(); };
  el_wset(editor_.get(), EL_ADDFN, name, name, action);
  for (const wchar_t* key : keys) el_wset(editor_.get(), EL_BIND, key, name, nullptr);
}

LineEditor::LineEditor(std::filesystem::path history_file)
    : history_file_(std::move(history_file)),
      history_(LoadHistory(history_file_)),
      editor_(el_init("lechwe", stdin, stderr, stderr), el_end) {
  EditLine* editor = editor_.get();
  CHECK(editor != nullptr);
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_PROMPT, +[](EditLine* self) { return Owner(self).prompt_.data(); });
  el_set(editor, EL_HIST, ::history, history_.get());
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  // While editing, Ctrl-C is a key and not a signal, so it keeps its place among the other keys.
  el_set(editor, EL_SETTY, "-d", "intr=", nullptr);

  Bind<&LineEditor::InsertText>(L"lechwe-insert-text", {kInsertTextKey});
  Bind<&LineEditor::Drop>(L"lechwe-drop", {L"^C"});
  Bind<&LineEditor::Up>(L"lechwe-up", {L"\033[A", L"\033OA"});
  Bind<&LineEditor::Down>(L"lechwe-down", {L"\033[B", L"\033OB"});
  Bind<&LineEditor::LineStart>(L"lechwe-line-start", {L"^A", L"\033[H", L"\033OH", L"\033[1~"});
  Bind<&LineEditor::LineEnd>(L"lechwe-line-end", {L"^E", L"\033[F", L"\033OF", L"\033[4~"});
  for (const auto& [key, action] : {std::pair{kOlderEntryKey, L"ed-prev-history"},
                                    {kNewerEntryKey, L"ed-next-history"},
                                    {L"^I", L"ed-insert"},
                                    {L"^R", L"em-inc-search-prev"},
                                    {L"^W", L"ed-delete-prev-word"},
                                    {L"\033[3~", L"ed-delete-next-char"},
                                    {L"\033[1;5C", L"em-next-word"},
                                    {L"\033[1;5D", L"ed-prev-word"}}) {
    el_wset(editor, EL_BIND, key, action, nullptr);
  }
}

Result<EditedLine> LineEditor::Read(std::string prompt, std::string text, bool continues) {
  prompt_ = std::move(prompt);
  text_ = std::move(text);
  continues_ = continues;
  ending_ = LineEnding::kEntered;
  if (!text_.empty()) el_wpush(editor_.get(), kInsertTextKey);

  // Before the prompt shows, so that no key typed in answer meets the terminal's own line editing.
  el_set(editor_.get(), EL_PREP_TERM, 1);
  int count = 0;
  const char* line = el_gets(editor_.get(), &count);
  if (count < 0 && errno != EINTR) {
    return Fail(ErrorKind::kIo, "Cannot read the terminal: {}", std::generic_category().message(errno));
  }
  if (line == nullptr && ending_ == LineEnding::kEntered) {
    PrintNotice("\n");
    return EditedLine{count < 0 ? LineEnding::kDropped : LineEnding::kEndOfInput, ""};
  }
  std::string_view edited = line != nullptr ? line : "";
  if (edited.ends_with('\n')) edited.remove_suffix(1);
  return EditedLine{ending_, std::string(edited)};
}

Status LineEditor::Remember(const std::string& entry, bool may_save) {
  HistEvent event;
  ::history(history_.get(), &event, H_ENTER, entry.c_str());
  if (!may_save || history_file_.empty() || AppendToHistoryFile(history_file_, entry)) return {};
  const std::string reason = std::generic_category().message(errno);
  return Fail(ErrorKind::kIo, "History is not saved: {}: {}", std::exchange(history_file_, {}).string(),
              reason);
}

unsigned char LineEditor::InsertText() {
  el_insertstr(editor_.get(), std::exchange(text_, {}).c_str());
  return CC_REFRESH;
}

unsigned char LineEditor::Drop() { return End(LineEnding::kDropped); }

unsigned char LineEditor::Up() {
  if (EditBuffer(editor_.get()).MoveUp()) return CC_CURSOR;
  if (continues_) return End(LineEnding::kReopened);
  el_wpush(editor_.get(), kOlderEntryKey);
  return CC_NORM;
}

unsigned char LineEditor::Down() {
  if (EditBuffer(editor_.get()).MoveDown()) return CC_CURSOR;
  el_wpush(editor_.get(), kNewerEntryKey);
  return CC_NORM;
}

unsigned char LineEditor::LineStart() {
  EditBuffer(editor_.get()).MoveToLineStart();
  return CC_CURSOR;
}

unsigned char LineEditor::LineEnd() {
  EditBuffer(editor_.get()).MoveToLineEnd();
  return CC_CURSOR;
}

// Enter moves the cursor past the text and ends the line.
unsigned char LineEditor::End(LineEnding ending) {
  ending_ = ending;
  el_wpush(editor_.get(), L"\n");
  return CC_NORM;
}

}  // namespace lechwe
