#pragma once

#include <cstdint>
#include <memory>

#include "tablet/tablet_version.h"

namespace lechwe {

// Reads and writes the versions of one tablet. It does not know which is current: the log does.
// Thread-safe, but writes must not overlap.
class Tablet {
 public:
  Tablet(std::shared_ptr<Folder> partition, Id id) : folder_(std::move(partition)), id_(id) {}

  Id id() const { return id_; }
  const std::shared_ptr<Folder>& folder() const { return folder_; }

  // Writes version 1, which is empty.
  Result<VersionRef> Create() const;

  // Reads the metadata and the REDO files.
  Result<TabletVersion> Read(VersionRef version) const;

  // Lists the version's files in its metadata, and writes that under the next free number: one that an
  // unfinished publish took is skipped.
  Result<VersionRef> Write(TabletVersion& version, bool is_compaction);

 private:
  const std::shared_ptr<Folder> folder_;
  const Id id_;
  uint64_t last_number_ = 0;  // That this process has tried. Its object may be waiting to be deleted.
};

}  // namespace lechwe
