#include "api/directory.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "engine/database.h"
#include "s3/s3_bucket.h"
#include "sql/session.h"

namespace lechwe {
namespace {

constexpr uint64_t kLeastMemoryMiB = 256;
constexpr unsigned kMaxThreads = 1024;

// The physical memory, or the container's limit if that is lower.
uint64_t MachineMemoryBytes() {
  auto bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (uint64_t limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

Status CheckBucketOptions(const DirectoryOptions& options) {
  // Libraries of paths, such as Python's, drop the second slash.
  if ((options.path.starts_with("s3:/") || options.path.contains("/s3:/")) && !IsLocation(options.path)) {
    return Fail(ErrorKind::kInvalid, "{} lacks a slash: a bucket is s3://bucket/prefix", options.path);
  }
  if (IsLocation(options.path) && !options.read_only) {
    return Fail(ErrorKind::kInvalid,
                "A bucket by itself can only be opened read-only. To write to it, open a directory, with the "
                "bucket as its volume");
  }
  if (options.volume && !IsLocation(*options.volume)) {
    return Fail(ErrorKind::kInvalid, "The volume must be a location such as s3://bucket/prefix");
  }
  if (options.volume && IsLocation(options.path)) {
    return Fail(ErrorKind::kInvalid, "A volume is for a directory, but a bucket was given in its place");
  }
  if (options.forces_takeover && options.read_only) {
    return Fail(ErrorKind::kInvalid, "A read-only open cannot force a takeover");
  }
  return {};
}

Status CheckOptions(const DirectoryOptions& options) {
  if (options.path.empty()) return Fail(ErrorKind::kInvalid, "The directory's name is empty");
  if (options.path.contains('\0'))
    return Fail(ErrorKind::kInvalid, "The directory's name has a NUL character");
  TRY(CheckBucketOptions(options));
  if (options.memory_bytes && *options.memory_bytes < kLeastMemoryMiB << 20) {
    return Fail(ErrorKind::kInvalid, "The memory limit is {} bytes, but must be at least {}MB",
                *options.memory_bytes, kLeastMemoryMiB);
  }
  if (options.threads > kMaxThreads) {
    return Fail(ErrorKind::kInvalid, "{} threads are too many: the limit is {}", options.threads,
                kMaxThreads);
  }
  return {};
}

// Only its user can enter it.
Result<Path> MakeTemporaryFolder() {
  std::error_code error;
  std::string folder = std::filesystem::temp_directory_path(error) / "lechwe-spill-XXXXXX";
  if (!error && mkdtemp(folder.data()) == nullptr) error.assign(errno, std::generic_category());
  if (error) return Fail(ErrorKind::kIo, "Cannot make a temporary folder (see TMPDIR): {}", error.message());
  return folder;
}

}  // namespace

Result<CheckReport> CheckDatabase(const std::string& path) {
  SystemEnvironment system;
  if (IsLocation(path)) return CheckBucket(system.get(), path, OpenS3Bucket);
  return CheckDirectory(system.get(), path, OpenS3Bucket);
}

Directory::Directory(unsigned threads, uint64_t query_bytes) : query_bytes_(query_bytes), system_(threads) {}

Directory::~Directory() = default;

Result<std::unique_ptr<Directory>> Directory::Open(const DirectoryOptions& options) {
  TRY(CheckOptions(options));
  const uint64_t memory_bytes = options.memory_bytes ? *options.memory_bytes : MachineMemoryBytes();
  DatabaseOptions shares{.read_only = options.read_only,
                         .cache_bytes = options.cache_bytes.value_or(memory_bytes / 4),
                         .compacts_by_itself = options.compacts_by_itself,
                         .open_bucket = OpenS3Bucket,
                         .volume = IsLocation(options.path) ? options.path : options.volume.value_or(""),
                         .forces_takeover = options.forces_takeover};
  shares.disk_cache_bytes = options.disk_cache_bytes.value_or(shares.disk_cache_bytes);
  shares.load_buffer_bytes = std::min(shares.load_buffer_bytes, memory_bytes / 8);
  shares.rowset_bytes = std::min(shares.rowset_bytes, memory_bytes / 8);

  std::unique_ptr<Directory> directory(new Directory(options.threads, memory_bytes / 2));
  directory->database_ =
      TRY(IsLocation(options.path) ? Database::OpenBucket(directory->environment(), shares)
                                   : Database::Open(directory->environment(), options.path, shares));
  // The writer spills inside the directory, where the next writer clears up after a crash.
  if (!options.read_only) {
    directory->spill_folder_ = Path(options.path) / "lechwe-spill";
    TRY(directory->environment().disk.RemoveTree(directory->spill_folder_));
  }
  return directory;
}

Result<SqlEngine*> Directory::Sql() {
  const std::scoped_lock lock(sql_mutex_);
  if (spill_folder_.empty()) spill_folder_ = TRY(MakeTemporaryFolder());
  if (!sql_) {
    sql_ = TRY(SqlEngine::Start(
        *database_, {.threads = threads(), .memory_bytes = query_bytes_, .spill_folder = spill_folder_}));
  }
  return sql_.get();
}

Status Directory::Close() {
  sql_.reset();
  const Status cleared = spill_folder_.empty() ? Status() : environment().disk.RemoveTree(spill_folder_);
  TRY(database_->Close());
  return cleared;
}

Status WithDirectory(const DirectoryOptions& options, const std::function<Status(Directory&)>& work) {
  const std::unique_ptr<Directory> directory = TRY(Directory::Open(options));
  const Status worked = work(*directory);
  const Status closed = directory->Close();
  return worked ? closed : worked;
}

}  // namespace lechwe
