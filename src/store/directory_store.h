#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <set>

#include "base/disk.h"
#include "store/object_store.h"

namespace lechwe {

// Each object is the file of its name under `root`. Any number of stores may read one root, but only one at
// a time may write to it: the caller holds a lock. Reading changes nothing.
//
// An object is written and synced in root/.staging, then linked to its name. No part of an object's name may
// be empty or start with a dot.
class DirectoryStore final : public ObjectStore {
 public:
  // Well within the 1,024 files that a process may usually have open.
  static constexpr int kMaxKeptFiles = 256;

  DirectoryStore(Disk& disk, Path root);

  // Two syncs: the file and its folder. The first call clears what a crash left in the staging folder.
  Status Create(std::string_view name, std::string_view bytes) override;
  Result<Buffer> Read(std::string_view name) override;
  Result<std::unique_ptr<OpenObject>> Open(std::string_view name) override;
  Status Delete(std::string_view name) override;
  // Must not overlap a Create under the same folder.
  Status DeleteFolder(std::string_view folder) override;
  Result<std::vector<ObjectInfo>> List(std::string_view folder) override;
  std::string Locate(std::string_view name) const override;

 private:
  Result<Path> PathOf(std::string_view name) const;
  Result<Path> PathOfFolder(std::string_view folder) const;
  Status PrepareFolders(const Path& folder);
  Status Collect(const std::string& folder, std::vector<ObjectInfo>& objects);

  Disk& disk_;
  const Path root_;
  std::atomic<uint64_t> next_staged_ = 0;
  std::atomic<int> kept_files_ = 0;

  std::mutex mutex_;  // Guards the rest.
  bool staging_ready_ = false;
  std::set<Path> durable_folders_;  // Relative to the root.
};

}  // namespace lechwe
