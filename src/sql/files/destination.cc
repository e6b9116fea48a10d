#include "sql/files/destination.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <system_error>
#include <utility>

#include "base/parallel.h"
#include "engine/journal.h"
#include "lake/object_names.h"
#include "s3/s3_bucket.h"
#include "sql/files/find_files.h"

namespace lechwe {
namespace {

namespace fs = std::filesystem;

// Relative to `root`.
Status ListTree(Disk& disk, const Path& root, const Path& folder, std::vector<DirectoryEntry>& files) {
  const std::vector<DirectoryEntry> entries = TRY(disk.List(root / folder));
  for (const DirectoryEntry& entry : entries) {
    if (entry.is_directory) {
      TRY(ListTree(disk, root, folder / entry.name, files));
    } else {
      files.push_back({folder / entry.name, false, entry.size});
    }
  }
  return {};
}

std::unexpected<Error> InDatabase(std::string_view path) {
  return Fail(ErrorKind::kInvalid, "cannot export to {}: it is part of a database", path);
}

bool IsInADatabasesDirectory(Disk& disk, Path folder) {
  for (std::error_code error; folder.has_relative_path(); folder = folder.parent_path()) {
    const Path lock = folder / "LOCK";
    if (fs::exists(lock, error) && IsPartOfADatabase(disk, lock)) return true;
  }
  return false;
}

class LocalFolder final : public Destination {
 public:
  LocalFolder(Disk& disk, Path folder) : disk_(disk), folder_(std::move(folder)) {}

  // Where links lead.
  static Result<Path> Resolve(Disk& disk, const Path& folder) {
    std::error_code error;
    const Path absolute = fs::absolute(folder, error);
    Path resolved = error ? absolute : fs::weakly_canonical(absolute, error);
    if (error) return Fail(ErrorKind::kIo, "cannot export to {}: {}", folder.string(), error.message());
    if (!resolved.has_filename()) resolved = resolved.parent_path();
    if (IsInADatabasesDirectory(disk, resolved)) return InDatabase(folder.string());
    if (fs::exists(resolved, error) && !fs::is_directory(resolved, error)) {
      return Fail(ErrorKind::kAlreadyExists,
                  "cannot export to {}: it is a file, and FILES() writes into a folder", folder.string());
    }
    return resolved;
  }

  // A link cannot leave its file system.
  Path DraftParent() const override {
    Path parent = folder_;
    for (std::error_code error; parent.has_relative_path() && !fs::exists(parent, error);)
      parent = parent.parent_path();
    return parent;
  }

  Status Publish(const Path& draft) override {
    const Status linked = LinkAll(draft);
    if (!linked) {
      for (const Path& path : made_ | std::views::reverse) std::ignore = disk_.Remove(path);
    }
    return linked;
  }

 private:
  Status MakeFolder(const Path& folder) {
    if (std::error_code error; fs::exists(folder, error) || !folder.has_relative_path()) return {};
    TRY(MakeFolder(folder.parent_path()));
    TRY(disk_.MakeDirectory(folder));
    made_.push_back(folder);
    return {};
  }

  Status LinkAll(const Path& draft) {
    std::vector<DirectoryEntry> files;
    TRY(ListTree(disk_, draft, "", files));
    for (const DirectoryEntry& file : files)
      TRY(TRY(disk_.Open(draft / file.name, OpenMode::kAppend))->Sync());
    for (const DirectoryEntry& file : files) {
      const Path folder = TRY(Resolve(disk_, (folder_ / file.name).parent_path()));
      const Path target = folder / Path(file.name).filename();
      TRY(MakeFolder(folder));
      TRY(disk_.Link(draft / file.name, target));
      made_.push_back(target);
    }
    std::set<Path> changed;
    for (const Path& path : made_) changed.insert(path.parent_path());
    for (const Path& folder : changed) TRY(disk_.SyncDirectory(folder));
    return {};
  }

