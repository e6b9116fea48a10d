#include "base/disk.h"

namespace lechwe {
namespace {

// The directory that holds the name `path`, which may end in a slash.
Path ParentOf(const Path& path) {
  const Path parent = (path.has_filename() ? path : path.parent_path()).parent_path();
  return parent.empty() ? "." : parent;
}

bool IsNotFound(const auto& result) { return !result && result.error().kind == ErrorKind::kNotFound; }

Status RemoveRecursively(Disk& disk, const Path& directory) {
  auto entries = disk.List(directory);
  if (IsNotFound(entries)) return {};
  for (const DirectoryEntry& entry : TRY(std::move(entries))) {
    const Path path = directory / entry.name;
    TRY(entry.is_directory ? RemoveRecursively(disk, path) : disk.Remove(path));
  }
  return disk.Remove(directory);
}

}  // namespace

Status Disk::MakeDirectories(const Path& directory) {
  // A level that exists may have been made by a process that died before its sync, so each one is synced.
  Path level = directory.root_path();
  for (const Path& part : directory.relative_path()) {
    if (part.empty()) continue;
    level /= part;
    TRY(MakeDirectory(level));
    TRY(SyncDirectory(ParentOf(level)));
  }
  return {};
}

Status Disk::RemoveTree(const Path& directory) {
  TRY(RemoveRecursively(*this, directory));
  // Once the topmost missing name is durably gone, nothing under it can come back.
  for (Path parent = ParentOf(directory);; parent = ParentOf(parent)) {
    Status synced = SyncDirectory(parent);
    if (!IsNotFound(synced) || parent == ParentOf(parent)) return synced;
  }
}

Result<Buffer> Disk::ReadFile(const Path& path) {
  const auto file = TRY(Open(path, OpenMode::kRead));
  const uint64_t size = TRY(file->Size());
  return file->Read(0, size);
}

Status Disk::WriteNewFile(const Path& path, std::string_view bytes) {
  const auto file = TRY(Open(path, OpenMode::kCreate));
  TRY(file->Append(bytes));
  return file->Sync();
}

}  // namespace lechwe
