#include "load/bad_row_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

namespace lechwe {

Result<std::unique_ptr<BadRowFile>> BadRowFile::Create(const std::filesystem::path& path) {
  Result<Descriptor> file = Descriptor::Open(path, O_WRONLY | O_CREAT | O_APPEND);
  if (!file) return FailAt(path.string(), file.error());
  struct stat facts{};
  const bool regular = fstat(file->number(), &facts) == 0 && S_ISREG(facts.st_mode);
  if (regular && facts.st_size > 0) {
    return Fail(ErrorKind::kAlreadyExists, "{} is not empty: remove it, or name another file for bad rows",
                path.string());
  }
  return std::make_unique<BadRowFile>(path, *std::move(file), regular);
}

BadRowFile::BadRowFile(std::filesystem::path path, Descriptor file, bool regular)
    : path_(std::move(path)), file_(std::move(file)), regular_(regular) {}

BadRowFile::~BadRowFile() {
  if (regular_ && !keep_) std::ignore = ftruncate(file_.number(), 0);
}

Status BadRowFile::Add(std::string_view file_name, std::string_view message, std::string_view row) {
  constexpr size_t kEnoughToWrite = size_t{1} << 20;
  std::string reason = std::string(file_name).append(", ").append(message);
  std::ranges::replace_if(reason, [](char c) { return c == '\t' || c == '\n' || c == '\r'; }, ' ');
  unwritten_.append(reason).append("\t").append(row).append("\n");
  ++rows_;
  return unwritten_.size() < kEnoughToWrite ? Status() : Flush();
}

Status BadRowFile::Sync() {
  TRY(Flush());
  if (regular_ && fsync(file_.number()) != 0) return FailAt(path_.string(), FailWithErrno().error());
  return {};
}

Status BadRowFile::Flush() {
  if (const Status written = file_.Write(unwritten_); !written) {
    return FailAt(path_.string(), written.error());
  }
  unwritten_.clear();
  return {};
}

}  // namespace lechwe
