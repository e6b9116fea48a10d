#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "schema/schema.h"
#include "tablet/next_version.h"

namespace lechwe {

struct Publication {
  VersionRef version;
  uint64_t replaced_rows = 0;
};

// Reads and writes the objects of one tablet. It does not know which version is current: the log does.
// Thread-safe, but publishes must not overlap.
class Tablet {
 public:
  Tablet(std::shared_ptr<Folder> partition, Id id) : folder_(std::move(partition)), id_(id) {}

  Id id() const { return id_; }
  const std::shared_ptr<Folder>& folder() const { return folder_; }

  // Writes version 1, which is empty.
  Result<VersionRef> Create() const;

  // Free for the newest version that has been read, and costs only what is new for a later one.
  Result<std::shared_ptr<const TabletVersion>> Read(VersionRef version) const;

  // Writes the version that is `base` and a load's segments, whose rows replace those with their keys.
  Result<Publication> Publish(const Schema& schema, VersionRef base, const CommittedLoad& load,
                              Random& random) const;

 private:
  Result<TabletVersion> Assemble(TabletMetadata metadata, const TabletVersion* known) const;

  const std::shared_ptr<Folder> folder_;
  const Id id_;

  mutable std::mutex mutex_;  // Guards the rest.
  mutable std::shared_ptr<const TabletVersion> newest_;
};

}  // namespace lechwe
