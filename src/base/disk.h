#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"

namespace lechwe {

using Path = std::filesystem::path;

// An open file. It stays usable when its name is removed. Thread-safe, but appends must not overlap.
class File {
 public:
  virtual ~File() = default;

  // After a failure, any part of `bytes` may be in the file.
  virtual Status Append(std::string_view bytes) = 0;
  // Writes the parts one after another from `offset`. Requires OpenMode::kOverwrite. After a failure or a
  // crash, each byte of that range may be old or new.
  virtual Status WriteAt(uint64_t offset, std::span<const std::string_view> parts) = 0;
  // Sets aside room, so that writing that range will not find the disk full, where the file system can
  // promise it. The file then grows to cover the range, with zeros.
  virtual Status Allocate(uint64_t offset, uint64_t size) = 0;
  virtual Status Truncate(uint64_t size) = 0;

  // Makes the contents durable, but not the name: see Disk::SyncDirectory.
  virtual Status Sync() = 0;

  // Allocates `size` bytes, and returns fewer only where the file ends.
  virtual Result<Buffer> Read(uint64_t offset, uint64_t size) = 0;
  virtual Result<uint64_t> Size() = 0;
};

// Held until it is destroyed or its process dies.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

enum class OpenMode : uint8_t {
  kRead,
  kAppend,         // To a file that exists.
  kOverwrite,      // A file that exists, with WriteAt and never Append.
  kCreate,         // A new file, for appending. kAlreadyExists if the name is taken.
  kCreatePrivate,  // The same, which only its owner can read.
};

struct DirectoryEntry {
  std::string name;
  bool is_directory;
  uint64_t size;  // Zero for a directory.
};

// A file system with POSIX's promises: a crash may undo any change to a file since its Sync, and any change
// to a directory's names since its SyncDirectory. Thread-safe. Every error names the path, and is kNotFound
// if the path or its parent is missing.
class Disk {
 public:
  virtual ~Disk() = default;

  virtual Result<std::unique_ptr<File>> Open(const Path& path, OpenMode mode) = 0;

  // Moves a file, atomically replacing any file at `to`.
  virtual Status Rename(const Path& from, const Path& to) = 0;

  // Gives a file a second name. kAlreadyExists if `to` is taken.
  virtual Status Link(const Path& from, const Path& to) = 0;

  // Removes a file or an empty directory. Succeeds if it is absent.
  virtual Status Remove(const Path& path) = 0;

  // Sorted by name.
  virtual Result<std::vector<DirectoryEntry>> List(const Path& directory) = 0;

  // One level, and not durably: see MakeDirectories. Succeeds if the directory exists.
  virtual Status MakeDirectory(const Path& directory) = 0;
  virtual Status SyncDirectory(const Path& directory) = 0;

  // Takes the exclusive lock on `path`, a file that is made if need be and serves no other purpose. Never
  // waits: while anybody holds it, in this process too, fails with kBusy and names the holder.
  virtual Result<std::unique_ptr<FileLock>> Lock(const Path& path) = 0;

  // Tells others that `directory` is in use until the result is destroyed. Any number may share it, and none
  // needs the right to write there.
  virtual Result<std::unique_ptr<FileLock>> Share(const Path& directory) = 0;
  // Whether anybody shares it now, in this process too.
  virtual Result<bool> IsShared(const Path& directory) = 0;

  // Makes `directory` and its missing parents. Durable on return, even if an interrupted call began the job.
  Status MakeDirectories(const Path& directory);

  // Removes `directory` and all under it. Succeeds if it is absent. Durable on return.
  Status RemoveTree(const Path& directory);

  Result<Buffer> ReadFile(const Path& path);

  // Creates a file holding `bytes` and syncs it, but not its name. kAlreadyExists if the name is taken.
  Status WriteNewFile(const Path& path, std::string_view bytes);
};

}  // namespace lechwe
