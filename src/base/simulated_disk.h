#pragma once

#include <cstdint>
#include <memory>

#include "base/disk.h"

namespace lechwe {

// A disk in memory that keeps only the promises of the Disk interface, and fails on demand.
// It starts as an empty root directory, which is also where relative paths begin.
class SimulatedDisk final : public Disk {
 public:
  explicit SimulatedDisk(uint64_t seed);
  ~SimulatedDisk() override;

  Result<std::unique_ptr<File>> Open(const Path& path, OpenMode mode) override;
  Status Rename(const Path& from, const Path& to) override;
  Status Link(const Path& from, const Path& to) override;
  Status Remove(const Path& path) override;
  Result<std::vector<DirectoryEntry>> List(const Path& directory) override;
  Status MakeDirectory(const Path& directory) override;
  Status SyncDirectory(const Path& directory) override;
  Result<std::unique_ptr<FileLock>> Lock(const Path& path) override;
  Result<std::unique_ptr<FileLock>> Share(const Path& directory) override;
  Result<bool> IsShared(const Path& directory) override;

  // Calls so far on the disk and its files, reads and failures included.
  uint64_t operations() const;
  // Successful syncs so far, of files and directories.
  uint64_t syncs() const;

  // Lets `count` more operations succeed, then fails all with kIo until Crash or Kill: a crash point.
  // A failed write leaves part of its bytes; any other failed operation does nothing.
  void FailAllAfter(uint64_t count);
  // The same, but only one operation fails.
  void FailOneAfter(uint64_t count);
  // After `count` more operations the disk is full until GiveRoom, even past a Crash or Kill: whatever makes
  // a file longer or a new name fails with kIo, "No space left on device".
  void FillAfter(uint64_t count);
  void GiveRoom();
  // Whether the failure that was last asked for has happened.
  bool has_failed() const;

  // The process dies: its open files fail from now on, its locks are released, and planned failures are off.
  void Kill();
  // The power fails: Kill, and the seed decides what is left of each unsynced change. Appended bytes are
  // kept, cut short or partly zeroed, overwritten ones may be partly or wholly old, and each changed name is
  // kept or undone, in no order.
  void Crash();

  // Lasting damage, which counts as no operation. The file must exist and be long enough. Flipping a byte
  // again restores it.
  void FlipByte(const Path& path, uint64_t offset);
  void CutFile(const Path& path, uint64_t size);

 private:
  struct State;
  class OpenFile;
  class HeldLock;
  class HeldShare;
  std::shared_ptr<State> state_;
};

}  // namespace lechwe
