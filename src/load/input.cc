#include "load/input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/glob.h"
#include "base/text.h"

namespace lechwe {
namespace {

class FileStream final : public ByteStream {
 public:
  FileStream(Descriptor file, Input::ReadObserver observer)
      : file_(std::move(file)), observer_(std::move(observer)) {}

 private:
  Result<size_t> ReadSome(char* out, size_t size) override {
    constexpr int kPatienceMillis = 100;
    for (;;) {
      pollfd waiting{.fd = file_.number(), .events = POLLIN};
      if (poll(&waiting, 1, kPatienceMillis) > 0) {
        const ssize_t got = read(file_.number(), out, size);
        if (got >= 0) return observer_(got).transform([&] { return static_cast<size_t>(got); });
        if (errno != EINTR && errno != EAGAIN) return FailWithErrno();
      }
      TRY(observer_(0));
    }
  }

  Descriptor file_;
  Input::ReadObserver observer_;
};

}  // namespace

Result<std::vector<Input>> Input::Find(std::span<const std::string> words) {
  if (std::ranges::count(words, "-") > 1) {
    return Fail(ErrorKind::kInvalid, "Standard input (-) is named twice");
  }
  std::vector<Input> inputs;
  for (const std::string& word : words) {
    if (word == "-") {
      inputs.emplace_back().name_ = "standard input";
      continue;
    }
    const std::vector<std::string> paths = TRY(ExpandGlob(word));
    for (const std::string& path : paths) {
      Result<Input> input = AtPath(path);
      if (!input) return FailAt(path, input.error());
      inputs.push_back(*std::move(input));
    }
  }
  return inputs;
}

Result<Input> Input::AtPath(const std::string& path) {
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0) {
    if (path.contains("://")) {
      return Fail(ErrorKind::kUnsupported, "URLs are not supported: name a local file");
    }
    return FailWithErrno();
  }
  if (S_ISDIR(facts.st_mode)) {
    return Fail(ErrorKind::kInvalid, "this is a directory: name its files, as in '{}'",
                (std::filesystem::path(path) / "*.csv").string());
  }
  Input input;
  input.path_ = input.name_ = path;
  if (S_ISREG(facts.st_mode)) input.size_ = facts.st_size;
  return input;
}

std::string Input::extension() const {
  const std::filesystem::path name = LowerAscii(name_);
  return (name.extension() == ".gz" ? name.stem() : name).extension();
}

Result<std::unique_ptr<ByteStream>> Input::Open(ReadObserver observer) const {
  // Without O_NONBLOCK, opening a named pipe would wait for its writer where nothing can cancel it.
  Descriptor file = TRY(path_.empty() ? Descriptor::Adopt(dup(STDIN_FILENO))
                                      : Descriptor::Open(path_, O_RDONLY | O_NONBLOCK));
  return std::make_unique<FileStream>(std::move(file), std::move(observer));
}

Status Input::ReplaceWithCopy(ByteStream& bytes, const std::filesystem::path& folder) {
  constexpr size_t kCopyBytes = size_t{1} << 20;
  const std::string place = "cannot keep a copy in " + folder.string();
  std::string name = folder / "input-XXXXXX";
  Result<Descriptor> copy = Descriptor::Adopt(mkostemp(name.data(), O_CLOEXEC));
  if (!copy) return FailAt(place, copy.error());
  unlink(name.c_str());
  uint64_t size = 0;
  Buffer piece;
  do {
    piece.Clear();
    TRY(bytes.Fill(piece, kCopyBytes));
    if (const Status written = copy->Write(piece.view()); !written) return FailAt(place, written.error());
    size += piece.size();
  } while (piece.size() == kCopyBytes);
  path_ = std::format("/proc/self/fd/{}", copy->number());
  size_ = size;
  copy_ = *std::move(copy);
  return {};
}

}  // namespace lechwe
