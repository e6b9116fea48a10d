#include "base/posix_disk.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <ctime>
#include <mutex>
#include <system_error>
#include <tuple>

namespace lechwe {
namespace {

std::unexpected<Error> SystemFailure(std::string_view action, const Path& path, int code = errno) {
  const ErrorKind kind = code == ENOENT   ? ErrorKind::kNotFound
                         : code == EEXIST ? ErrorKind::kAlreadyExists
                                          : ErrorKind::kIo;
  return Fail(kind, "cannot {} {}: {}", action, path.native(), std::generic_category().message(code));
}

// For a call that returned `result` and took two paths.
Status CheckPair(int result, std::string_view action, const Path& from, const Path& to) {
  if (result == 0) return {};
  const int code = errno;
  return SystemFailure(std::format("{} {} to", action, from.native()), to, code);
}

// Repeats a system call that a signal handler interrupted.
auto Uninterrupted(const auto& call) {
  while (true) {
    const auto result = call();
    if (result != -1 || errno != EINTR) return result;
  }
}

class PosixFile final : public File {
 public:
  static Result<std::unique_ptr<PosixFile>> Open(const Path& path, int flags, mode_t rights = 0666) {
    const int descriptor = Uninterrupted([&] { return open(path.c_str(), flags | O_CLOEXEC, rights); });
    if (descriptor < 0) return SystemFailure((flags & O_CREAT) != 0 ? "create" : "open", path);
    return std::make_unique<PosixFile>(descriptor, path);
  }

  PosixFile(int descriptor, Path path) : descriptor_(descriptor), path_(std::move(path)) {}
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  Status Append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = Uninterrupted([&] { return write(descriptor_, bytes.data(), bytes.size()); });
      if (count < 0) return SystemFailure("write", path_);
      bytes.remove_prefix(count);
    }
    return {};
  }

  Status WriteAt(uint64_t offset, std::span<const std::string_view> parts) override {
    std::vector<iovec> pieces;
    pieces.reserve(parts.size());
    for (const std::string_view part : parts) {
      if (!part.empty()) pieces.push_back({const_cast<char*>(part.data()), part.size()});
    }
    for (std::span rest(pieces); !rest.empty();) {
      const int count = static_cast<int>(std::min<size_t>(rest.size(), IOV_MAX));
      const ssize_t written =
          Uninterrupted([&] { return pwritev(descriptor_, rest.data(), count, static_cast<off_t>(offset)); });
      if (written < 0) return SystemFailure("write", path_);
      offset += written;
      size_t done = written;
      for (; !rest.empty() && done >= rest[0].iov_len; rest = rest.subspan(1)) done -= rest[0].iov_len;
      if (done > 0) rest[0] = {static_cast<char*>(rest[0].iov_base) + done, rest[0].iov_len - done};
    }
    return {};
  }

  Status Allocate(uint64_t offset, uint64_t size) override {
    // Not posix_fallocate, whose stand-in for this call writes, and so could undo another thread's write.
    const int result = Uninterrupted(
        [&] { return fallocate(descriptor_, 0, static_cast<off_t>(offset), static_cast<off_t>(size)); });
    if (result != 0 && errno != EOPNOTSUPP) return SystemFailure("write", path_);
    return {};
  }

  Status Truncate(uint64_t size) override {
    if (Uninterrupted([&] { return ftruncate(descriptor_, static_cast<off_t>(size)); }) != 0) {
      return SystemFailure("truncate", path_);
    }
    return {};
  }

  Status Sync() override {
    if (Uninterrupted([&] { return fdatasync(descriptor_); }) != 0) return SystemFailure("sync", path_);
    return {};
  }

  Result<Buffer> Read(uint64_t offset, uint64_t size) override {
    Buffer bytes;
    bytes.Resize(size);
    uint64_t done = 0;
    while (done < size) {
      const ssize_t count = Uninterrupted([&] {
        return pread(descriptor_, bytes.data() + done, size - done, static_cast<off_t>(offset + done));
      });
      if (count < 0) return SystemFailure("read", path_);
      if (count == 0) break;
      done += count;
    }
    bytes.Resize(done);
    return bytes;
  }

  Result<uint64_t> Size() override {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0) return SystemFailure("measure", path_);
    return status.st_size;
  }

 private:
  const int descriptor_;
  const Path path_;
};

std::string DescribeThisProcess() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  const std::time_t now = std::time(nullptr);
  std::tm fields{};
  std::array<char, 32> since{};
  std::strftime(since.data(), since.size(), "%F %T UTC", gmtime_r(&now, &fields));
  return std::format("{} (pid {} on host {}) since {}", program_invocation_short_name, getpid(), host.data(),
                     since.data());
}

// flock belongs to the open file, not to the process, so it also keeps out other openers in this process.
// The file's text only tells who holds it: a full disk may leave it empty, and the lock is as good.
// Closing would not do: a forked child has the descriptor too.
void Unlock(PosixFile& file) { flock(file.descriptor(), LOCK_UN); }

class PosixLock final : public FileLock {
 public:
  explicit PosixLock(std::unique_ptr<PosixFile> file) : file_(std::move(file)) {
    std::ignore = file_->Truncate(0).and_then([&] { return file_->Append(DescribeThisProcess() + "\n"); });
  }
  PosixLock(const PosixLock&) = delete;
  PosixLock& operator=(const PosixLock&) = delete;
  ~PosixLock() override {
    std::ignore = file_->Truncate(0);
    Unlock(*file_);
  }

