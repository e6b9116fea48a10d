#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "base/lazy.h"
#include "schema/packed_row.h"
#include "tablet/memory_rowset.h"
#include "tablet/row_finder.h"
#include "tablet/tablet.h"

namespace lechwe {

class MemoryView;

using SharedSegments = std::shared_ptr<const std::vector<LiveSegment>>;

// A tablet as one version and the writes after it. Writes are added in place; anything else makes a new
// state, and this one goes on answering for the times that it covered. Thread-safe.
class TabletState {
 public:
  TabletState(std::shared_ptr<Tablet> tablet, VersionRef version, std::shared_ptr<const RowLayout> layout);

  // These are for the thread that adds writes.
  MemoryRowset& memory_to_add_to() const { return *memory_; }
  // With a later version, and the writes that it lacks. `contents` saves reading it, and may be null.
  std::shared_ptr<const TabletState> WithVersion(VersionRef version,
                                                 std::shared_ptr<const TabletVersion> contents) const;

  // Just the version, read in that layout.
  std::shared_ptr<const TabletState> WithoutWrites(std::shared_ptr<const RowLayout> layout) const;

  const std::shared_ptr<Tablet>& tablet() const { return tablet_; }
  const VersionRef& version_ref() const { return version_ref_; }
  const std::shared_ptr<const RowLayout>& layout() const { return layout_; }
  const MemoryRowset& memory() const { return *memory_; }
  // False if no row was ever put in it.
  bool WasWritten() const { return version_ref_.number > 1 || memory_->size() > 0; }

  // Read when first needed, and valid while this state lives.
  Result<const TabletVersion*> version() const;
  bool has_read_version() const { return version_->has_value(); }
  // Over the version's segments. Requires a unique key.
  Result<const RowFinder*> finder() const;

  // The rows at a time, as segments. Some may have none.
  Result<SharedSegments> Read(Timestamp time) const;

  // Whether the encoded key has a row at a time from the version's on. If so, appends it to `row`, unless
  // that is null.
  Result<bool> Get(std::string_view key, Timestamp time, Buffer* row) const;
  // The same for any time, given the key's values. It scans the pages that may have the key.
  Result<bool> Search(std::span<const Value> key, Timestamp time, Buffer& row) const;

  // True unless the key is known to have had no write after that time.
  bool MayHaveChanged(std::string_view key, Timestamp since) const;

  struct Changes {
    SharedSegments removed;
    SharedSegments added;
  };
  Result<Changes> ChangesBetween(Timestamp earlier, Timestamp later) const;

 private:
  using LazyVersion = Lazy<std::shared_ptr<const TabletVersion>>;

  TabletState(std::shared_ptr<Tablet> tablet, VersionRef version_ref,
              std::shared_ptr<const LazyVersion> version, std::shared_ptr<const RowLayout> layout,
              std::shared_ptr<MemoryRowset> memory);

  Result<SharedSegments> ReadPast(const TabletVersion& version, Timestamp time) const;
  Result<SharedSegments> ReadWithMemory(const TabletVersion& version, uint32_t entries) const;
  Result<std::vector<LiveSegment>> ReadStored(Timestamp time) const;

  const std::shared_ptr<Tablet> tablet_;
  const VersionRef version_ref_;
  const std::shared_ptr<const LazyVersion> version_;
  const std::shared_ptr<const RowLayout> layout_;
  const std::shared_ptr<MemoryRowset> memory_;
  Lazy<RowFinder> finder_;

  // What has been worked out for scans.
  mutable std::mutex views_mutex_;  // Guards the rest.
  mutable std::shared_ptr<const MemoryView> newest_view_;
  mutable std::shared_ptr<const MemoryView> older_view_;  // For a reader whom later ones have overtaken.
  mutable Timestamp past_time_ = 0;
  mutable SharedSegments past_;
};

}  // namespace lechwe
