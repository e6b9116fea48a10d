#include "store/directory_store.h"

#include <algorithm>
#include <ranges>

namespace lechwe {
namespace {

constexpr std::string_view kStagingFolder = ".staging";

bool IsValidName(std::string_view name) {
  return !name.empty() && !name.contains('\0') &&
         std::ranges::none_of(std::views::split(name, '/'),
                              [](const auto& part) { return part.empty() || part.front() == '.'; });
}

class OpenFile final : public OpenObject {
 public:
  OpenFile(std::unique_ptr<File> file, Path path, uint64_t size, std::atomic<int>& kept_files)
      : file_(std::move(file)), path_(std::move(path)), size_(size), kept_files_(kept_files) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() override {
    if (is_kept_) --kept_files_;
  }

  bool MayBeKept() override {
    is_kept_ = ++kept_files_ <= DirectoryStore::kMaxKeptFiles;
    if (!is_kept_) --kept_files_;
    return is_kept_;
  }

  Result<Buffer> ReadRange(uint64_t offset, uint64_t size) override {
    // Checked first, so that a wrong size allocates nothing.
    if (offset <= size_ && size <= size_ - offset) {
      Buffer bytes = TRY(file_->Read(offset, size));
      if (bytes.size() == size) return bytes;
    }
    return Fail(ErrorKind::kCorrupt, "{} is cut short: it has {} bytes, but should have {} at offset {}",
                path_.native(), size_, size, offset);
  }

 private:
  const std::unique_ptr<File> file_;
  const Path path_;
  const uint64_t size_;
  std::atomic<int>& kept_files_;
  bool is_kept_ = false;
};

}  // namespace

DirectoryStore::DirectoryStore(Disk& disk, Path root) : disk_(disk), root_(std::move(root)) {}

Status DirectoryStore::Create(std::string_view name, std::string_view bytes) {
  const Path path = TRY(PathOf(name));
  const Path staged = root_ / kStagingFolder / std::to_string(next_staged_++);
  Status created = PrepareFolders(Path(name).parent_path())
                       .and_then([&] { return disk_.WriteNewFile(staged, bytes); })
                       .and_then([&] { return disk_.Link(staged, path); });
  const Status unstaged = disk_.Remove(staged);
  // A caller who finds the name taken may rely on that object, whose creator perhaps died before this sync.
  if (created || created.error().kind == ErrorKind::kAlreadyExists) {
    const Status synced = unstaged.and_then([&] { return disk_.SyncDirectory(path.parent_path()); });
    if (!synced) {
      created = synced;
    } else if (!created) {
      return Fail(ErrorKind::kAlreadyExists, "{} already exists", path.native());
    }
  }
  if (!created) return FailAt("cannot store " + path.native(), created.error());
  return {};
}

Result<Buffer> DirectoryStore::Read(std::string_view name) {
  const Path path = TRY(PathOf(name));
  return disk_.ReadFile(path);
}

Result<std::unique_ptr<OpenObject>> DirectoryStore::Open(std::string_view name) {
  Path path = TRY(PathOf(name));
  auto file = TRY(disk_.Open(path, OpenMode::kRead));
  const uint64_t size = TRY(file->Size());
  return std::make_unique<OpenFile>(std::move(file), std::move(path), size, kept_files_);
}

Status DirectoryStore::Delete(std::string_view name) {
  const Path path = TRY(PathOf(name));
  TRY(disk_.Remove(path));
  const Status synced = disk_.SyncDirectory(path.parent_path());
  return !synced && synced.error().kind == ErrorKind::kNotFound ? Status() : synced;
}

Status DirectoryStore::DeleteFolder(std::string_view folder) {
  const Path path = TRY(PathOfFolder(folder));
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(durable_folders_,
                  [&](const Path& known) { return (known / "").native().starts_with(folder); });
  }
  return disk_.RemoveTree(path);
}

Result<std::vector<ObjectInfo>> DirectoryStore::List(std::string_view folder) {
  if (!folder.empty()) TRY(PathOfFolder(folder));
  std::vector<ObjectInfo> objects;
  TRY(Collect(std::string(folder), objects));
  std::ranges::sort(objects, {}, &ObjectInfo::name);
  return objects;
}

std::string DirectoryStore::Locate(std::string_view name) const { return root_ / name; }

Result<Path> DirectoryStore::PathOf(std::string_view name) const {
  if (!IsValidName(name)) return Fail(ErrorKind::kInvalid, "'{}' is not a valid object name", name);
  return root_ / name;
}

Result<Path> DirectoryStore::PathOfFolder(std::string_view folder) const {
  if (!folder.ends_with('/')) return Fail(ErrorKind::kInvalid, "the folder '{}' must end in '/'", folder);
  folder.remove_suffix(1);
  return PathOf(folder);
}

// Makes the staging folder and `folder`, which is relative to the root. Each level is synced once a process.
Status DirectoryStore::PrepareFolders(const Path& folder) {
  const std::scoped_lock lock(mutex_);
  if (!staging_ready_) {
    TRY(disk_.MakeDirectories(root_));
    TRY(disk_.RemoveTree(root_ / kStagingFolder));
    TRY(disk_.MakeDirectory(root_ / kStagingFolder));
    staging_ready_ = true;
  }
  Path level;
  for (const Path& part : folder) {
    level /= part;
    if (durable_folders_.contains(level)) continue;
    TRY(disk_.MakeDirectory(root_ / level));
    TRY(disk_.SyncDirectory(root_ / level.parent_path()));
    durable_folders_.insert(level);
  }
  return {};
}

Status DirectoryStore::Collect(const std::string& folder, std::vector<ObjectInfo>& objects) {
  auto entries = disk_.List(root_ / folder);
  if (!entries && entries.error().kind == ErrorKind::kNotFound) return {};
  for (const DirectoryEntry& entry : TRY(std::move(entries))) {
    if (!IsValidName(entry.name)) continue;
    if (entry.is_directory) {
      TRY(Collect(folder + entry.name + "/", objects));
    } else {
      objects.push_back({.name = folder + entry.name, .size = entry.size});
    }
  }
  return {};
}

}  // namespace lechwe