  static std::string Holder(File& file) {
    const Result<Buffer> text = file.Read(0, 1024);
    if (!text || !text->view().contains('\n')) return "another process";
    return std::string(text->view().substr(0, text->view().find('\n')));
  }

 private:
  std::unique_ptr<PosixFile> file_;
};

class PosixShare final : public FileLock {
 public:
  explicit PosixShare(std::unique_ptr<PosixFile> directory) : directory_(std::move(directory)) {}
  PosixShare(const PosixShare&) = delete;
  PosixShare& operator=(const PosixShare&) = delete;
  ~PosixShare() override { Unlock(*directory_); }

 private:
  std::unique_ptr<PosixFile> directory_;
};

class PosixDisk final : public Disk {
 public:
  Result<std::unique_ptr<File>> Open(const Path& path, OpenMode mode) override {
    if (mode == OpenMode::kRead) return PosixFile::Open(path, O_RDONLY);
    if (mode == OpenMode::kOverwrite) return PosixFile::Open(path, O_RDWR);
    if (mode == OpenMode::kAppend) return PosixFile::Open(path, O_RDWR | O_APPEND);
    return PosixFile::Open(path, O_RDWR | O_APPEND | O_CREAT | O_EXCL,
                           mode == OpenMode::kCreate ? 0666 : 0600);
  }

  Status Rename(const Path& from, const Path& to) override {
    return CheckPair(std::rename(from.c_str(), to.c_str()), "rename", from, to);
  }

  Status Link(const Path& from, const Path& to) override {
    return CheckPair(link(from.c_str(), to.c_str()), "link", from, to);
  }

  Status Remove(const Path& path) override {
    if (std::remove(path.c_str()) != 0 && errno != ENOENT) return SystemFailure("remove", path);
    return {};
  }

  Result<std::vector<DirectoryEntry>> List(const Path& directory) override {
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(directory.c_str()), closedir);
    if (!stream) return SystemFailure("list", directory);
    std::vector<DirectoryEntry> entries;
    while (true) {
      errno = 0;
      const dirent* entry = readdir(stream.get());
      if (entry == nullptr) break;
      const std::string_view name = entry->d_name;
      if (name == "." || name == "..") continue;
      struct stat status{};
      if (fstatat(dirfd(stream.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        if (errno == ENOENT) continue;  // Removed since readdir saw it.
        return SystemFailure("list", directory);
      }
      const bool is_directory = S_ISDIR(status.st_mode);
      const uint64_t size = is_directory ? 0 : status.st_size;
      entries.push_back({.name = std::string(name), .is_directory = is_directory, .size = size});
    }
    if (errno != 0) return SystemFailure("list", directory);
    std::ranges::sort(entries, {}, &DirectoryEntry::name);
    return entries;
  }

  Status MakeDirectory(const Path& directory) override {
    if (mkdir(directory.c_str(), 0777) == 0) return {};
    const int code = errno;
    struct stat status{};
    if (stat(directory.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) return {};
    return SystemFailure("make the directory", directory, code == EEXIST ? ENOTDIR : code);
  }

  Status SyncDirectory(const Path& directory) override {
    Status synced = PosixFile::Open(directory, O_RDONLY | O_DIRECTORY).and_then([&](auto file) -> Status {
      // EINVAL: this file system has no such operation, and so nothing more that we could do.
      if (Uninterrupted([&] { return fsync(file->descriptor()); }) == 0 || errno == EINVAL) return {};
      return SystemFailure("sync", directory);
    });
    // A directory that we may not write, such as /home, holds no change of ours.
    if (!synced && access(directory.c_str(), W_OK) != 0 && errno == EACCES) return {};
    return synced;
  }

  Result<std::unique_ptr<FileLock>> Lock(const Path& path) override {
    auto file = TRY(PosixFile::Open(path, O_RDWR | O_APPEND | O_CREAT));
    if (flock(file->descriptor(), LOCK_EX | LOCK_NB) == 0) {
      return std::make_unique<PosixLock>(std::move(file));
    }
    if (errno != EWOULDBLOCK) return SystemFailure("lock", path);
    return Fail(ErrorKind::kBusy, "{} is locked by {}", path.native(), PosixLock::Holder(*file));
  }

  Result<std::unique_ptr<FileLock>> Share(const Path& directory) override {
    auto file = TRY(PosixFile::Open(directory, O_RDONLY | O_DIRECTORY));
    // Waits only for the moment that IsShared takes.
    if (Uninterrupted([&] { return flock(file->descriptor(), LOCK_SH); }) != 0) {
      return SystemFailure("lock", directory);
    }
    return std::make_unique<PosixShare>(std::move(file));
  }

  Result<bool> IsShared(const Path& directory) override {
    const auto file = TRY(PosixFile::Open(directory, O_RDONLY | O_DIRECTORY));
    const std::scoped_lock lock(probe_mutex_);
    if (flock(file->descriptor(), LOCK_EX | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK) return true;
      return SystemFailure("lock", directory);
    }
    Unlock(*file);
    return false;
  }

 private:
  std::mutex probe_mutex_;  // Two probes at once would take each other for sharers.
};

}  // namespace

std::unique_ptr<Disk> MakePosixDisk() { return std::make_unique<PosixDisk>(); }

}  // namespace lechwe