  Disk& disk_;
  const Path folder_;
  std::vector<Path> made_;  // Each folder before what it holds.
};

// A bucket takes an object as one view, so the file is mapped. Its pages are given back as the upload goes.
Status Upload(Executor& executor, Bucket& bucket, const std::string& key, const Path& path, uint64_t size) {
  if (size == 0) return bucket.Create(key, "");
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* bytes = descriptor < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
  const int code = errno;
  if (descriptor >= 0) close(descriptor);
  if (bytes == MAP_FAILED)
    return Fail(ErrorKind::kIo, "cannot read {}: {}", path.string(), std::generic_category().message(code));
  constexpr int64_t kReleaseMicros = 50'000;
  auto releaser = executor.Repeat(kReleaseMicros, [&] { madvise(bytes, size, MADV_DONTNEED); });
  Status created = bucket.Create(key, {static_cast<const char*>(bytes), size});
  releaser.reset();
  munmap(bytes, size);
  return created;
}

class BucketFolder final : public Destination {
 public:
  BucketFolder(std::unique_ptr<Bucket> bucket, std::string prefix, const Environment& machine,
               const QueryRunner& queries)
      : bucket_(std::move(bucket)), prefix_(std::move(prefix)), machine_(machine), queries_(queries) {}

  // Any database's, since a volume is known by its head. Keys that may only write cannot tell, and go on.
  bool IsInAVolume() {
    std::vector<std::string> heads = {std::string(kHeadName)};
    for (size_t end = 0; (end = prefix_.find('/', end)) != std::string::npos;) {
      heads.push_back(prefix_.substr(0, ++end).append(kHeadName));
    }
    return std::ranges::any_of(
        heads, [&](const std::string& head) { return bucket_->ReadRange(head, 0, 1).has_value(); });
  }

  Path DraftParent() const override {
    std::error_code error;
    const Path& spill = queries_.options().spill_folder;
    return spill.empty() ? fs::temp_directory_path(error) : spill;
  }

  Status Publish(const Path& draft) override {
    std::vector<DirectoryEntry> files;
    TRY(ListTree(machine_.disk, draft, "", files));
    std::vector<std::string> sent(files.size());
    Status uploaded = RunInParallel(machine_.executor, files.size(), [&](size_t index) -> Status {
      TRY(queries_.CheckCancelled());
      const std::string key = prefix_ + files[index].name;
      Status created = Upload(machine_.executor, *bucket_, key, draft / files[index].name, files[index].size);
      // One that failed may have arrived, but a name that was taken is another's.
      if (created || created.error().kind != ErrorKind::kAlreadyExists) sent[index] = key;
      return created;
    });
    if (uploaded) uploaded = queries_.CheckCancelled();
    std::erase(sent, "");
    if (uploaded || sent.empty() || bucket_->DeleteMany(sent)) return uploaded;
    uploaded.error().message += std::format(" (and {} files, named like {}, may be left)", sent.size(),
                                            bucket_->Locate(sent.front()));
    return uploaded;
  }

 private:
  const std::unique_ptr<Bucket> bucket_;
  const std::string prefix_;  // Empty, or ends in '/'.
  const Environment& machine_;
  const QueryRunner& queries_;
};

}  // namespace

Result<std::unique_ptr<Destination>> Destination::Open(const FilesLocation& location,
                                                       const Snapshot& snapshot, const Environment& machine,
                                                       const QueryRunner& queries) {
  const FilesPath path = TRY(ParseFilesPath(location.path));
  if (path.name.find_first_of("*?") != std::string::npos) {
    return Fail(ErrorKind::kInvalid, "cannot export to {}: name a folder, with no wildcard", location.path);
  }
  if (path.bucket.empty())
    return std::make_unique<LocalFolder>(machine.disk, TRY(LocalFolder::Resolve(machine.disk, path.name)));

  const std::string prefix = path.name.empty() ? "" : path.name + '/';
  const std::string url = path.bucket + '/' + prefix;
  for (const auto& [name, volume] : snapshot.volumes) {
    const std::string& root = volume->location;
    if (!root.empty() && url.starts_with(root.ends_with('/') ? root : root + '/'))
      return InDatabase(location.path);
  }
  auto folder = std::make_unique<BucketFolder>(TRY(OpenS3Bucket(path.bucket, location.settings)), prefix,
                                               machine, queries);
  if (folder->IsInAVolume()) return InDatabase(location.path);
  return folder;
}

}  // namespace lechwe
